# SPDX-License-Identifier: GPL-2.0-only
"""Judge a test program by its TAP output, and run Python's unittest as such a program."""

import re
import sys
import unittest
from dataclasses import dataclass, field
from pathlib import Path

KSFT_SKIP = 4


@dataclass
class Result:
    name: str
    output: str
    seconds: float = 0
    passed: int = 0
    failures: list[str] = field(default_factory=list)
    skips: list[str] = field(default_factory=list)


def judge(name: str, output: str, status: int | None, problem: str | None = None) -> Result:
    """A program fails unless its plan, its checks and its status all agree that it passed."""
    result = Result(name, output)
    checks = re.findall(r"^(not )?ok\b *\d* *(.*)", output, re.M)
    for failed, text in checks:
        if failed:
            result.failures.append(text)
        elif re.search(r"# *(SKIP|XFAIL|TODO)", text, re.I):
            result.skips.append(text)
        else:
            result.passed += 1
    plan = re.search(r"^1\.\.(\d+)(?: *# *SKIP *(.*))?", output, re.M | re.I)
    if problem:
        result.output += f"\n{problem}\n"
        result.failures.append(problem.split("\n")[0].rstrip(":"))
    elif not plan or int(plan[1]) != len(checks):
        result.failures.append(f"ended with status {status} after {len(checks)} checks, "
                               + (f"of {plan[1]} planned" if plan else "without a plan"))
    elif not checks and plan[2] and status in (0, KSFT_SKIP):
        result.skips.append(plan[2])
    elif not checks:
        result.failures.append("checked nothing")
    elif status and not result.failures and not (status == KSFT_SKIP and result.skips):
        result.failures.append(f"ended with status {status}")
    return result


class Recorder(unittest.TestResult):
    """Print a line of TAP for each test. A failure outside a test shows in the status."""

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self.before = (self.trouble(), len(self.skipped))

    def stopTest(self, test: unittest.TestCase) -> None:
        trouble, skipped = self.before
        skip = f" # SKIP {self.skipped[-1][1]}" if len(self.skipped) > skipped else ""
        verdict = "not ok" if self.trouble() > trouble else "ok"
        print(f"{verdict} {self.testsRun} {test.id().partition('.')[2]}{skip}", flush=True)
        super().stopTest(test)

    def trouble(self) -> int:
        return len(self.failures) + len(self.errors) + len(self.unexpectedSuccesses)


def run_unittest(path: Path) -> int:
    recorder = Recorder()
    unittest.defaultTestLoader.discover(str(path.parent), path.name).run(recorder)
    count = recorder.testsRun
    for test, reason in recorder.skipped:
        if not isinstance(test, unittest.TestCase):  # a whole class, from setUpClass()
            count += 1
            print(f"ok {count} {test} # SKIP {reason}")
    for test, trace in recorder.failures + recorder.errors:
        print(re.sub("(?m)^", "# ", f"{test}\n{trace}"))
    print(f"1..{count}")
    return int(not recorder.wasSuccessful())


if __name__ == "__main__":
    sys.exit(run_unittest(Path(sys.argv[1])))
