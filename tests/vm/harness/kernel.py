# SPDX-License-Identifier: GPL-2.0-only
"""Kernels for the guests: Debian's, the debug build, or a user's own tree."""

import gzip
import lzma
import re
import shlex
import shutil
import struct
from dataclasses import dataclass
from pathlib import Path

from .debian import Archive, host_release
from .host import (ARCHES, BUILD, HOST_ARCH, JOBS, TOP, Arch, Failure, cached, call, digest,
                   install, locked, progress)

# Debian's meta-packages, which follow each series' current version.
DEBIAN = {
    "6.1": ("bookworm", "linux-{kind}-{arch}"),
    "6.12": ("bookworm", "linux-{kind}-6.12-{arch}"),
    "rt": ("bookworm", "linux-{kind}-rt-{arch}"),
    "latest": ("trixie", "linux-{kind}-{arch}/trixie-backports"),
}
NAMES = [*DEBIAN, "debug"]
PARTS = r"linux-(image|binary|modules|base|headers|kbuild)-\d"
SOURCE = "linux-source-6.12"
PMU_EVENTS = "tools/perf/pmu-events/arch"
PERF_CHECKS = "tools/perf/tests/shell"
TOOLS = ["scripts/checkpatch.pl", "scripts/spelling.txt", "scripts/const_structs.checkpatch",
         "tools/testing/selftests/kselftest.h", "tools/testing/selftests/kselftest_harness.h",
         "tools/net/ynl", "Documentation/netlink", PMU_EVENTS, PERF_CHECKS]


@dataclass(frozen=True)
class Kernel:
    name: str
    arch: Arch
    vmlinuz: Path
    image: Path  # the same, uncompressed if that can be had
    tree: Path  # what KERNELDIR would be
    modules: Path  # the folder that the paths in modules.order start from
    toolchain: Path | None = None

    @property
    def release(self) -> str:
        header = (self.tree / "include/generated/utsrelease.h").read_text()
        return header.split('"')[1]

    def option(self, name: str) -> str:
        found = re.search(f"^CONFIG_{name}=(.*)", (self.tree / ".config").read_text(), re.M)
        return found[1] if found else "n"

    def make_arguments(self) -> list[str]:
        return [*cross_arguments(self.arch, self.toolchain), "CONFIG_DEBUG_INFO_BTF_MODULES="]

    def drivers(self, names: list[str]) -> dict[str, bytes]:
        """The named modules that are not built in, each after those that it needs."""
        order = self.modules / "modules.order"
        paths = {Path(line).stem.replace("-", "_"): self.modules / Path(line).with_suffix(".ko")
                 for line in (order.read_text().split() if order.exists() else [])}
        found: dict[str, bytes] = {}

        def add(name: str) -> None:
            if name in found or name not in paths:
                return
            path = paths[name]
            data = (path.read_bytes() if path.exists()
                    else lzma.decompress(Path(f"{path}.xz").read_bytes()))
            for other in depends(data):
                add(other)
            found[name] = data

        for name in names:
            add(name)
        return found


def modinfo(module: bytes, key: str) -> list[str]:
    return [value.decode() for value in re.findall(rb"(?<=\0)%b=([!-~]+)" % key.encode(), module)]


def depends(module: bytes) -> list[str]:
    return [name.replace("-", "_") for names in modinfo(module, "depends")
            for name in names.split(",")]


def cross_arguments(arch: Arch, toolchain: Path | None = None) -> list[str]:
    prefix = f"{toolchain}/usr/bin/{arch.triplet}-" if toolchain else f"{arch.triplet}-"
    return [f"ARCH={arch.name}", f"CROSS_COMPILE={prefix}"]


def unpack_image(vmlinuz: Path, out: Path) -> None:
    """Decompress on the host, since a guest takes seconds over it."""
    data = vmlinuz.read_bytes()
    if data[0x202:0x206] == b"HdrS":  # bzImage; QEMU boots its payload by the PVH entry
        offset, size = struct.unpack_from("<II", data, 0x248)
        data = data[(data[0x1f1] + 1) * 512 + offset:][:size - 4]
    elif data[4:8] == b"zimg":  # EFI zboot
        offset, size = struct.unpack_from("<II", data, 8)
        data = data[offset:][:size]
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        out.with_suffix(".zst").write_bytes(data)
        call("zstd", "-dq", "--rm", out.with_suffix(".zst"))
    elif data.startswith(b"\xfd7zXZ"):
        out.write_bytes(lzma.decompress(data))
    else:
        out.write_bytes(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)


