# SPDX-License-Identifier: GPL-2.0-only
"""The part of the cell magic that counts, which needs no IPython."""

from taskpmu import _magic

for _ in range(2):
    cell = _magic._Cell("instructions")
    cell.run(compile("pass", "cell", "exec"), _magic.NO_EXPRESSION, globals(), globals())
    print("an empty cell:", cell["INSTR"])
    assert cell["INSTR"] < 500
