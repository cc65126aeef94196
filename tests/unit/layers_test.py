# SPDX-License-Identifier: GPL-2.0-only
"""The lint's checks that dependencies run one way."""
import subprocess
from pathlib import Path

import cli_case

CI = Path(__file__).resolve().parents[2] / ".ci"


class Checks(cli_case.FolderCase):
    def run_check(self, name, *args, status):
        done = subprocess.run([CI / name, *args], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def layers(self, status):
        return self.run_check("check-layers", "src", "high", "low", status=status)

    def cycles(self, status, **callees):
        for name, callee in callees.items():
            source = f"void {callee}(void); void {name}(void) {{ {callee}(); }}"
            subprocess.run(["gcc", "-c", self.write(f"{name}.c", source)], cwd=self.folder,
                           check=True)
        return self.run_check("check-cycles", *(f"{name}.o" for name in callees), status=status)

    def test_includes_may_only_point_down(self):
        self.write("src/main.h", '#include "high/a.h"\n')
        self.write("src/high/a.h", '#include "main.h"\n#include "low/b.h"\n')
        self.write("src/low/b.h", '#include <stdio.h>\n#include <sys/stat.h>\n#include "low/c.h"\n')
        self.assertEqual(self.layers(0), "")
        for header in '"high/a.h"', "<high/a.h>", '"../high/a.h"', '"main.h"':
            with self.subTest(header):
                self.write("src/low/deep/c.c", f"\n#include {header}\n")
                self.assertRegex(self.layers(1), f"^src/low/deep/c.c:2: .*{header[1:-1]}")

    def test_a_new_folder_needs_a_place(self):
        self.write("src/new/a.c", "\n")
        self.assertIn("new/ has no place", self.layers(1))

    def test_calls_may_run_one_way(self):
        self.assertEqual(self.cycles(0, a="b", b="c", c="outside", d="b"), "")

    def test_a_circle_is_named(self):
        report = self.cycles(1, a="b", b="c", c="a", d="b")
        self.assertEqual(sorted(report.splitlines()[1:]),
                         ["  a.o uses b.o: b", "  b.o uses c.o: c", "  c.o uses a.o: a"])
