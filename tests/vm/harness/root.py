# SPDX-License-Identifier: GPL-2.0-only
"""A throwaway Debian system, made by debootstrap. Everything here needs root."""

import shutil
import subprocess
from pathlib import Path

from .debian import mirror
from .host import TOP, call, progress

ENVIRONMENT = ["PATH=/usr/local/bin:/usr/bin:/usr/sbin", "HOME=/root", "LANG=C.UTF-8",
               "DEBIAN_FRONTEND=noninteractive"]


class Root:
    """A minimal system, with this tree's last commit as the repository /srv/origin.git."""

    def __init__(self, path: Path, release: str = "bookworm") -> None:
        self.path = path
        progress(f"making a Debian system in {path}")
        call("unshare", "--mount", "debootstrap", "--variant=minbase", release, path,
             mirror(release))
        for name in ("etc/resolv.conf", "etc/hosts"):
            shutil.copy(f"/{name}", path / name)
        self.write("etc/apt/apt.conf.d/proxy", call("apt-config", "dump", "Acquire::http"))
        self.write("etc/dpkg/dpkg.cfg.d/no-sync", "force-unsafe-io\n")
        self.write("etc/gitconfig", "[safe]\n\tdirectory = /srv/origin.git\n")
        self.write("usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n").chmod(0o755)
        call("git", "-c", f"safe.directory={TOP}/.git", "clone", "--bare", "--depth=1",
             f"file://{TOP}", path / "srv/origin.git")

    def write(self, name: str, text: str) -> Path:
        (self.path / name).write_text(text)
        return self.path / name

    def command(self, script: str) -> list[str]:
        # Its mounts and its processes end with the script. Debian 13's libpfm4 needs /sys; the
        # host's modules are hidden, or "make uninstall" would unload the host's taskpmu.
        return ["unshare", "--mount", "--pid", "--kill-child", "--", "sh", "-ec",
                'mount --bind "$0" "$0"; mount -t proc proc "$0/proc"; '
                'mount -t sysfs -o ro sys "$0/sys"; mount -t tmpfs none "$0/sys/module"; '
                'mount -t tmpfs shm "$0/dev/shm"; exec chroot "$0" "$@"',
                str(self.path), "env", "-i", *ENVIRONMENT, "sh", "-ec", script]

    def call(self, script: str) -> str:
        return call(*self.command(script))

    def run(self, script: str) -> tuple[int, str]:
        """The status and the output of a script that may fail."""
        done = subprocess.run(self.command(script), stdin=subprocess.DEVNULL, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace",
                              check=False)
        return done.returncode, done.stdout

    def install(self, *packages: str) -> None:
        self.call("apt-get -qq update; apt-get -qq install --no-install-recommends "
                  f"{' '.join(packages)}; apt-get clean")