def use_libraries(folder: Path, root: Path) -> None:
    """Make the programs under folder run with root's C library, not the host's."""
    libraries = root / "usr/lib" / HOST_ARCH.triplet
    loader = next(libraries.glob("ld-linux-*"))
    run = shlex.join([str(loader), "--library-path", str(libraries)])
    for path in [p for p in folder.rglob("*") if p.is_file() and not p.is_symlink()]:
        with path.open("rb") as file:
            head = file.read(4096)
        if head.startswith(b"\x7fELF") and b"/ld-linux-" in head:
            program = shlex.quote(str(path.rename(f"{path}.elf")))
            path.write_text(f'#!/bin/sh\nexec {run} --argv0 "$0" {program} "$@"\n')
            path.chmod(0o755)


def foreign_toolchain(arch: Arch, release: str) -> Path:
    """The compiler that built another release's kernel, and the libraries of its kbuild."""
    def fill(root: Path) -> None:
        archive = Archive(HOST_ARCH, release)
        compiler = "gcc-" + arch.triplet.replace("_", "-")
        archive.unpack(archive.closure([compiler, "libdw1", "libssl3", "libxxhash0"]), root)
        for folder in ("bin", "libexec", "lib/gcc", "lib/gcc-cross"):
            use_libraries(root / "usr" / folder, root)

    return cached(f"toolchain-{release}-{arch.name}", fill)


def debian_kernel(name: str, arch: Arch) -> Kernel:
    release, meta = DEBIAN[name]
    toolchain = None if release == host_release() else foreign_toolchain(arch, release)

    def vmlinuz(root: Path) -> Path:
        return next(path for pattern in ("boot/vmlinuz-*", "usr/lib/modules/*/vmlinuz*")
                    for path in root.glob(pattern))

    def fill(root: Path) -> None:
        archive = Archive(arch, release)
        packages = [p for kind in ("image", "headers")
                    for p in archive.depends(meta.format(kind=kind, arch=arch.debian), PARTS)]
        packages += {p for top in packages for p in archive.depends(top, PARTS)
                     if not p.startswith("linux-image")}
        kbuild = [p for p in packages if p.startswith("linux-kbuild")]
        archive.unpack([p for p in packages if p not in kbuild], root)
        Archive(HOST_ARCH, release).unpack(kbuild, root)
        if toolchain:
            use_libraries(next(root.glob("usr/lib/linux-kbuild-*")), toolchain)
        makefile = next(root.glob(f"usr/src/linux-headers-*{arch.debian}/Makefile"))
        makefile.write_text(makefile.read_text().replace("/usr/src/", f"{root}/usr/src/"))
        # Debian would choose the compiler by its name on PATH.
        variables = makefile.with_name(".kernelvariables")
        variables.write_text(variables.read_text().replace("override CROSS_", "CROSS_"))
        unpack_image(vmlinuz(root), root / "image")

    root = cached(f"linux-{name}-{arch.name}", fill)
    return Kernel(name, arch, vmlinuz(root), root / "image",
                  next(root.glob(f"usr/src/linux-headers-*{arch.debian}")),
                  next(root.glob("usr/lib/modules/*")), toolchain)


def unpack_source(out: Path, members: list[str], package: str = SOURCE,
                  release: str = "bookworm") -> None:
    Archive(HOST_ARCH, release).unpack([package], out / "deb")
    call("tar", "-x", "--use-compress-program=xz -T0", "--strip-components=1", "--no-same-owner",
         "-f", out / f"deb/usr/src/{package}.tar.xz", "-C", out,
         *(f"{package}/{member}" for member in members))
    shutil.rmtree(out / "deb")


def tools() -> Path:
    """The kselftest harness, checkpatch, the YNL client and perf's checks of its output."""
    return cached("kernel-tools", lambda out: unpack_source(out, TOOLS))


