# SPDX-License-Identifier: GPL-2.0-only
"""Test the last commit on whole Debian systems, made by debootstrap.

  install  DKMS, the packages and "make install" in an x86-64 guest with systemd,
           and the arm64 packages in an arm64 guest
  fresh    the README's commands, where there is only git and make
"""

import argparse
import itertools
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import build, host, qemu, tap
from .debian import RELEASES, mirror
from .host import TOP, Failure, call
from .root import Root
from .suite import Report

SYSTEM = """systemd-sysv udev kmod tiny-initramfs git make g++ pkgconf man-db bash-completion
    python3-pip python3-setuptools python3-wheel""".split()
KERNEL = ["linux-image-cloud-amd64", "linux-headers-cloud-amd64"]
CLONE = "git clone -q file:///srv/origin.git"
BOOT_TIMEOUT = 3600
PARTS = ["dkms", "packages", "arm64"]
# A user follows the README. Root starts with the demo, which must then set itself up.
GOALS = {"user": ["deps install", "demo", "test"], "root": ["demo", "deps install", "test"]}


def step(report: Report, root: Root, name: str, script: str) -> bool:
    host.progress(name)
    started = time.monotonic()
    status, output = root.run(script)
    notes = "".join(f"# {line}\n" for line in output.splitlines())
    result = tap.judge(name, f"{notes}1..1\n{'not ' if status else ''}ok 1 status {status}\n", 0)
    result.seconds = time.monotonic() - started
    report.add(result)
    return not status


def boot(report: Report, root: Root, disk: Path, series: str, name: str) -> None:
    """Run a function of install/checks under systemd. The disk keeps none of its changes."""
    host.progress(f"booting Linux {series} for {name}")
    started = time.monotonic()
    console, output = disk.with_name("console"), disk.with_name("output")
    append = [*qemu.kernel_arguments("x86", icount=True), "root=/dev/nvme0n1", "rootwait", "rw",
              "systemd.show_status=0", "systemd.unit=checks.service", f"checks={name}"]
    call("timeout", str(BOOT_TIMEOUT), "qemu-system-x86_64", "-accel", "tcg", "-m", "2048",
         "-icount", "shift=0,sleep=on",  # the PMU model counts by it
         "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
         "-kernel", next(root.path.glob(f"boot/vmlinuz-{series}.*")), "-append", " ".join(append),
         "-drive", f"file={disk},format=raw,if=none,id=root,snapshot=on",
         "-device", "nvme,drive=root,serial=root",
         "-serial", f"file:{console}", "-serial", f"file:{output}")
    log = console.read_text(errors="replace")
    result = tap.judge(f"{name} [Linux {series}]",
                       output.read_text(errors="replace") or qemu.tail(log), 0, qemu.complaint(log))
    result.seconds = time.monotonic() - started
    report.add(result)


def install(report: Report, folder: Path, parts: list[str]) -> None:
    if host.HOST_ARCH.name != "x86":
        raise Failure("this test needs an x86-64 host")
    root = Root(folder / "root")
    host.progress("installing a kernel, systemd and compilers")
    root.write("etc/apt/sources.list.d/security.list",
               f"deb {mirror('bookworm-security')} bookworm-security main\n")
    root.install(*SYSTEM, *KERNEL)
    shutil.copytree(TOP / "tests/vm/install", root.path / "srv/checks")
    shutil.copy(TOP / "tests/vm/install/checks.service", root.path / "etc/systemd/system")
    build.prepare_others(host.HOST_ARCH, folder / "modules")
    shutil.copytree(folder / "modules", root.path / "srv/modules")
    root.call(f"{CLONE} /srv/source")
    disk = folder / "disk"

    def prepare(*names: str) -> bool:
        """Compiling is slow under emulation, so it is done outside the boots."""
        return all(step(report, root, name, f"/srv/checks/prepare {name}") for name in names)

    def make_disk() -> None:
        disk.unlink(missing_ok=True)
        call("mkfs.ext4", "-q", "-d", root.path, disk, "8G")

    if {"dkms", "packages"} & set(parts) and not prepare("build_clone"):
        return
    if "dkms" in parts and prepare("install_dkms"):
        make_disk()
        boot(report, root, disk, "6.1", "source_with_dkms")
        root.call("make -C /srv/source uninstall")
    if "packages" in parts and prepare("build_packages", "lintian_is_silent", "install_packages",
                                       "upgrade_kernel"):
        make_disk()
        boot(report, root, disk, "6.1", "packages_then_source")
        boot(report, root, disk, "6.12", "after_upgrade")
    if "arm64" in parts:
        prepare("build_arm64_packages", "use_arm64_packages")


def fresh(report: Report, path: Path, version: str, user: str, goals: list[str]) -> None:
    root = Root(path, RELEASES[version])
    root.install("git", "make", *(["sudo"] if user == "user" else []))
    if user == "user":
        root.call("useradd -m user; echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/user")
    root.call(f"su - {user} -c '{CLONE} source'")
    for goal in goals:
        name = script = f"make {goal}"
        if "install" in goal.split():
            name = f"sudo {name}" if user == "user" else name
            script = f"{name} && taskpmu --version && ! find . ! -user {user} | grep ."
        step(report, root, f"{name} [Debian {version}, {user}]",
             f"su - {user} -c {shlex.quote(f'cd source && {script}')}")


def system() -> int:
    parser = argparse.ArgumentParser(prog="tests/vm/system", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("test", choices=["install", "fresh"])
    add("--only", dest="parts", action="append", choices=PARTS, help="install: only this part")
    add("--debian", dest="versions", action="append", choices=RELEASES,
        help="fresh: only this release")
    add("--as", dest="users", action="append", choices=["root", "user"],
        help="fresh: only as root, or as a user with sudo")
    add("--make", dest="goals", action="append", metavar="GOALS",
        help="fresh: make these in place of 'deps install', demo and test")
    add("--keep", action="store_true", help="leave the system in /var/tmp")
    add("-v", "--verbose", action="store_true", help="show the output of steps that pass")
    options = parser.parse_args()
    if os.geteuid():
        return subprocess.call(["sudo", "env", "PYTHONDONTWRITEBYTECODE=1",
                                TOP / "tests/vm/system", *sys.argv[1:]])

    report = Report(options.verbose)
    folder = Path(tempfile.mkdtemp(prefix="taskpmu-", dir="/var/tmp"))
    try:
        if options.test == "install":
            install(report, folder, options.parts or PARTS)
        else:
            for version, user in itertools.product(options.versions or RELEASES,
                                                   options.users or GOALS):
                path = folder / f"{version}-{user}"
                fresh(report, path, version, user, options.goals or GOALS[user])
                if not options.keep:
                    shutil.rmtree(path)
    finally:
        if options.keep:
            print(f"The system is in {folder}.")
        else:
            shutil.rmtree(folder)
    return report.close()


if __name__ == "__main__":
    host.main(system)
