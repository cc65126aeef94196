# SPDX-License-Identifier: GPL-2.0-only
"""The test harness itself: nothing that went wrong may look like a pass."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(TOP / "tests/vm"))

from harness import host, qemu, tap  # noqa: E402


def run(*argv):
    env = {key: value for key, value in os.environ.items() if key != "TASKPMU_VERBOSE"}
    return subprocess.run(argv, cwd=TOP, env=env, capture_output=True, check=False)


class Tap(unittest.TestCase):
    def test_verdicts(self):
        for output, status, wanted in [
            ("1..2\nok 1 a\nok 2 b\n", 0, (2, 0, 0)),
            ("ok 1 a\nnot ok 2 b\n1..2\n", 1, (1, 1, 0)),
            ("1..2\nok 1 a\nnot ok 2 b\n", 0, (1, 1, 0)),
            ("1..2\nok 1 a\n", 0, (1, 1, 0)),
            ("ok 1 a\n", 0, (1, 1, 0)),
            ("1..1\nok 1 a\n", 139, (1, 1, 0)),
            ("1..1\nok 1 a # SKIP no PMU\n", 0, (0, 0, 1)),
            ("1..0 # SKIP no PMU\n", 4, (0, 0, 1)),
            ("1..0\n", 0, (0, 1, 0)),
            ("", 0, (0, 1, 0)),
        ]:
            with self.subTest(output=output, status=status):
                result = tap.judge("t", output, status)
                self.assertEqual((result.passed, len(result.failures), len(result.skips)), wanted)

    def test_complaints(self):
        for line in ["WARNING: CPU: 0 PID: 1 at kmod/set.c:1", "BUG: KASAN: slab-use-after-free",
                     "WARNING: possible circular locking dependency detected",
                     "INFO: task sh:12 blocked for more than 120 seconds.",
                     "UBSAN: shift-out-of-bounds in x.c", "Internal error: Oops: 96000004"]:
            self.assertEqual(qemu.complaint(f"[0.1] fine\n[1.0] {line}\n"), f"[1.0] {line}")
        self.assertIsNone(qemu.complaint("[1.0] taskpmu: loading out-of-tree module taints kernel"))


class Guests(unittest.TestCase):
    def test_streams_status_and_files(self):
        with tempfile.TemporaryDirectory() as folder:
            data = bytes(range(256)) * 40000  # enough to go round the rings
            Path(folder, "a b").write_bytes(data)
            done = run("tests/vm/run", "--with", f"{folder}/a b", "--out", f"{folder}/out", "--",
                       "cat 'a b'; cp 'a b' /out/c; echo é >/dev/stderr; sleep 9999 & exit 7")
            self.assertEqual((done.stderr, done.returncode), ("é\n".encode(), 7))
            self.assertTrue(done.stdout == data)
            self.assertTrue(Path(folder, "out/c").read_bytes() == data)

    def test_a_program_for_the_wrong_machine_is_named(self):
        arch = "arm64" if host.HOST_ARCH.name == "x86" else "x86"
        done = run("tests/vm/run", "--arch", arch, "--with", "/bin/true", "--", "./true")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(f"/bin/true is not a program for {arch}", done.stderr.decode())

    def test_a_crash_fails_its_own_test_and_the_rest_still_run(self):
        bodies = {"a_warns": "echo '<4>WARNING: made up' >/dev/kmsg; pass x",
                  "b_panics": "pass x; echo 1..1; echo c >/proc/sysrq-trigger",
                  "c_hangs": "# timeout: 1\npass x; while :; do :; done",
                  "d_passes": "check x test -d /proc/1",
                  "e_fails": "check_eq x '' ''"}
        with tempfile.TemporaryDirectory() as folder:
            for name, body in bodies.items():
                Path(folder, f"{name}.sh").write_text(
                    f"# ci: --arch arm64\n. /tests/lib/tap.sh\n{body}\nfinish\n")
            done = run("tests/run", "--folder", folder)
        text = done.stdout.decode()
        self.assertEqual(done.returncode, 1, text)
        for pattern in ["FAIL  a_warns.*kernel reported", "FAIL  b_panics.*kernel reported",
                        "FAIL  c_hangs.*hung", "pass  d_passes", "FAIL  e_fails", ", 4 failed"]:
            self.assertRegex(text, pattern)
