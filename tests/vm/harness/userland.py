# SPDX-License-Identifier: GPL-2.0-only
"""Debian's part of a guest: the sysroot, the base image and the optional extras."""

import re
import shutil
from pathlib import Path

from . import kernel
from .cpio import Writer
from .debian import Archive, host_release
from .host import HOST_ARCH, Arch, Failure, cached, call, digest

# Development packages come without their dependencies: the C library is the compiler's own.
HEADERS = """libmnl-dev libpfm4-dev libcsv-dev libsmartcols-dev libjson-c-dev libncurses-dev
    libdw-dev libelf-dev libbpf-dev libglib2.0-dev zlib1g-dev""".split()
PACKAGES = """busybox linux-perf gzip xz-utils util-linux libc-bin ncurses-base libmnl0 libpfm4
    libcsv3 libsmartcols1 libjson-c5 libncursesw6 libdw1 libbpf1 libglib2.0-0""".split()

# What the base image takes from those, with the libraries that each needs.
PROGRAMS = "busybox perf gzip xz setpriv unshare nsenter taskset chrt prlimit".split()
LIBRARIES = """libmnl.so.0 libpfm.so.4 libcsv.so.3 libsmartcols.so.1 libjson-c.so.5 libncursesw.so.6
    libdw.so.1 libbpf.so.1 libglib-2.0.so.0 libm.so.6 libgcc_s.so.1 libstdc++.so.6""".split()
# x86 alone needs a decoder for its instructions.
OWN_HEADERS: dict[str, list[str]] = {"arm64": [], "x86": ["libzydis-dev", "libzycore-dev"]}
OWN_PACKAGES: dict[str, list[str]] = {"arm64": [], "x86": ["libzydis4.0"]}
OWN_LIBRARIES: dict[str, list[str]] = {"arm64": [], "x86": ["libZydis.so.4.0"]}
DATA = ["usr/lib/terminfo", "usr/lib/locale/C.utf8"]

# Any other name is taken as a Debian package.
EXTRAS = {
    "python": ["python3"],
    "notebook": ["ipython3", "python3-pandas"],
    "ynl": ["python3-yaml", "python3-jsonschema"],
    "german": ["locales"],
    "perf-checks": ["bash"],
}
# Extras that replace the base image's perf, from Debian 13.
PERFS = {"perf-6.12": "linux-perf/trixie", "perf-latest": "linux-perf/trixie-backports"}
UNUSED = ["share/doc", "share/man", "share/info", "share/locale", "share/i18n", "lib/*/gconv",
          "lib/python3/dist-packages/*/tests", "lib/python3/dist-packages/numpy/*/tests",
          "lib/python3/dist-packages/jedi/third_party"]


def newer_runtime() -> list[str]:
    """Guests are Debian 12, but must run what the host's compilers build."""
    return [] if host_release() == "bookworm" else ["libc-bin", "libstdc++6"]


def unpack(arch: Arch, packages: list[str], root: Path) -> None:
    archive = Archive(arch)
    archive.unpack(archive.closure(packages), root)
    if runtime := newer_runtime():
        archive = Archive(arch, host_release())
        archive.unpack(archive.closure(runtime), root)


def sysroot(arch: Arch) -> Path:
    packages, headers = PACKAGES + OWN_PACKAGES[arch.name], HEADERS + OWN_HEADERS[arch.name]

    def fill(root: Path) -> None:
        unpack(arch, packages, root)
        Archive(arch).unpack(headers, root)

    return cached(f"sysroot-{arch.name}-{digest(packages, headers, *newer_runtime())}", fill)


def needs(program: Path) -> list[str]:
    return re.findall(r"NEEDED.*\[(.*)\]", call("readelf", "-d", program))


def base(arch: Arch) -> Path:
    root = sysroot(arch)
    libraries = f"usr/lib/{arch.triplet}"

    def add(image: Writer, name: str) -> None:
        if name not in image.names:
            image.copy(name, root / name)
            for needed in needs(root / name):
                add(image, f"{libraries}/{needed}")

    def fill(out: Path) -> None:
        with open(out / "image.cpio", "wb") as file:
            image = Writer(file)
            for name in ("bin", "sbin", "lib", "lib64"):
                image.folder(f"usr/{name}")
                image.link(name, f"usr/{name}")
            for name in PROGRAMS:
                add(image, f"usr/bin/{name}")
            for name in LIBRARIES + OWN_LIBRARIES[arch.name]:
                add(image, f"{libraries}/{name}")
            for loader in root.glob("usr/lib*/ld-linux-*"):
                image.link(str(loader.relative_to(root)), f"/{libraries}/{loader.name}")
            for name in DATA:
                image.copy(name, root / name)

    return cached(f"base-{arch.name}-{digest(root.name, PROGRAMS, LIBRARIES, DATA)}",
                  fill) / "image.cpio"


