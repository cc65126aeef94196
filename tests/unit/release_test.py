# SPDX-License-Identifier: GPL-2.0-only
"""The interfaces of release d2e265d are all there: ABI, constants, Python and flags."""
import inspect
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import cli_case

TOP = Path(__file__).resolve().parent.parent.parent
RELEASE = TOP / "tests/release"
sys.path[:0] = [str(RELEASE), str(TOP / "user/python")]

import abi  # noqa: E402
import taskpmu  # noqa: E402


class Abi(unittest.TestCase):
    def test_the_library_is_compatible(self):
        library = Path(os.environ["TASKPMU"]).with_name("libtaskpmu.so")
        if report := abi.differences(abi.dump(library)):
            self.fail(report)

    def setUp(self):
        self.tree = ElementTree.parse(abi.RELEASED).getroot()

    def differences(self):
        return abi.differences(ElementTree.tostring(self.tree, "unicode"))

    def append_member(self, name):
        struct = self.tree.find(f".//class-decl[@name='{name}'][@size-in-bits]")
        size = struct.get("size-in-bits")
        kind = self.tree.find(".//typedef-decl[@name='uint64_t']").get("id")
        member = ElementTree.SubElement(struct, "data-member",
                                        {"access": "public", "layout-offset-in-bits": size})
        ElementTree.SubElement(member, "var-decl", {"name": "added", "type-id": kind})
        struct.set("size-in-bits", str(int(size) + 64))
        return struct

    def test_a_row_may_grow_but_not_change(self):
        row = self.append_member("taskpmu_row")
        self.assertEqual(self.differences(), "")
        row[3][0].set("type-id", row[-1][0].get("type-id"))
        self.assertIn("cpu", self.differences())

    def test_what_callers_allocate_may_not_grow(self):
        self.append_member("taskpmu_sample")
        self.assertIn("taskpmu_sample", self.differences())

    def test_a_parameter_may_not_go(self):
        function = self.tree.find(".//function-decl[@name='taskpmu_watch']")
        function.remove(function[2])
        self.assertIn("taskpmu_watch", self.differences())

    def test_a_function_may_not_go(self):
        for parent in self.tree.findall(".//*[@name='taskpmu_drain']/.."):
            parent.remove(parent.find("*[@name='taskpmu_drain']"))
        self.assertIn("taskpmu_drain", self.differences())


class Headers(cli_case.FolderCase):
    def values(self, names, *folders):
        self.write("values.c", "#include <stdio.h>\n#include <taskpmu/region.h>\nint main() {" +
                   "".join(f'printf("{name} %llx\\n", (long long){name});' for name in names) + "}")
        subprocess.run(["gcc", "-O", *(f"-I{folder}" for folder in folders), "values.c"],
                       cwd=self.folder, check=True)
        return subprocess.check_output([self.folder / "a.out"], text=True).splitlines()

    def test_constants_keep_their_values(self):
        text = "".join(path.read_text() for path in sorted(RELEASE.glob("include/**/*.h")))
        names = re.findall(r"(?m)^\t(TASKPMU_\w+),", text)
        names += re.findall(r"(?m)^#define (TASKPMU_\w+)(?<!_MAX)[ \t]+(?:[\d(]|_IO|UINT)", text)
        names += re.findall(r"TASKPMU_CLASS_\w+", text)
        self.assertGreater(len(names), 130)
        self.assertEqual(self.values(names, TOP / "include/uapi", TOP / "user/include"),
                         self.values(names, RELEASE / "include/uapi", RELEASE / "include"))


class Python(unittest.TestCase):
    def check(self, function, released):
        """Parameters may be added, if no old call needs or fills them."""
        today = list(inspect.signature(function).parameters.values())
        old = list(inspect.signature(released).parameters.values())
        self.assertEqual([each.replace(annotation=each.empty) for each in today[:len(old)]], old)
        for added in today[len(old):]:
            self.assertTrue(added.default is not added.empty or added.kind == added.VAR_KEYWORD)

    def test_names(self):
        self.assertLessEqual({"Count", "Error", "Row", "count", "load_ipython_extension", "region"},
                             set(taskpmu.__all__) & set(dir(taskpmu)))
        self.assertTrue(issubclass(taskpmu.Error, OSError))
        for name in "rows", "total", "__enter__", "__exit__", "_repr_html_":
            self.assertTrue(hasattr(taskpmu.Count, name), name)

    def test_signatures(self):
        self.check(taskpmu.count, lambda *events: None)
        self.check(taskpmu.Count, lambda *events: None)
        self.check(taskpmu.Count.__getitem__, lambda self, name: None)
        self.check(taskpmu.region, lambda name: None)
        self.check(taskpmu.load_ipython_extension, lambda shell: None)

    def test_a_region_needs_no_module(self):
        with taskpmu.region("block"):
            self.assertEqual(taskpmu.region("call")(abs)(-3), 3)


