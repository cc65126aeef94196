# SPDX-License-Identifier: GPL-2.0-only
"""Build this tree's programs and modules for a guest."""

import os
import re
import shutil
import time
from pathlib import Path

from . import userland
from .host import BUILD, CACHE, JOBS, TOP, Arch, cached, call, digest, locked, progress
from .kernel import Kernel

PRODUCT = ["Kbuild", "kmod", "arch", "include"]
OTHER_MODULES = ["tests/vm/modules", "user/examples/kernel"]
MODULES_MAX_AGE = 24 * 3600


def directives(path: Path, key: str) -> list[str]:
    """The values of a source file's "KEY: value" comment lines."""
    comment = r"//|/\*| \*" if path.suffix in (".c", ".S") else "#"
    return re.findall(rf"^(?:{comment}) {key}:[ \t]*(.*?)(?: \*/)?$", path.read_text(), re.M)


def programs(arch: Arch, selftests: list[str]) -> Path:
    """Make the "guest" target and the named C selftests, and return the output folder."""
    out = BUILD / "guest" / arch.name
    relative = out.relative_to(TOP)
    sysroot = userland.sysroot(arch)
    with locked(out):
        if not out.exists():
            progress(f"building the programs for {arch.name}")
        call("make", "-s", f"-j{JOBS}", f"O={relative}", f"CROSS_COMPILE={arch.triplet}-",
             f"SYSROOT={sysroot}", "CC=$(CCACHE) $(CROSS_COMPILE)gcc", "guest",
             *(f"{relative}/selftests/{name}" for name in selftests), cwd=TOP)
    return out


def files_under(names: list[str]) -> list[Path]:
    return sorted(path for name in names for path in (TOP / name, *(TOP / name).rglob("*"))
                  if path.is_file())


def prepare_others(arch: Arch, out: Path) -> list[str]:
    """Lay out a module for each C file, or folder of C files, in OTHER_MODULES."""
    modules: dict[str, list[str]] = {}
    for folder in OTHER_MODULES:
        for path in files_under([folder]):
            name = path.relative_to(TOP / folder)
            if path.suffix not in (".c", ".h", ".S"):
                continue
            if not (out / name).is_symlink():
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                (out / name).symlink_to(path)
            if path.suffix != ".h":
                modules.setdefault(Path(name.parts[0]).stem, []).append(str(name))
    kbuild = f"ccflags-y := -I$(src) -I{TOP}/include -I{TOP}/include/uapi -I{TOP}/tests\n"
    names = []
    for module, sources in modules.items():
        sources = [source for source in sources if (out / source).exists()]
        if all(only == arch.name for s in sources for only in directives(out / s, "arch")):
            names.append(module)
            kbuild += f"obj-m += {module}.o\n"
            kbuild += "".join(f"{module}-y += {s[:-2]}.o\n" for s in sources if "/" in s)
    if names:
        (out / "Kbuild").write_text(kbuild)
    return names


def forget_old_modules() -> None:
    for folder in CACHE.glob("modules/*/"):
        if folder.is_dir() and time.time() - folder.stat().st_mtime > MODULES_MAX_AGE:
            shutil.rmtree(folder, ignore_errors=True)
            folder.with_suffix(".lock").unlink(missing_ok=True)


def modules(kernel: Kernel) -> list[Path]:
    """Build taskpmu.ko, the test modules and the example modules."""
    out = BUILD / "guest" / f"linux-{kernel.name}-{kernel.arch.name}"
    product, others = out / "taskpmu", out / "others"
    arguments = [*kernel.make_arguments(), f"-j{JOBS}"]
    if os.environ.get("WERROR"):
        arguments.append("KCFLAGS=-Werror")
    interface = ""  # the symbols that taskpmu.ko exports

    def make(folder: Path, names: list[str], sources: list[str], *argv: str | Path) -> list[Path]:
        # kbuild takes seconds to find that there is nothing to do, so results are kept by content.
        state = digest(names, arguments, interface, kernel.tree,
                       (kernel.tree / "Module.symvers").stat().st_mtime,
                       [(path.relative_to(TOP), path.read_bytes())
                        for path in files_under(sources)])
        files = [*(f"{name}.ko" for name in names), "Module.symvers"]

        def fill(kept: Path) -> None:
            progress(f"building {folder.relative_to(TOP)}")
            forget_old_modules()
            call(*argv, *arguments)
            for name in files:
                shutil.copy(folder / name, kept)

        kept = cached(f"modules/{state}", fill)
        kept.touch()
        return [kept / name for name in files]

    built: list[Path] = []
    with locked(out):
        exports = []
        if (TOP / "Kbuild").exists() and kernel.option("TASKPMU") != "y":
            *built, symbols = make(product, ["taskpmu"], PRODUCT,
                                   TOP / "user/packaging/build-module", kernel.tree, product)
            exports.append(f"KBUILD_EXTRA_SYMBOLS={symbols}")
            interface = symbols.read_text()
        if names := prepare_others(kernel.arch, others):
            built += make(others, names, [*OTHER_MODULES, "include"], TOP / "user/packaging/kbuild",
                          kernel.tree, f"M={others}", *exports, "modules")[:-1]
    return built
