# SPDX-License-Identifier: GPL-2.0-only
"""Boot a guest, pass its output on, and judge how it ended."""

import ctypes
import mmap
import os
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import emulator, x86_pmu
from .channel import Channels
from .guest import Guest
from .host import BUILD, HOST_ARCH, Failure, call

COMPLAINT = re.compile(
    r"WARNING:|BUG:|kernel BUG|Oops|Internal error|Kernel panic|UBSAN:|general protection fault"
    r"|INFO: (task .* blocked|rcu_|trying to register)|detected stalls?|self-detected stall"
    r"|hard LOCKUP|kmemleak: \d+ new suspected"
    r"|unchecked MSR access|NMI received for unknown reason")
BAD_TAINT = 1 << 5 | 1 << 7 | 1 << 9 | 1 << 14  # bad page, oops, warning, soft lockup


def complaint(console: str) -> str | None:
    """The console from the kernel's first complaint on."""
    found = COMPLAINT.search(console)
    if not found:
        return None
    return "\n".join(console[console.rfind("\n", 0, found.start()) + 1:].splitlines()[:100])


def tail(console: str) -> str:
    return "\n".join(console.splitlines()[-30:])


@dataclass
class Outcome:
    status: int | None  # None unless the command ran to its end
    problem: str | None  # what went wrong with the guest itself
    console: str