def python() -> Path:
    """The guests' version of Python, for the host: no other writes byte code that they use."""
    def fill(root: Path) -> None:
        archive = Archive(HOST_ARCH)
        archive.unpack(archive.closure(["python3"]), root)

    return cached("python", fill) / "usr/bin/python3"


def prometheus() -> Path:
    """A folder with prometheus, promtool and the exporter. Installing them would start daemons."""
    def fill(root: Path) -> None:
        Archive(HOST_ARCH).unpack(["prometheus", "prometheus-node-exporter"], root)

    return cached("prometheus", fill) / "usr/bin"


def newer_perf(arch: Arch, name: str) -> Path:
    """A folder that can be moved, with one of PERFS and the libraries that it needs."""
    def fill(out: Path) -> None:
        archive, root = Archive(arch, "trixie"), out / "root"
        libraries = [package for package in archive.closure([PERFS[name]])
                     if re.match("z?lib(?!python.*-)", package)]
        archive.unpack([PERFS[name], *libraries], root)

        def add(path: Path, copy: Path) -> None:
            if not copy.exists():
                shutil.copy(path, copy)
                for needed in needs(path):
                    add(root / "usr/lib" / arch.triplet / needed, out / needed)

        add(root / "usr/bin/perf", out / "perf.elf")
        shutil.rmtree(root)
        loader = next(out.glob("ld-linux-*")).name
        (out / "perf").write_text(
            '#!/bin/sh\nhere=$(dirname "$(readlink -f "$0")")\n'
            f'exec "$here/{loader}" --library-path "$here" --argv0 perf "$here/perf.elf" "$@"\n')
        (out / "perf").chmod(0o755)

    return cached(f"{name}-{arch.name}", fill)


def configure(root: Path, name: str) -> None:
    """Do the little that is needed of the packages' installation scripts."""
    if name == "german":
        (root / "usr/lib/locale").mkdir(exist_ok=True)
        call("localedef", "-i", "de_DE", "-f", "UTF-8", root / "usr/lib/locale/de_DE.utf8",
             env={"I18NPATH": f"{root}/usr/share/i18n"})
    if name == "ynl":
        shutil.copytree(kernel.tools(), root / "usr/share/linux",
                        ignore=shutil.ignore_patterns("perf", "scripts", "testing"))
    if name == "perf-checks":
        shutil.copytree(kernel.perf_checks(), root / "usr/share/perf-checks")
    for library in [*root.glob("usr/lib/*/blas/*.so.3"), *root.glob("usr/lib/*/lapack/*.so.3")]:
        (library.parents[1] / library.name).symlink_to(f"{library.parent.name}/{library.name}")
    for pattern in UNUSED:
        for folder in list(root.glob(f"usr/{pattern}")):
            shutil.rmtree(folder)
    if sources := list(root.glob("usr/lib/python3*")):
        call(python(), "-I", "-m", "compileall", "-qq", "--invalidation-mode=unchecked-hash",
             "-x", "sitecustomize", "-s", root, "-p", "/", *sources)


def extra(arch: Arch, name: str) -> Path:
    if not re.fullmatch("[a-z0-9][a-z0-9+.-]+", name):
        raise Failure(f"--extra takes {', '.join(EXTRAS)} or a Debian package, not '{name}'")
    packages = EXTRAS.get(name, [name])

    def fill(out: Path) -> None:
        if name in PERFS:
            shutil.copytree(newer_perf(arch, name), out / "root/usr/lib/perf")
            (out / "root/usr/bin").mkdir()
            (out / "root/usr/bin/perf").symlink_to("/usr/lib/perf/perf")
        else:
            unpack(arch, packages, out / "root")
            configure(out / "root", name)
        with open(out / "image.cpio", "wb") as file:
            Writer(file).copy("usr", out / "root/usr")
        shutil.rmtree(out / "root")

    return cached(f"extra-{name}-{arch.name}-{digest(packages, UNUSED, *newer_runtime())}",
                  fill) / "image.cpio"
