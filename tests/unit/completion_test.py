# SPDX-License-Identifier: GPL-2.0-only
"""Bash completion, against the real command and the real bash-completion."""

import os
import re
import subprocess
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
TASKPMU = os.environ.get("TASKPMU", str(TOP / "build/taskpmu"))
SCRIPT = """
. /usr/share/bash-completion/bash_completion
. user/packaging/completion.bash
COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
_taskpmu
printf '%s\\n' "${COMPREPLY[@]}"
"""


def complete(text):
    line = f"{TASKPMU} {text}"
    words = re.findall(r"[^ :=]+|[:=]", line) + [""] * line.endswith(" ")  # as readline splits
    return subprocess.run(["bash", "-c", SCRIPT, "bash", line, *words], cwd=TOP, text=True,
                          capture_output=True, check=True).stdout.split()


class Completion(unittest.TestCase):
    def test_exact_offers(self):
        for text, wanted in [
            ("st", ["stat", "start", "stop", "status"]),
            ("perf ", ["stat"]),
            ("perf stat --per-s", ["--per-socket"]),
            ("perf stat --cpu ", []),
            ("help imp", ["import"]),
            ("import --inter", ["--intervals"]),
            ("import -f ", ["table", "csv", "json", "shell", "perf", "runs"]),
            ("import --format=j", ["json"]),
            ("import --by pr", ["process"]),
            ("dump --by cg", ["cgroup"]),
            ("stat -u 7,roo", ["7,root"]),
            ("import --from c", ["champsim", "csv"]),
            ("import --trials ", []),
            ("import -o Makef", ["Makefile"]),
            ("import --intervals Makef", ["Makefile"]),
            ("plan --cpu skylake -e cycles,branch-miss", ["cycles,branch-misses"]),
            ("plan --cpu skylake -e {cycles,L2_MISSE", ["{cycles,L2_MISSES"]),
            ("plan --cpu skylake -e cycles:k,branch-miss", ["k,branch-misses"]),
            ("plan --cpu skylake -e cycles:", ["u", "k", "uk"]),
            ("plan -m cache,stand", ["cache,standard"]),
            ("plan --cpu zen4", ["zen4"]),
            ("nonsense -", []),
        ]:
            with self.subTest(text):
                self.assertEqual(complete(text), wanted)

    def test_the_counted_command_is_completed(self):
        self.assertIn("sha256sum", complete("stat -e cycles:u -- sha256s"))
