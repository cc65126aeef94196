# SPDX-License-Identifier: GPL-2.0-only
"""The YNL spec says what the UAPI header says. The kernel's own generator reads it."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import yaml

SPEC = Path("include/uapi/taskpmu.yaml").resolve()
HEADER = Path("include/uapi/linux/taskpmu.h")
# The ioctls come last, and are no part of the family.
IOCTLS = r"/\*\n \* The self-read\n.*(?=#endif)"


def run(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def upper(name):
    return name.upper().replace("-", "_")


def constants(header):
    """Each constant of a header, with the value that a compiler gives it."""
    code = re.sub(r"/\*.*?\*/", "", re.sub(IOCTLS, "", header, flags=re.S), flags=re.S)
    names = {name for name in re.findall(r"\bTASKPMU_\w+", code) if not name.endswith("_UNSPEC")}
    lines = [f'printf("{name} %s\\n", {name});' if name == "TASKPMU_FAMILY_NAME" else
             f'printf("{name} %lu\\n", (unsigned long){name});' for name in names]
    with tempfile.TemporaryDirectory() as folder:
        run("gcc", "-xc", "-", "-o", f"{folder}/values",
            input=f"#include <stdio.h>\n{header}\nint main(void) {{ {''.join(lines)} }}")
        return dict(line.split() for line in run(f"{folder}/values").splitlines())


def documented_types(header):
    """Each attribute's type as its comment gives it, such as "u32" or "nest..."."""
    kind = r"(?:string|flag|u32|u64|nest|array of u64)(?:\.\.\.)?"
    types = {}
    for body in re.findall(r"enum taskpmu_\w*attr \{(.*?)\n\};", header, re.S):
        current = None
        for above, name, beside in re.findall(
                rf"/\*[\s*]*({kind})|^\t(TASKPMU_\w+),(?: +/\* ({kind}))?", body, re.M):
            current = above or beside or current
            if name and not name.endswith("_UNSPEC"):
                types[name] = "pad" if name.endswith("_PAD") else current
    return types


class Spec(unittest.TestCase):
    maxDiff = None
    header = HEADER.read_text()
    spec = yaml.safe_load(SPEC.read_text())

    def test_generated_header_has_the_same_constants(self):
        tools = run("tests/vm/fetch", "kernel-tools").strip()
        with tempfile.TemporaryDirectory() as top:
            # The generator wants a kernel's tree, and its licence for specs.
            Path(top, "MAINTAINERS").touch()
            Path(top, "specs").mkdir()
            copy = Path(top, "specs", SPEC.name)
            copy.write_text("# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR "
                            "BSD-3-Clause)\n" + SPEC.read_text())
            schema = Path(tools, "Documentation/netlink/genetlink-legacy.yaml")
            Path(top, schema.name).symlink_to(schema)
            generated = run(sys.executable, "-B", f"{tools}/tools/net/ynl/ynl-gen-c.py", "--mode",
                            "uapi", "--header", "--spec", copy)
        ours = constants(self.header)
        self.assertEqual(ours["TASKPMU_CMD_STATUS"], "1")
        self.assertEqual(constants(generated), ours)

    def test_types(self):
        types = {}
        for space in self.spec["attribute-sets"]:
            prefix = "" if space["name"] == "taskpmu" else space["name"] + "-"
            for attr in space["attributes"]:
                kind = f"array of {attr['sub-type']}" if "sub-type" in attr else attr["type"]
                types[upper(f"taskpmu-a-{prefix}{attr['name']}")] = (
                    kind + "..." * attr.get("multi-attr", False))
        self.assertEqual(types, documented_types(self.header))

    def test_requests(self):
        for op in self.spec["operations"]["list"]:
            if "event" in op or op["name"] == "holders":  # neither has a request to describe
                continue
            with self.subTest(op["name"]):
                how, request = re.search(
                    rf"^ \* TASKPMU_CMD_{upper(op['name'])} \((\w+).*?Request: (.*?)\.(?: Reply|$)",
                    self.header, re.S | re.M).groups()
                listed = op[how].get("request", {}).get("attributes", [])
                self.assertEqual({upper(name) for name in listed},
                                 set(re.findall(r"[A-Z_]{2,}", request)) - {"ALL", "ID"})


if __name__ == "__main__":
    unittest.main()
