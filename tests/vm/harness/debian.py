# SPDX-License-Identifier: GPL-2.0-only
"""Unpack Debian packages of any release and architecture, without root or multiarch."""

import os
import re
import tempfile
import time
from pathlib import Path

from .host import CACHE, Arch, Failure, call, locked

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
LISTS_MAX_AGE = 3600
RELEASES = {"12": "bookworm", "13": "trixie"}


def host_release() -> str:
    """The host's code name. tests/vm/setup has refused a host that is not in RELEASES."""
    return RELEASES[Path("/etc/debian_version").read_text(encoding="ascii").split(".")[0]]


def mirror(suite: str) -> str:
    """The address of a suite of any release, on the mirror that serves the host's own."""
    # Other vendors have a "stable main" too, but only downloaded lists tell who is who.
    sources = "".join(call("apt-get", "indextargets", "--format",
                           "$(RELEASE) $(REPO_URI) $(COMPONENT)", choice)
                      for choice in ("Origin: Debian", "--no-release-info"))

    def find(suffix: str) -> list[str]:
        return re.findall(rf"^(?:{host_release()}|(?:old)*stable){suffix} (?!cdrom)(\S+)/ main$",
                          sources, re.M)

    if not (main := find("")):
        raise Failure(f"apt has no source for Debian's '{host_release()} main': add a mirror")
    if suite.endswith("-security"):  # a minimal system does not list it
        return [*find("-security"), f"{main[0]}-security"][0]
    return main[0]


class Archive:
    """One release for one architecture, with apt's state kept in the cache."""

    def __init__(self, arch: Arch, release: str = "bookworm", kind: str = "deb") -> None:
        self.arch, self.release, self.kind = arch, release, kind
        self.state = CACHE / "apt" / f"{release}-{arch.debian if kind == 'deb' else kind}"
        self.config = self.state / "apt.conf"
        stamp = self.state / "updated"
        with locked(self.state):
            if not stamp.exists() or time.time() - stamp.stat().st_mtime > LISTS_MAX_AGE:
                self._configure(arch, release)
                self._apt("apt-get", "-qq", "--error-on=any", "update")
                stamp.touch()

    def _configure(self, arch: Arch, release: str) -> None:
        # Debian 12 has Linux 6.12 only in its security suite.
        suites = [release, f"{release}-{'security' if release == 'bookworm' else 'backports'}"]
        for folder in ("lists/partial", "empty"):
            (self.state / folder).mkdir(parents=True, exist_ok=True)
        (self.state / "sources.list").write_text("".join(
            f"{self.kind} [signed-by={KEYRING}] {mirror(suite)} {suite} main\n"
            for suite in suites))
        self.config.write_text(f"""
            #clear APT::Architectures;
            #clear APT::Update;
            APT::Architecture "{arch.debian}";
            APT::Architectures {{ "{arch.debian}"; }};
            APT::Install-Recommends "false";
            Acquire::Languages "none";
            Acquire::Retries "3";
            Debug::NoLocking "true";
            Dir::State "{self.state}";
            Dir::State::status "/dev/null";
            Dir::Cache "{self.state}";
            Dir::Cache::pkgcache "pkgcache.bin";
            Dir::Etc::sourcelist "{self.state}/sources.list";
            Dir::Etc::sourceparts "{self.state}/empty";
            Dir::Etc::preferences "/dev/null";
            Dir::Etc::preferencesparts "{self.state}/empty";
            """)

    def _apt(self, tool: str, *argv: str, cwd: Path | None = None) -> str:
        return call(tool, "-c", self.config, *argv, cwd=cwd)

    def depends(self, package: str, pattern: str) -> list[str]:
        """The direct dependencies that match a pattern, such as a meta-package's kernel."""
        record = self._apt("apt-cache", "show", "--no-all-versions", package)
        line = re.search("^Depends: (.*)", record, re.M)
        names = [item.split()[0] for item in re.split("[,|]", line[1])] if line else []
        return [name for name in names if re.match(pattern, name)]

    def closure(self, packages: list[str]) -> list[str]:
        """The packages and all that they depend on."""
        plan = self._apt("apt-get", "--simulate", "install", *packages)
        return re.findall(r"^Inst (\S+)", plan, re.M)

    def source(self, package: str, folder: Path) -> None:
        """Download the release's own version of a source package, not its backport."""
        sources = Archive(self.arch, self.release, "deb-src")
        sources._apt("apt-get", "-qq", "source", "--download-only", "--only-source",
                     f"{package}/{self.release}", cwd=folder)

    def unpack(self, packages: list[str], root: Path) -> None:
        """Unpack into root, which gets a merged /usr and links that stay inside it."""
        for name in ("bin", "sbin", "lib", "lib64"):
            (root / "usr" / name).mkdir(parents=True, exist_ok=True)
            if not (root / name).is_symlink():
                (root / name).symlink_to(f"usr/{name}")
        with tempfile.TemporaryDirectory(dir=CACHE) as debs:
            self._apt("apt-get", "-qq", "download", *packages, cwd=Path(debs))
            for deb in sorted(Path(debs).glob("*.deb")):
                call("bash", "-o", "pipefail", "-c", 'dpkg-deb --fsys-tarfile "$0" | '
                     'tar -x --keep-directory-symlink --no-same-owner -C "$1"', deb, root)
        for link in call("find", root, "-lname", "/*", "-print0").split("\0")[:-1]:
            target = os.path.relpath(f"{root}{os.readlink(link)}", os.path.dirname(link))
            os.unlink(link)
            os.symlink(target, link)
