# SPDX-License-Identifier: GPL-2.0-only
"""The subcommands that need no module print what tests/release/golden/host says."""
import difflib
import subprocess
import unittest
from pathlib import Path

RELEASE = Path(__file__).parent.parent / "release"


class Golden(unittest.TestCase):
    def replay(self, name):
        path = RELEASE / "golden/host" / f"{name}.txt"
        today = subprocess.check_output([RELEASE / "replay-host", path]).decode()
        golden = path.read_bytes().decode()
        self.assertIn("$ taskpmu ", golden)
        if today != golden:
            self.fail(f"if this change is meant, run 'make golden T={name}':\n" + "".join(
                difflib.unified_diff(golden.splitlines(True), today.splitlines(True),
                                     path.name, "today", n=1)))


for file in RELEASE.glob("golden/host/*.txt"):
    setattr(Golden, f"test_{file.stem}", lambda self, name=file.stem: self.replay(name))
