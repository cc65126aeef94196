# SPDX-License-Identifier: GPL-2.0-only
"""A guest's options, and its initramfs."""

import argparse
import re
import shlex
import shutil
from dataclasses import dataclass, fields
from pathlib import Path

from . import build, emulator, kernel, userland, x86_pmu
from .cpio import Writer
from .host import ARCHES, TOP, Failure

SOURCES = ["README.md", "docs", "include", "user", "tests/bench", "tests/release"]


@dataclass(frozen=True)
class Config:
    arch: str
    kernel: str
    smp: int
    icount: bool
    s3: bool
    cpu: str | None
    memory: int
    pmu: str | None
    pmu_model: str | None
    census: bool
    append: tuple[str, ...]
    qemu: tuple[str, ...]
    extra: tuple[str, ...]
    driver: tuple[str, ...]

    def __str__(self) -> str:
        words = [self.arch, self.kernel, f"smp={self.smp}"]
        if self.icount != exact_by_default(self):
            words.append("icount" if self.icount else "no-icount")
        if self.pmu_model is not None:
            words += ["model", self.pmu_model]
        return " ".join(filter(None, [*words, self.pmu, self.cpu, "s3" * self.s3, *self.append,
                                      *(f"+{name}" for name in self.extra)]))


def exact_by_default(guest: Config | argparse.Namespace) -> bool:
    has_pmu = guest.arch == "arm64" or guest.pmu is not None or guest.pmu_model is not None
    return bool(has_pmu and guest.smp == 1)