def tsc_khz(icount: bool) -> int:
    """The rate of an x86 guest's TSC, which it fails to measure by itself on a busy host."""
    if icount or HOST_ARCH.name != "x86":
        return 1_000_000
    # The guest is given the host's TSC: rdtsc; shl $32,%rdx; or %rdx,%rax; ret
    code = mmap.mmap(-1, mmap.PAGESIZE, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    code.write(bytes.fromhex("0f31 48c1e220 4809d0 c3"))
    rdtsc = ctypes.PYFUNCTYPE(ctypes.c_uint64)(ctypes.addressof(ctypes.c_char.from_buffer(code)))

    def sample() -> tuple[int, int]:
        tries = [(time.monotonic_ns(), rdtsc(), time.monotonic_ns()) for _ in range(20)]
        return min(tries, key=lambda reads: reads[2] - reads[0])[:2]

    first = sample()
    time.sleep(0.05)
    last = sample()
    return (last[1] - first[1]) * 1_000_000 // (last[0] - first[0])


def kernel_arguments(arch: str, icount: bool) -> list[str]:
    # The host's load must not look like a stuck CPU to the guest: the host times a run instead.
    common = ["loglevel=5", "panic=-1", "oops=panic", "nokaslr", "cryptomgr.notests",
              "nosoftlockup", "rcupdate.rcu_cpu_stall_timeout=300", "printk.devkmsg=on"]
    if arch == "arm64":
        return [*common, "console=ttyAMA0"]
    return [*common, "console=ttyS0,115200", "tsc=reliable", "no_timer_check", "i8042.nokbd",
            "i8042.noaux", "mitigations=off", f"tsc_early_khz={tsc_khz(icount)}"]


def command_line(guest: Guest, folder: Path, interactive: bool) -> list[str]:
    config = guest.config
    # QEMU would load an uncompressed kernel over the running one when it wakes from S3.
    image = guest.kernel.vmlinuz if config.s3 and config.arch == "x86" else guest.kernel.image
    if config.arch == "arm64":
        argv = ["-M", "virt,gic-version=3", "-cpu", config.cpu or "cortex-a72"]
    else:
        cpu = x86_pmu.cpu_argument(config.pmu) if config.pmu else config.cpu or "qemu64"
        argv = ["-M", "pc", "-cpu", cpu, "-global", f"PIIX4_PM.disable_s3={int(not config.s3)}"]
    append = kernel_arguments(config.arch, config.icount) + ["nmi_watchdog=1"] * bool(config.pmu)
    if config.icount:
        argv += ["-icount", f"shift=0,sleep={'on' if interactive else 'off'}", "-rtc", "clock=vm"]
    # x86 CPUs take turns: in parallel, they have hung in an exception loop on a busy host.
    argv += ["-accel", "tcg,thread=single" if config.pmu else "tcg", "-smp", str(config.smp),
             "-m", str(config.memory), "-nodefaults", "-no-user-config",
             "-display", "none", "-no-reboot",
             "-kernel", str(image), "-initrd", str(folder / "initramfs"),
             "-append", " ".join([*append, *config.append]),
             "-serial", "chardev:console", "-chardev", "stdio,id=console,signal=off" if interactive
             else f"file,id=console,path={str(folder / 'console').replace(',', ',,')}"]
    if config.census:
        argv += emulator.census(folder / "census")
    return [*guest.emulator, *argv, *(word for words in config.qemu for word in shlex.split(words))]


class Boot:
    """One run of a guest. Callbacks may call allow() to move the deadline."""

    def __init__(self, guest: Guest, timeout: int) -> None:
        self.guest = guest
        self.folder = Path()
        self.allow(timeout)

    def allow(self, seconds: int) -> None:
        self.timeout = seconds
        self.deadline = time.monotonic() + seconds

    def console(self) -> str:
        return (self.folder / "console").read_text(errors="replace")

    def run(self, command: str, files: dict[str, Path], stdout: Callable[[bytes], object],
            stderr: Callable[[bytes], object], out: Path | None = None) -> Outcome:
        """Run a shell command; an empty one gives a shell on the terminal."""
        prefix = f"boot-{os.getpid()}-"
        with tempfile.TemporaryDirectory(prefix=prefix, dir=BUILD / "guest") as name:
            self.folder = folder = Path(name)
            self.guest.write_initramfs(folder / "initramfs", command, files)
            (folder / "console").touch()
            channels = Channels(folder / "rings")
            argv = command_line(self.guest, folder, not command) + channels.qemu_arguments()
            status = bytearray()
            with open(folder / "out.tar", "wb") as archive:
                in_time = self._watch(argv, not command, channels, {
                    "stdout": stdout, "stderr": stderr, "status": status.extend,
                    "files": archive.write})
            if out and status and (folder / "out.tar").stat().st_size:
                out.mkdir(parents=True, exist_ok=True)
                call("tar", "-x", "--no-same-owner", "--no-same-permissions", "--touch",
                     "--no-overwrite-dir", "-f", folder / "out.tar", "-C", out)
            return self._judge(status.decode(), in_time)

    def _watch(self, argv: list[str], interactive: bool, channels: Channels,
               sinks: dict[str, Callable[[bytes], object]]) -> bool:
        self.allow(self.timeout)
        with open(self.folder / "qemu", "wb") as log, subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *argv], stderr=log,
                stdin=None if interactive else subprocess.DEVNULL) as qemu:
            try:
                while True:
                    status = qemu.poll()
                    for name, sink in sinks.items():
                        if data := channels.take(name):
                            sink(data)
                    if status is not None:
                        break
                    if time.monotonic() > self.deadline and not interactive:
                        return False
                    time.sleep(0.05)
            finally:
                qemu.kill()
        if status:
            raise Failure(f"QEMU ended with status {status}:\n{(self.folder / 'qemu').read_text()}")
        return True

    def _judge(self, status: str, in_time: bool) -> Outcome:
        console = self.console()
        end = re.fullmatch(r"(\d+) (\d+)\n", status)
        problem = None
        if text := complaint(console):
            problem = f"the kernel reported a problem:\n{text}"
        elif not in_time:
            problem = f"the guest hung, or needs more than {self.timeout} s:\n{tail(console)}"
        elif not end:
            problem = f"the guest stopped early:\n{tail(console)}"
        elif int(end[2]) & BAD_TAINT:
            problem = f"the kernel warned, and is tainted {end[2]}:\n{tail(console)}"
        return Outcome(int(end[1]) if end else None, problem and problem.rstrip(":\n"), console)
