# SPDX-License-Identifier: GPL-2.0-only
"""The QEMUs that run guests, as the start of a command line, and their plugin."""

import shutil
from pathlib import Path

from .debian import Archive
from .host import HOST_ARCH, JOBS, TOP, Arch, cached, call, digest, install
from .kernel import use_libraries

PATCH = TOP / "tests/vm/qemu"
PLACES = {"pmu.c": "target/i386/tcg/system/pmu.c", "pmu.h": "target/i386/tcg/pmu.h",
          "retire.h": "target/i386/tcg/retire.h",
          "devices.mak": "configs/devices/x86_64-softmmu/taskpmu.mak"}
CONFIGURE = """--python=/usr/bin/python3 --target-list=x86_64-softmmu --without-default-features
    --without-default-devices --with-devices-x86_64=taskpmu --disable-download --disable-debug-info
    --disable-werror --disable-qom-cast-debug --disable-install-blobs --disable-fdt
    --enable-plugins""".split()


def trixie() -> Path:
    def fill(root: Path) -> None:
        archive = Archive(HOST_ARCH, "trixie")
        archive.unpack(archive.closure(["qemu-system-arm", "qemu-system-x86"]), root)
        use_libraries(root / "usr/bin", root)

    return cached("qemu-trixie", fill)


def firmware() -> list[str]:
    return ["-L", str(trixie() / "usr/share/qemu"), "-L", str(trixie() / "usr/share/seabios")]


def stock(arch: Arch, parallel: bool, plugins: bool) -> list[str]:
    """Debian's, for a guest whose CPUs do or do not run at once."""
    name = f"qemu-system-{arch.machine}"
    # Debian 12's QEMU can go on running code that another CPU has patched, which leaves a
    # tracepoint off after it was enabled. Its plugins have an older interface.
    return [str(trixie() / "usr/bin" / name), *firmware()] if parallel or plugins else [name]


def compile_qemu(folder: Path) -> None:
    install("qemu")
    work = folder / "work"
    source, out = work / "source", work / "out"
    out.mkdir(parents=True)
    archive = Archive(HOST_ARCH, "trixie")
    archive.source("qemu", work)
    archive.unpack(["meson"], work / "meson")  # Debian 12's is too old
    call("dpkg-source", "--no-check", "--no-copy", "-x", next(work.glob("*.dsc")), source)
    call("patch", "-p1", "-i", PATCH / "pmu.patch", cwd=source)
    for name, place in PLACES.items():
        shutil.copy(PATCH / name, source / place)
    env = {"PYTHONPATH": f"{work}/meson/usr/lib/python3/dist-packages", "CCACHE_BASEDIR": str(work)}
    compiler = "ccache gcc" if shutil.which("ccache") else "gcc"
    call("../source/configure", f"--cc={compiler}", *CONFIGURE, cwd=out, env=env)
    call("ninja", f"-j{JOBS}", "qemu-system-x86_64", cwd=out, env=env)
    shutil.move(out / "qemu-system-x86_64", folder)
    shutil.rmtree(work)


def with_x86_pmu() -> list[str]:
    """Debian 13's source with our patch."""
    state = digest(CONFIGURE, [(PATCH / name).read_bytes() for name in (*PLACES, "pmu.patch")])
    return [str(cached(f"qemu-pmu-{state}", compile_qemu) / "qemu-system-x86_64"), *firmware()]


def census(totals: Path) -> list[str]:
    """Arguments that load census.c, and show the guest the file of its totals."""
    def fill(folder: Path) -> None:
        call("gcc", "-O2", "-shared", "-fPIC", "-o", folder / "census.so", PATCH / "census.c")

    state = digest([(PATCH / name).read_bytes() for name in ("census.c", "census.h")])
    size = 1 << 16  # a page, on any host
    totals.write_bytes(bytes(size))
    plugin, file = (str(path).replace(",", ",,")
                    for path in (cached(f"census-{state}", fill) / "census.so", totals))
    return ["-plugin", f"file={plugin},totals={file}",
            "-object", f"memory-backend-file,id=census,share=on,size={size},mem-path={file}",
            "-device", "ivshmem-plain,memdev=census,addr=1d"]
