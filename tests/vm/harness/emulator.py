# SPDX-License-Identifier: GPL-2.0-only
"""Choose the QEMU that runs a guest."""

from pathlib import Path

from .debian import Archive
from .host import HOST_ARCH, Arch, cached
from .kernel import use_libraries


def fill(root: Path) -> None:
    archive = Archive(HOST_ARCH, "trixie")
    archive.unpack(archive.closure(["qemu-system-arm", "qemu-system-x86"]), root)
    use_libraries(root / "usr/bin", root)


def find(arch: Arch, parallel: bool) -> list[str]:
    """The start of the command line, for a guest whose CPUs do or do not run at once."""
    name = f"qemu-system-{arch.machine}"
    if not parallel:
        return [name]
    # Debian 12's QEMU can go on running code that another CPU has patched, which leaves a
    # tracepoint off after it was enabled.
    root = cached("qemu-trixie", fill)
    return [str(root / "usr/bin" / name), "-L", str(root / "usr/share/qemu"),
            "-L", str(root / "usr/share/seabios")]