def each(flag, values):
    return " ".join(f"{flag} {value}" for value in values.split())


FILE = "-o out --output out -x , --separator , "
FORMATS = each("-f", "table csv json shell perf runs") + " --format csv "
BY = each("--by", "thread process name total cpu region function") + " "
OUTPUT = FILE + FORMATS + BY + "--trials 2 --rows 2 --rows all --all-columns "
EVENTS = "-e cycles --events cycles -m cache --metrics cache "
SCOPE = "-p 1 --pid 1 -C 0 --cpus 0 --no-ipi --correct -I 100 --interval 100 "
STAT = OUTPUT + EVENTS + SCOPE + "-a --all --passes --window 10 -r 2 --repeat 2 "
INPUT = "--dump 1 --dump last " + each(
    "--from", "perf-csv perf-json perf-text perf-script perf-report gem5 champsim sniper valgrind "
    "qemu csv json") + " "
DOCUMENT = FILE + INPUT + BY + "-f table -f csv --format json --rows 2 --html out --tag a=b "
FLAGS = {
    "stat": STAT,
    "record": STAT + "-d set --dataset set --name a --tag a=b",
    "dump": OUTPUT + "--no-ipi --correct",
    "top": EVENTS + SCOPE + "--by thread --by process --by name --sort TIME --filter a",
    "start": EVENTS + "-C 0 --cpus 0 --share",
    "stop": "",
    "status": "-f table --format json",
    "doctor": "-e cycles --events cycles --long -f table --format json",
    "calibrate": EVENTS,
    "list": "--sets --cpu zen4 --names",
    "plan": EVENTS + "--cpu zen4 --held cycles --lists",
    "import": OUTPUT + INPUT + "--intervals",
    "export": FILE + BY + "-f csv -f json --format runs --trials 2 --all-columns --name a "
    "--tag a=b",
    "compare": DOCUMENT + "--tolerance 1 --tolerance INSTR=1 --only INSTR --full-system --strict "
    "--sample 1e5,1e6 -e cycles --event cycles",
    "report": DOCUMENT + "--penalty llc=200",
}
# These do not go with some of the above.
EXCLUSIVE = [("list", "--cpus"), *((name, "-t 1 --tid 1") for name in ("stat", "record", "top"))]
# The release had these too, so its abbreviations are clear of them.
UNLISTED = {"stat": "--children", "record": "--children", "top": "--children --all",
            "export": "--rows 2", "compare": "--meanings"}
REFUSED = {"top": ["--passes", "--window"]}


class Flags(cli_case.FolderCase):
    """Flags are read in order, so help is printed only if those before it were accepted."""

    # Help ends the command without freeing what the flags hold.
    @mock.patch.dict(os.environ, ASAN_OPTIONS="detect_leaks=0")
    def test_released_flags_are_accepted(self):
        for command, flags in [*FLAGS.items(), *EXCLUSIVE]:
            for pattern, last in (r"(?<!\S)-\w[^-]*", "-h"), (r"--\S+(?: [^- ]\S*)?", "--help"):
                argv = " ".join(re.findall(pattern, flags)).split()
                self.assertIn(f"taskpmu {command}", self.taskpmu(command, *argv, last))

    @mock.patch.dict(os.environ, ASAN_OPTIONS="detect_leaks=0")
    def test_their_shortest_abbreviations_are_too(self):
        for command, flags in FLAGS.items():
            flags = " ".join([flags, UNLISTED.get(command, ""), "--help",
                              *(more for name, more in EXCLUSIVE if name == command)])
            values = dict(re.findall(r"(--\S+)( [^- ]\S*)?", flags))
            for flag, value in values.items():
                others = {"--", *values, *REFUSED.get(command, ())} - {flag}
                shared = max(len(os.path.commonprefix([flag, other])) for other in others)
                with self.subTest(command=command, flag=flag):
                    self.taskpmu(command, flag[:shared + 1], *value.split(), "-h")

    def test_others_are_not(self):
        for command in FLAGS:
            self.refused("unheard-of", command, "--unheard-of", "--help")
