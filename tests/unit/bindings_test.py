# SPDX-License-Identifier: GPL-2.0-only
"""The library from C++ and Python, as far as that needs no module."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TOP = Path.cwd()
INCLUDES = [f"-I{TOP}/include/uapi", f"-I{TOP}/user/include"]
sys.dont_write_bytecode = True
sys.path.insert(0, str(TOP / "user/python"))

from taskpmu import _library, _reader, _rows  # noqa: E402

SCOPES = r"""
#include <cstdio>
#include <taskpmu/region.h>

static void fail() { TASKPMU_REGION("thrower"); TASKPMU_REGION("inner"); throw 1; }

int main()
{
    static taskpmu_info set;
    taskpmu_regions *regions;
    if (taskpmu_regions_open(&regions, &set, 0) || taskpmu_regions_attach(regions))
        return 1;
    for (int i = 0; i < 2; i++)
        try { fail(); } catch (int) {}
    return taskpmu_regions_read(regions, [](const taskpmu_region *region, void *) {
        std::printf("%s %d %d\n", region->name, int(region->calls), int(region->open_calls));
        return 0;
    }, nullptr);
}
"""


class Bindings(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, *argv, **options):
        done = subprocess.run(argv, cwd=self.folder, text=True, capture_output=True, **options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_exceptions_end_scoped_regions(self):
        sources = [*TOP.glob("user/lib/marker*.c"),
                   *(TOP / f"user/lib/{name}.c" for name in ("regions", "lease", "sysfile"))]
        self.call("gcc", "-D_GNU_SOURCE", "-c", *INCLUDES, *sources)
        objects = list(self.folder.glob("*.o"))
        for compiler in "g++", "clang++":
            self.call(compiler, "-std=c++11", "-O2", "-Wall", "-Wextra", "-Wpedantic", "-Werror",
                      *INCLUDES, *objects, "-xc++", "-", input=SCOPES)
            self.assertEqual(self.call("./a.out"), "thrower 2 0\ninner 2 0\n")

    def test_header_is_strict_c(self):
        self.call("gcc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", *INCLUDES, "-c",
                  "-xc", "-", input="#include <taskpmu/region.h>\n")

    def test_python_agrees_with_the_headers(self):
        facts = [f"TASKPMU_{name} == {getattr(_library, name)}ULL" for name in
                 "MAX_EVENTS NONE SCOPE_PROCESS DUMP_SETTLE KIND_TASK KIND_DROPPED "
                 "STATE_EXITED GAP_TIME".split()]
        for name in "Event", "Info", "Self", "SelfFlags", "Tally", "Row", "Snapshot":
            layout = getattr(_library, name)
            struct = "struct taskpmu" + re.sub("[A-Z]", r"_\g<0>", name).lower()
            for member, kind in layout._fields_:
                facts += [f"offsetof({struct}, {member}) == {getattr(layout, member).offset}",
                          f"sizeof((({struct} *)0)->{member}) == {ctypes.sizeof(kind)}"]
            if name in ("Event", "SelfFlags"):
                facts.append(f"sizeof({struct}) == {ctypes.sizeof(layout)}")
        source = "".join(f'_Static_assert({fact}, "");\n' for fact in facts)
        self.call("gcc", *INCLUDES, "-fsyntax-only", "-xc", "-",
                  input="#include <taskpmu/region.h>\n" + source)

    def test_a_block_has_only_its_own_flags(self):
        def flags(earlier, later, mask=2):
            return _reader.flags_between(_reader.Reading(*earlier), _reader.Reading(
                *later, _library.Self(gap=2, partial=2)), mask)

        self.assertEqual(flags((1, 1), (1, 1)), set())
        self.assertEqual(flags((1, 1), (2, 1)), {"gap"})
        self.assertEqual(flags((1, 0), (1, 1)), {"partial"})
        self.assertEqual(flags((1, 1), (2, 2), mask=1), set())
        self.assertEqual(flags((0, 0), (0, 0)), {"gap", "partial"})

    def test_long_tables_sum_the_rest(self):
        rows = [_rows.make("task", {"TIME_NS": n, "CYCLES": 3 * n, "INSTR": n}, set(), NAME="x")
                for n in range(1, 26)]
        lines = _rows.cells(rows, _rows.total(rows, ["TIME_NS", "CYCLES", "INSTR"], {"gap"}))
        self.assertEqual(lines[1], ["x", "", "25", "75", "25", "0.3333", ""])
        self.assertEqual(lines[-2:], [["5 more", "", "15", "45", "15", "0.3333", ""],
                                      ["total", "", "325", "975", "325", "0.3333", "gap"]])

    def test_pip_installs_from_git(self):
        shutil.copytree(TOP / "user/python", self.folder / "source/user/python")
        git = ["git", "-C", "source", "-c", "user.name=test", "-c", "user.email=test@localhost"]
        clean = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
        for words in ["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]:
            self.call(*git, *words, env=clean)
        self.call(sys.executable, "-m", "pip", "--isolated", "install", "--no-index",
                  "--no-build-isolation", "--no-cache-dir", "--target", "site",
                  f"git+file://{self.folder}/source#subdirectory=user/python", env=clean)
        version = re.search(r"^VERSION := (.*)", (TOP / "Makefile").read_text(), re.M)[1]
        self.assertTrue((self.folder / f"site/taskpmu-{version}.dist-info").exists())
        self.assertTrue((self.folder / "site/taskpmu/py.typed").exists())
        script = ("import taskpmu\nwith taskpmu.region('free'): pass\n"
                  "try: taskpmu.count()\nexcept taskpmu.Error as error: print(error)")
        self.assertIn("install it with", self.call(
            sys.executable, "-c", script, env={"PYTHONPATH": "site", "TASKPMU_LIBRARY": "./none"}))


if __name__ == "__main__":
    unittest.main()