def positive(text: str) -> int:
    if not re.fullmatch("[1-9][0-9]*", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the guest").add_argument
    add("--arch", choices=ARCHES, default="arm64", help="default: arm64")
    add("--kernel", default="6.1", metavar="NAME|DIR",
        help=f"{', '.join(kernel.NAMES)} or a built kernel tree; default: 6.1")
    add("--smp", type=positive, default=1, metavar="N", help="CPUs; default: 1")
    add("--icount", action=argparse.BooleanOptionalAction,
        help="count instructions exactly; on by default with a PMU and one CPU")
    add("--s3", action="store_true", help="x86: allow suspend to RAM, for a slower boot")
    add("--cpu", metavar="MODEL", help="QEMU's -cpu, such as cortex-a72,pmu=off")
    add("--memory", type=positive, default=2048, metavar="MIB", help="default: 2048")
    add("--pmu", metavar="NAME[,OPTION]...",
        help=f"x86: emulate the PMU of {', '.join(x86_pmu.CPUS)}; options: {x86_pmu.OPTIONS}")
    add("--pmu-model", nargs="?", const="", metavar="PARAMS",
        help="x86: load a driver that misbehaves, with these module parameters")
    add("--census", action="store_true",
        help="count executed counter reads, barriers and the like, for the benchmark")
    add("--append", action="append", default=[], metavar="ARGS", help="add kernel arguments")
    add("--qemu", action="append", default=[], metavar="ARGS",
        help="add QEMU arguments, as in --qemu='-device edu'")
    add("--extra", action="append", default=[], metavar="NAME",
        help=f"add {', '.join([*userland.EXTRAS, *userland.PERFS])} or a Debian package")
    add("--driver", action="append", default=[], metavar="NAME",
        help="load one of the kernel's own modules")


def configure(options: argparse.Namespace) -> Config:
    values = {field.name: getattr(options, field.name) for field in fields(Config)}
    if options.icount is None:
        values["icount"] = exact_by_default(options)
    if options.arch != "x86" and (options.pmu, options.pmu_model) != (None, None):
        raise Failure("--pmu and --pmu-model give an x86 PMU: add --arch x86")
    if options.pmu is not None:
        if options.pmu_model is not None or options.cpu:
            raise Failure("--pmu chooses the CPU and its driver: leave out --pmu-model and --cpu")
        x86_pmu.cpu_argument(options.pmu)
    for key in ("append", "qemu", "extra", "driver"):
        values[key] = tuple(values[key])
    return Config(**values)


def add_modules(image: Writer, folder: str, modules: dict[str, bytes]) -> None:
    """Install modules with the indexes that modprobe reads."""
    depends = aliases = ""
    for name, data in modules.items():
        image.file(f"{folder}/{name}.ko", data)
        needs = "".join(f" {other}.ko" for other in kernel.depends(data) if other in modules)
        depends += f"{name}.ko:{needs}\n"
        aliases += "".join(f"alias {alias} {name}\n" for alias in kernel.modinfo(data, "alias"))
    image.file(f"{folder}/modules.dep", depends)
    image.file(f"{folder}/modules.alias", aliases)
    image.link("modules", folder)


class Guest:
    """Making one builds whatever is stale."""

    def __init__(self, config: Config, selftests: list[str] | None = None) -> None:
        arch = ARCHES[config.arch]
        self.config = config
        self.kernel = kernel.find(config.kernel, arch)
        self.emulator = emulator.with_x86_pmu() if config.pmu else emulator.stock(
            arch, parallel=config.smp > 1 and not config.icount, plugins=config.census)
        self.layers = [userland.base(arch), *(userland.extra(arch, e) for e in config.extra)]
        self.programs = build.programs(arch, selftests or [])
        self.modules = build.modules(self.kernel)

    def write_initramfs(self, path: Path, command: str, files: dict[str, Path]) -> None:
        with open(path, "wb") as out:
            for layer in self.layers:
                with open(layer, "rb") as part:
                    shutil.copyfileobj(part, out)
            image = Writer(out)
            self._add_system(image)
            self._add_project(image)
            image.file("etc/command", command)
            for name, source in files.items():
                image.copy(name, source)

    def _add_system(self, image: Writer) -> None:
        image.copy("init", TOP / "tests/vm/guest/init")
        image.copy("usr/sbin/load-taskpmu", TOP / "tests/vm/guest/load-taskpmu")
        for name in ("proc", "sys", "dev", "run", "root", "mnt", "home/user", "home/other"):
            image.folder(name)
        for name in ("tmp", "var/tmp", "data", "out"):
            image.folder(name, 0o1777)
        users = {"root": 0, "user": 1000, "other": 1001, "nobody": 65534}
        image.file("etc/passwd", "".join(
            f"{name}:x:{uid}:{uid}::{'/home' if uid else ''}/{name}:/bin/sh\n"
            for name, uid in users.items()))
        image.file("etc/group", "".join(f"{name}:x:{uid}:\n" for name, uid in users.items()))
        image.file("etc/hosts", "127.0.0.1 localhost guest\n")
        drivers = self.kernel.drivers(list(self.config.driver))
        add_modules(image, f"usr/lib/modules/{self.kernel.release}",
                    drivers | {path.stem: path.read_bytes() for path in self.modules})
        settings = {"drivers": " ".join(drivers), "pmu_model": self.config.pmu_model,
                    "our_modules": " ".join(path.stem for path in self.modules),
                    "GUEST_ARCH": self.config.arch, "GUEST_KERNEL": self.kernel.name,
                    "GUEST_SMP": str(self.config.smp),
                    "GUEST_ICOUNT": str(int(self.config.icount)),
                    "GUEST_PMU": (self.config.pmu or "").partition(",")[0],
                    "GUEST_PMU_MODEL": str(int(self.config.pmu_model is not None))}
        image.file("etc/guest", "".join(
            f"{'export ' if key.isupper() else ''}{key}={shlex.quote(value)}\n"
            for key, value in settings.items() if value is not None))

    def _add_project(self, image: Writer) -> None:
        for path in [*self.programs.glob("taskpmu"), *self.programs.glob("bin/*")]:
            image.copy(f"usr/bin/{path.name}", path)
        image.copy("usr/lib/libtaskpmu.so.0", self.programs / "libtaskpmu.so")
        for name in SOURCES:
            if (TOP / name).exists():
                image.copy(f"src/{name}", TOP / name)
        image.copy("tests", TOP / "tests/selftests")
