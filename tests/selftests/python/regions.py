# SPDX-License-Identifier: GPL-2.0-only
"""Run some regions or, given the JSON that stat wrote for that run, check it."""

import sys

import taskpmu


@taskpmu.region("work")
def work():
    sum(range(10000))


with taskpmu.region("all"):
    for _ in range(3):
        work()
    with taskpmu.region("empty"):
        pass

if len(sys.argv) > 1:
    import json

    with open(sys.argv[1]) as file:
        rows = {row["NAME"]: row for row in json.load(file)["rows"]}
    print({name: (row["CALLS"], row["INSTR"]) for name, row in rows.items()})
    assert rows["work"]["CALLS"] == 3 and rows["work"]["INSTR"] > 300000
    assert rows["empty"]["INSTR"] < 500
    assert 0 < rows["all"]["INSTR_INCL"] - rows["work"]["INSTR"] < 50000
