#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Usage: abi.py LIBRARY

Print what abidiff finds changed or removed since release d2e265d, and fail if there is any.
libtaskpmu.abi is what dump() gave for that release, and is never made again.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
RELEASED = HERE / "libtaskpmu.abi"
# The library allocates these, and hands them out one by one through pointers.
MAY_GROW = ["core", "event_key", "info", "list_item", "region", "row", "snapshot", "user"]


def dump(library: Path) -> str:
    return subprocess.check_output(
        ["abidw", "--no-show-locs", "--no-corpus-path", "--no-comp-dir-path", "--no-architecture",
         "--no-elf-needed", "--no-parameter-names", "--drop-undefined-syms", "--drop-private-types",
         "--exported-interfaces-only", "--headers-dir", TOP / "user/include",
         "--headers-dir", TOP / "include/uapi", library], text=True)


def drop_appended(today: ElementTree.Element) -> None:
    """abidiff's own suppression of appended members would also hide other changes to the type."""
    released = ElementTree.parse(RELEASED)
    for name in MAY_GROW:
        path = f".//class-decl[@name='taskpmu_{name}'][@size-in-bits]"
        old = released.findall(path)[0]
        for new in today.iterfind(path):
            if appended := new[len(old):]:
                new.set("size-in-bits", old.attrib["size-in-bits"])
                for member in appended:
                    new.remove(member)


def differences(text: str) -> str:
    """Compare a dump with the release's."""
    today = ElementTree.fromstring(text)
    # abidiff passes a function without debug information unseen.
    described = {function.get("name") for function in today.iterfind(".//function-decl")}
    exported = {symbol.get("name") for symbol in today.iterfind("elf-function-symbols/elf-symbol")}
    if unseen := exported - described:
        return f"no debug information for {unseen}; build with -g"
    drop_appended(today)
    with tempfile.NamedTemporaryFile() as file:
        ElementTree.ElementTree(today).write(file.name)
        done = subprocess.run(["abidiff", "--no-default-suppression", "--no-added-syms", RELEASED,
                               file.name], stdout=subprocess.PIPE, text=True, check=False)
    return f"abidiff gave status {done.returncode}\n{done.stdout}" if done.returncode else ""


if __name__ == "__main__":
    sys.exit(differences(dump(Path(sys.argv[1]))) or 0 if len(sys.argv) == 2 else __doc__)
