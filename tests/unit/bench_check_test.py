# SPDX-License-Identifier: GPL-2.0-only
"""What makes "make bench-check" fail."""
import subprocess
from pathlib import Path

import cli_case

CHECK = Path(__file__).resolve().parent.parent / "bench/check"
CEILINGS = "Per switch\n  taskpmu  157\nPer interrupt\n  taskpmu  246\n"
SWITCH = "Per switch (cycles:u)\n  nothing counts  2321.3\n  taskpmu  +157.0\n\n"


class Check(cli_case.FolderCase):
    def verdict(self, output):
        done = subprocess.run([CHECK, self.write("ceilings", CEILINGS), self.write("out", output)],
                              cwd=self.folder, capture_output=True, text=True, check=False)
        return done.returncode, done.stdout.splitlines()[-1]

    def test_within(self):
        self.assertEqual(self.verdict(SWITCH + "Per interrupt\n  taskpmu  +239.0\n"),
                         (0, "2 passed, 0 failed"))

    def test_over_or_missing(self):
        for figure in "+246.1", "not measured", "+nan":
            self.assertEqual(self.verdict(SWITCH + f"Per interrupt\n  taskpmu  {figure}\n"),
                             (1, "1 passed, 1 failed"))
        self.assertEqual(self.verdict(""), (1, "0 passed, 2 failed"))

    def test_without_a_ceiling(self):
        self.assertEqual(self.verdict(CEILINGS + "Per fork\n  taskpmu  +1.0\n"),
                         (1, "2 passed, 1 failed"))
