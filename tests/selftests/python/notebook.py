# SPDX-License-Identifier: GPL-2.0-only
"""%%taskpmu and pandas under a shared set of cycles."""

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))


def run(cell):
    with capture_output(display=False) as captured:
        result = shell.run_cell(cell)
    print(captured.stdout, captured.stderr)
    return result, captured.stdout + captured.stderr


assert run("%load_ext taskpmu")[0].success
result, shown = run("%%taskpmu -e cycles -o c\nimport os\n"
                    "os.system('threads 3')\nx = sum(range(1000))\nx + 1")
assert result.result == 499501 and shell.user_ns["x"] == 499500
assert "CYCLES" in shown and "short" in shown and "total" in shown

counts = shell.user_ns["c"]
frame = counts.frame()
assert frame["CYCLES"].dtype == "Int64" and frame["CYCLES"].sum() == counts["cycles"] > 0
assert (frame["NAME"] == "short").sum() == 3

result, shown = run("%%taskpmu -q -o c\n_ = open('/proc/self/comm', 'wb', 0).write(b'<b>\\x1b')")
assert result.success and "CYCLES" not in shown
assert "&lt;b&gt;\\x1b" in shell.user_ns["c"]._repr_html_()

assert isinstance(run("%%taskpmu -o cut\n1 / 0")[0].error_in_exec, ZeroDivisionError)
assert shell.user_ns["cut"]["cycles"] > 0
for line, text in ("-e cycels", "cycles"), ("-z", "-z"), ("-o 1", "name of a variable"):
    result, shown = run(f"%%taskpmu {line}\nran = True")
    assert "UsageError" in shown and text in shown and "ran" not in shell.user_ns
