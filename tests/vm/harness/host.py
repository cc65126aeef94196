# SPDX-License-Identifier: GPL-2.0-only
"""The host: its folders, its commands and the download cache."""

import contextlib
import fcntl
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
BUILD = TOP / "build"
CACHE = Path(os.environ.get("TASKPMU_CACHE") or BUILD / "cache").resolve()
JOBS = len(os.sched_getaffinity(0))


class Failure(Exception):
    """The harness cannot go on. The message is for the user."""


@dataclass(frozen=True)
class Arch:
    name: str  # as kbuild and --arch spell it
    debian: str
    machine: str
    elf_machine: int

    @property
    def triplet(self) -> str:
        return f"{self.machine}-linux-gnu"


ARCHES = {"arm64": Arch("arm64", "arm64", "aarch64", 183),
          "x86": Arch("x86", "amd64", "x86_64", 62)}
HOST_ARCH = ARCHES["arm64" if platform.machine() == "aarch64" else "x86"]


def progress(text: str) -> None:
    """Tell a person about a slow step, and keep it out of captured output."""
    if sys.stderr.isatty() or os.environ.get("TASKPMU_VERBOSE"):
        print(f"[{text}]", file=sys.stderr, flush=True)


def call(*argv: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    """Return a command's output, which is shown only if the command fails."""
    words = [str(word) for word in argv]
    outer_make = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "MAKEOVERRIDES", "O", "ARCH", "CROSS_COMPILE")
    full = {key: value for key, value in os.environ.items() if key not in outer_make}
    full |= {"LC_ALL": "C", "PATH": full["PATH"] + ":/usr/sbin:/sbin"} | (env or {})
    done = subprocess.run(words, cwd=cwd, env=full, stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, errors="replace", check=False)
    if done.returncode:
        raise Failure(f"this failed: {shlex.join(words)}\n{done.stdout}{done.stderr}".rstrip())
    return done.stdout


def install(*groups: str) -> None:
    """Install groups of tests/vm/host-packages."""
    if subprocess.run([TOP / "tests/vm/setup", *groups], check=False).returncode:
        raise Failure("the host's packages could not be installed")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Exclude other threads and processes from a file or folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w", encoding="ascii") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, fill: Callable[[Path], None], version: str = "") -> Path:
    """Return the cache's folder of that name, calling fill() if it is not complete.

    fill() gets an empty folder, unless there is a version: then it updates what is there.
    """
    folder = CACHE / name
    done = folder / ".done"

    def complete() -> bool:
        # Entries hold absolute paths, so one that was moved is made again.
        return done.exists() and done.read_text() == f"{folder}{version}"

    if not complete():
        with locked(folder):
            if not complete():
                progress(f"preparing {folder}")
                done.unlink(missing_ok=True)
                if not version:
                    shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir(exist_ok=True)
                fill(folder)
                done.write_text(f"{folder}{version}")
    return folder


def main(function: Callable[[], int]) -> None:
    """Run a tool. As with env(1), status 125 means that the tool itself failed."""
    try:
        sys.exit(function())
    except (Failure, OSError) as error:
        print(f"{Path(sys.argv[0]).stem}: {error}", file=sys.stderr)
        sys.exit(125)
    except KeyboardInterrupt:
        sys.exit(130)
