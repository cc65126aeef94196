# SPDX-License-Identifier: GPL-2.0-only
"""compare and report on many rows and runs: bounded for people, and complete for programs."""
import json
import os
import subprocess
import sys
import unittest

from cli_case import FolderCase, table

# A child starts with its parent's peak, so a small process runs the command.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"""

COUNTS = "TIME_NS SWITCHES INTERRUPTS FAULTS CYCLES INSTR CYCLES_K INSTR_K".split()


def threads(count, **special):
    """Our CSV of threads that are all alike, but for t7={...} and so on."""
    return table(*({"NAME": f"t{n}", "PID": n + 1, "TID": n + 1, "PPID": min(n, 1), "FLAGS": ""}
                   | dict.fromkeys(COUNTS, 1000) | special.get(f"t{n}", {}) for n in range(count)))


class Compare(FolderCase):
    def peak(self, *args):
        # The sanitizer would hold on to what is freed.
        options = "quarantine_size_mb=0:malloc_context_size=0:detect_leaks=0"
        return int(subprocess.run(
            [sys.executable, "-S", "-c", PEAK, os.environ["TASKPMU"], "compare", "--by", "thread",
             *args], cwd=self.folder, env=os.environ | {"ASAN_OPTIONS": options},
            capture_output=True, check=True).stdout)

    def test_a_thread_of_both_sides_takes_under_1000_bytes(self):
        few, many = 1000, 13000
        for count in (few, many):
            self.write(str(count), threads(count))
        for flags in (("--html", "page"), ("-f", "csv"), ("-f", "json")):
            with self.subTest(flags):
                small, large = (self.peak(str(count), str(count), *flags) for count in (few, many))
                self.assertLess((large - small) / (many - few), 1000)

    def test_what_matters_is_shown(self):
        exact = threads(900, t1={"FAULTS": 1}, t800={"FLAGS": "gap+corrected"})
        other = threads(900, t1={"FAULTS": 3}, t700={"CYCLES_K": 1500}, t850={"INSTR": 1020})
        args = ("compare", self.write("exact", exact), self.write("other", other), "--by", "thread",
                "--tolerance", "INSTR=1")
        text = self.taskpmu(*args, "--html", "page", status=1)
        self.assertLess(text.count("\n"), 60)
        self.assertRegex(text, r"NOTE\nt850-851 +INSTR .*outside 1%\nt700-701 +CYCLES_K ")
        page = (self.folder / "page").read_text()
        self.assertLess(len(page), 1_000_000)
        for said in ("and 8970 more; --rows all shows them", "Outside tolerance: 1 of 900", "gap: ",
                     "corrected: "):
            self.assertIn(said, text)
            self.assertIn(said, page)
        self.assertEqual(self.taskpmu(*args, "--rows", "all", status=1).count("\nt"), 9000)
        self.assertEqual(len(self.rows(*args, status=1)), 9000 + 3 * 10)

    def test_warnings_are_bounded_and_flags_are_not_lost(self):
        for n in range(60):
            self.write(f"a/w{n}.csv", table({"INSTR": 5, "FLAGS": "gap" * (n == 59)}))
            self.write(f"a/w{n}.log", table({"INSTR": 5, "FLAGS": "failed"}))
            self.write(f"b/w{n}.csv", table({"INSTR": 5}))
        text = self.taskpmu("compare", "a", "b", "--strict", status=1)
        self.assertLess(self.stderr.count("\n"), 25)
        self.assertIn("--rows all", self.stderr)
        self.assertRegex(text, "w59 .* EXACT is gap")
        notes = json.loads(self.taskpmu("compare", "a", "b", "-f", "json"))["notes"]
        self.assertEqual(sum("a failed run" in note for note in notes), 60)


class Report(FolderCase):
    def add_runs(self, numbers):
        for n in numbers:
            task = {"CYCLES": 10**6, "L1_MISSES" if n % 3 else "BRANCH_MISSES": 10 + n % 100}
            self.write(f"runs/w{n}.csv", table(task | {"FLAGS": "gap" * (n == 1)}, task))

    def report(self):
        text = self.taskpmu("report", "runs", "--html", "page")
        return text, (self.folder / "page").read_text()

    def test_many_runs_are_summarised(self):
        self.add_runs(range(100))
        first = self.report()
        self.add_runs(range(100, 600))
        text, page = self.report()
        for small, large in zip(first, (text, page)):
            self.assertLess(len(large), 1.05 * len(small))
            for said in ("Flagged gap: w1", "gap: a counter stopped", "580 more; --rows all",
                         "595 more runs; --rows all"):
                self.assertIn(said, large)
        self.assertRegex(text, r"bad speculation +200 +357,000 +w99\nmemory +400 ")
        self.assertRegex(text, r"RUN .*\nw99 .*\nw399 ")
        self.assertEqual(self.taskpmu("report", "runs", "--rows", "all").count(" lost: "), 600)
        self.assertEqual(len(self.rows("report", "runs")), 1200)

    def test_a_flag_of_a_row_that_is_left_out_is_said(self):
        text = table(*({"NAME": f"t{n}", "CYCLES": 100 + n} for n in range(30)),
                     {"KIND": "region", "NAME": "small", "CYCLES": 1, "FLAGS": "gap"},
                     {"KIND": "region", "NAME": "large", "CYCLES": 9})
        self.assertIn("gap: ", self.taskpmu("report", self.write("counts", text), "--rows", 1))


if __name__ == "__main__":
    unittest.main()