def latest_tables() -> Path:
    """perf's events and metrics, from the source of the kernel "latest"."""
    def fill(out: Path) -> None:
        package, = Archive(HOST_ARCH, "trixie").depends("linux-source/trixie-backports", "linux-")
        unpack_source(out, [PMU_EVENTS], package, "trixie")

    return cached("pmu-events-latest", fill) / PMU_EVENTS


def perf_checks() -> Path:
    """A cache that was filled for a shorter list of tools gets these on first use."""
    folder = tools() / PERF_CHECKS
    with locked(tools()):
        if not folder.exists():
            unpack_source(tools(), [PERF_CHECKS])
    return folder


def source() -> Path:
    return cached(SOURCE, lambda out: unpack_source(out, []))


def options(arch: Arch, *configs: str) -> list[str]:
    return [line for name in configs for line in re.findall(
        rf"^(CONFIG_\S+)(?: # {arch.name})?$", (TOP / f"tests/vm/{name}.config").read_text(), re.M)]


def compile_kernel(arch: Arch, tree: Path, out: Path, lines: list[str]) -> None:
    install("kernel")
    (out / "wanted").write_text("\n".join(lines) + "\n")
    make = ["make", "-s", "-C", str(tree), f"O={out}", *cross_arguments(arch)]
    call(*make, f"KCONFIG_ALLCONFIG={out}/wanted", "allnoconfig")
    got = (out / ".config").read_text().split("\n")
    if lost := [line for line in lines if line not in got and not line.endswith("=n")]:
        raise Failure(f"the configuration in {out} lost {' '.join(lost)}")
    call(*make, f"-j{JOBS}", "Image" if arch.name == "arm64" else "bzImage", "modules")


def debug_kernel(arch: Arch) -> Kernel:
    lines = options(arch, "small", "debug")
    return own_kernel(cached(f"linux-debug-{arch.name}",
                             lambda out: compile_kernel(arch, source(), out, lines),
                             digest(sorted(lines))), "debug")


def built_in_kernel(arch: Arch) -> Path:
    """A small kernel that has this tree's module in its source, and linked in."""
    folder = BUILD / f"built-in-{arch.name}"
    tree, out = folder / "source", folder / "out"
    with locked(folder):
        if not tree.exists():
            progress(f"preparing {folder}")
            out.mkdir(parents=True, exist_ok=True)
            call("cp", "-Rsf", "-T", source(), folder / "links")
            (folder / "links").rename(tree)
        call(TOP / "user/packaging/add-to-kernel", tree)
        compile_kernel(arch, tree, out, [*options(arch, "small"), "CONFIG_TASKPMU=y"])
    return out


def own_kernel(tree: Path, name: str) -> Kernel:
    if not (tree / ".config").exists():
        raise Failure(f"'{tree}' is neither a built kernel tree nor one of {', '.join(NAMES)}")
    arm64 = "\nCONFIG_ARM64=y" in (tree / ".config").read_text()
    image = tree / ("arch/arm64/boot/Image" if arm64 else "arch/x86/boot/bzImage")
    kernel = Kernel(name, ARCHES["arm64" if arm64 else "x86"], image, image, tree, tree)
    if not image.exists() or not (tree / "Module.symvers").exists():
        raise Failure(f"{tree} is not built: run 'make {image.name} modules' there")
    console = "SERIAL_AMBA_PL011_CONSOLE" if arm64 else "SERIAL_8250_CONSOLE"
    needed = ["MODULES", "BLK_DEV_INITRD", "DEVTMPFS", "BINFMT_ELF", "BINFMT_SCRIPT", "PROC_FS",
              "SYSFS", "TMPFS", "PCI", console]
    if arm64:
        needed.append("PCI_HOST_GENERIC")
    if missing := [f"CONFIG_{option}" for option in needed if kernel.option(option) == "n"]:
        raise Failure(f"{tree} cannot run as a guest without {', '.join(missing)}")
    return kernel


def find(name: str, arch: Arch) -> Kernel:
    if name in DEBIAN:
        return debian_kernel(name, arch)
    if name == "debug":
        return debug_kernel(arch)
    tree = Path(name).resolve()
    kernel = own_kernel(tree, f"own-{digest(str(tree))}")
    if kernel.arch != arch:
        raise Failure(f"{name} holds a kernel for {kernel.arch.name}: "
                      f"add --arch {kernel.arch.name}")
    return kernel
