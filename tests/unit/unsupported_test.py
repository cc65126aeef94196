# SPDX-License-Identifier: GPL-2.0-only
"""A kernel that taskpmu cannot run on fails the build, and the first error says why.

Each kernel is Debian's 6.1 for arm64, with one fact changed in its headers.
"""

import re
import sys
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(TOP / "tests/vm"))

from harness import host, kernel  # noqa: E402


def change(original, copy, name, pattern, replacement):
    """Make copy a tree of links to original, but for one edited file."""
    for part in Path(name).parts:
        copy.mkdir()
        for entry in original.iterdir():
            if entry.name != part:
                (copy / entry.name).symlink_to(entry)
        original, copy = original / part, copy / part
    text, count = re.subn(pattern, replacement, original.read_text(), flags=re.M)
    assert count == 1, f"{original} has no {pattern}"
    copy.write_text(text)


class Unsupported(unittest.TestCase):
    def first_error(self, *edit):
        host.install("vm")
        debian = kernel.find("6.1", host.ARCHES["arm64"])
        with tempfile.TemporaryDirectory() as folder:
            change(debian.tree, Path(folder, "kernel"), *edit)
            with self.assertRaises(host.Failure) as failure:
                host.call(TOP / "user/packaging/build-module", f"{folder}/kernel", f"{folder}/out",
                          *debian.make_arguments())
        return re.search(r"error: .*|\*\*\* .*", str(failure.exception))[0]

    def test_too_old(self):
        self.assertIn("taskpmu needs Linux 6.1 or later", self.first_error(
            "include/generated/uapi/linux/version.h", r"(?<=LINUX_VERSION_CODE )\d+",
            str(5 << 16 | 15 << 8)))

    def test_missing_option(self):
        for option, sentence in [("PERF_EVENTS", "CONFIG_PERF_EVENTS=y"), ("NET", "CONFIG_NET=y"),
                                 ("TRACEPOINTS", "needs tracepoints")]:
            with self.subTest(option):
                self.assertRegex(self.first_error("include/generated/autoconf.h",
                                                  f"^#define CONFIG_{option} 1$", ""),
                                 f"taskpmu.*{sentence}")
