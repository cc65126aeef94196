# SPDX-License-Identifier: GPL-2.0-only
"""What the Python API of release d2e265d does. Rows may gain keys."""
import errno
import os

import taskpmu

with taskpmu.count() as default:
    try:
        default.rows
        raise AssertionError("there are rows inside the block")
    except RuntimeError:
        pass
assert isinstance(default, taskpmu.Count)
keys = ("KIND ID PID TID PPID NAME CPU STATE FLAGS TIME_NS SWITCHES INTERRUPTS FAULTS "
        "CYCLES INSTR CYCLES_K INSTR_K IPC").split()
for row in default.rows[0], default.total:
    assert type(row) is dict and [key for key in row if key in keys] == keys, row

with taskpmu.count("instructions", "cycles,instructions:k") as counts:
    pids = [os.posix_spawnp("loop", ["loop", length], {}) for length in ("1000000", "3000000")]
    for pid in pids:
        os.waitpid(pid, 0)
own, *children = counts.rows
assert (own["KIND"], own["TID"], own["STATE"]) == ("task", os.getpid(), "live"), own
assert [(row["PID"], row["NAME"], row["STATE"], row["FLAGS"], row["CPU"], row["IPC"])
        for row in children] == [(pid, "loop", "exited", "", None, 1.0) for pid in pids], children
assert children[1]["INSTR"] - children[0]["INSTR"] == 2_000_000, children
assert counts.total["KIND"] == "total"
assert counts["instructions"] == counts["INSTR"] == sum(row["INSTR"] for row in counts.rows)
assert counts["instructions:k"] == counts.total["INSTR_K"]
assert "loop" in repr(counts) and "<table" in counts._repr_html_()

try:
    counts["branches"]
    raise AssertionError("an event that was not counted has a value")
except KeyError:
    pass
try:
    with taskpmu.Count("unheard-of"):
        raise AssertionError("an unknown event is counted")
except taskpmu.Error as error:
    assert error.errno == errno.ENOENT and "unheard-of" in str(error), error
