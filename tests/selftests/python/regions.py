# SPDX-License-Identifier: GPL-2.0-only
"""Run some regions or, given the JSON that stat wrote for that run, check it."""

import sys

import taskpmu

CALLS = 50


@taskpmu.region("work")
def work():
    sum(range(10000))


@taskpmu.region("nothing")
def nothing():
    pass


ready = taskpmu.region("ready")
with ready:
    pass

with taskpmu.region("around blocks"):
    for _ in range(CALLS):
        with taskpmu.region("block"):
            pass
with taskpmu.region("around reused"):
    for _ in range(CALLS):
        with ready:
            pass
with taskpmu.region("around calls"):
    for _ in range(CALLS):
        nothing()
with taskpmu.region("loop"):
    for _ in range(CALLS):
        pass
with taskpmu.region("around count"):
    with taskpmu.count():
        pass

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
    assert 0 < rows["all"]["INSTR_INCL"] - rows["work"]["INSTR"] < 5000
    for name in "block", "ready", "nothing":
        assert rows[name]["INSTR"] < 200 * CALLS, name
    for name in "around blocks", "around reused", "around calls":
        assert abs(rows[name]["INSTR"] - rows["loop"]["INSTR"]) < 500 * CALLS, name
    assert rows["around count"]["INSTR_INCL"] < 50000 and len(rows) == 11
