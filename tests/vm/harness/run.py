# SPDX-License-Identifier: GPL-2.0-only
"""Run a shell command as root in a QEMU guest that has taskpmu loaded.

Only the command's output is printed, and its status is returned. A kernel
warning, oops or hang gives status 125. With no command, you get a shell.

examples:
  tests/vm/run -- 'taskpmu stat -- gzip -c /usr/bin/perf > /dev/null'
  tests/vm/run --with ./prog --out results -- 'taskpmu stat -f csv -o /out/a.csv -- ./prog'
  tests/vm/run --arch x86 --smp 2 --pmu alderlake -- 'taskpmu doctor'
"""

import argparse
import shlex
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from . import guest, host, qemu


def writer(stream: BinaryIO) -> Callable[[bytes], None]:
    def write(data: bytes) -> None:
        stream.write(data)
        stream.flush()

    return write


def working_files(paths: list[Path]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise host.Failure(f"--with {path}: no such file or folder")
        name = path.resolve().name if path.name in ("", "..") else path.name
        if files.setdefault(f"data/{name}", path) != path:
            raise host.Failure(f"--with: two files are named '{name}'; pass their folders instead")
    return files


def explain_foreign_programs(paths: list[Path], arch: host.Arch) -> None:
    """The guest's shell would only report a syntax error in such a file."""
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            head = file.read(20)
        if head.startswith(b"\x7fELF") and head[18:] != arch.elf_machine.to_bytes(2, "little"):
            print(f"run: {path} is not a program for {arch.name}; build it with "
                  f"{arch.triplet}-gcc, or choose another --arch", file=sys.stderr)


def run() -> int:
    parser = argparse.ArgumentParser(prog="tests/vm/run", description=__doc__, allow_abbrev=False,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    guest.add_options(parser)
    add = parser.add_argument
    add("--with", dest="files", action="append", default=[], type=Path, metavar="FILE",
        help="copy a file or folder into the working folder")
    add("--out", type=Path, metavar="DIR", help="copy the guest's /out into DIR at the end")
    add("--console", type=Path, metavar="FILE", help="save the kernel's console")
    add("--timeout", type=guest.positive, default=900, metavar="SECONDS", help="default: 900")
    add("command", nargs="*", metavar="-- COMMAND")
    options = parser.parse_args()
    words = options.command
    command = words[0] if len(words) == 1 else shlex.join(words)
    if not command and not sys.stdin.isatty():
        parser.error("give a command, or run this from a terminal to get a shell")
    files = working_files(options.files)

    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    boot = qemu.Boot(guest.Guest(guest.configure(options)), options.timeout)
    outcome = boot.run(command, files, writer(sys.stdout.buffer), writer(sys.stderr.buffer),
                       options.out)
    if options.console:
        options.console.write_text(outcome.console)
    if outcome.problem or outcome.status is None:
        raise host.Failure(outcome.problem)
    if outcome.status in (2, 126, 127):
        explain_foreign_programs(options.files, host.ARCHES[options.arch])
    return outcome.status


if __name__ == "__main__":
    host.main(run)
