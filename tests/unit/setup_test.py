# SPDX-License-Identifier: GPL-2.0-only
"""make deps and the module's build, on systems that stand-in commands make up."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
RELEASE = "6.6.87.2-microsoft-standard-WSL2"


class System(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.log = self.root / "log"
        self.log.touch()
        self.command("uname", f'[ "$1" = -r ] && echo {RELEASE} || echo x86_64')
        self.command("sudo", 'exec "$@"')
        self.command("dpkg-query", "echo 'installed libcsv-dev-t64 other, libcsv-dev (= 3)'; "
                     "echo 'config-files scdoc '")
        self.command("rpm", "exit 1")
        # Like the real ones, they install nothing if one name is unknown.
        installer = ('case $* in *-headers* | *kernel-devel*) exit 100 ;; esac; '
                     f'echo "${{0##*/}} $* " >>{self.log}')
        self.command("apt-get", installer)
        self.command("dnf", installer)
        self.command("pacman", f'[ "$1" != -T ] || {{ shift; printf "%s\\n" "$@"; exit 127; }}; '
                     f"{installer}")

    def command(self, name, body):
        (self.root / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.root / name).chmod(0o755)

    def system(self, os_release, debian_version=""):
        self.command("cat", f"""case $* in
            /etc/os-release) echo '{os_release}' ;;
            /etc/debian_version) echo {debian_version} ;;
            *) exec {shutil.which("cat")} "$@" ;;
            esac""")

    def kernel(self, release, config=""):
        """A kernel whose make only says how it was called."""
        tree = self.root / release
        (tree / "include/generated").mkdir(parents=True)
        (tree / "include/generated/utsrelease.h").write_text(f'#define UTS_RELEASE "{release}"\n')
        (tree / ".config").write_text(config)
        (tree / "Makefile").write_text("all modules:\n\t@echo 'built with LLVM=$(LLVM).'\n")
        return tree

    def run_with(self, *argv, status=0):
        env = {k: v for k, v in os.environ.items() if not re.match("MAKE|MFLAGS|O$|LLVM$", k)}
        done = subprocess.run(argv, cwd=TOP, env=env | {"PATH": f"{self.root}:{env['PATH']}"},
                              text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              check=False)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def module(self, tree, *argv, **options):
        return self.run_with("make", f"O={self.root}/out", f"KERNELDIR={tree}", *argv, **options)

    def test_deps_installs_the_rest_when_there_are_no_headers(self):
        for os_release, version, wanted in [
                ("ID=debian", "13.1", "apt-get .* libmnl-dev .*scdoc "),
                ('ID=pop ID_LIKE="ubuntu debian"', "trixie/sid", "apt-get .* libmnl-dev "),
                ("ID=fedora", "", "dnf .* libmnl-devel "), ("ID=arch", "", "pacman .* libmnl ")]:
            with self.subTest(os_release):
                self.log.write_text("")
                self.system(os_release, version)
                self.assertIn(f"no kernel headers in /lib/modules/{RELEASE}/build",
                              self.run_with("make", "deps"))
                self.assertRegex(self.log.read_text(), wanted)
                self.assertNotIn(" libcsv-dev ", self.log.read_text())

    def test_deps_fails_if_a_library_cannot_be_had(self):
        self.system("ID=debian", "12.1")
        self.command("apt-get", "exit 100")
        self.assertNotIn("is installed", self.run_with("make", "deps", status=2))

    def test_other_systems_get_a_container_command(self):
        for version in ("", "11.9", "trixie/sid"):
            self.system("ID=other", version)
            self.assertRegex(self.run_with("make", "demo", status=2),
                             "\n +docker run .* debian:13 .*make demo")
        self.assertEqual(self.log.read_text(), "")

    def test_install_leaves_the_module_out_when_there_are_no_headers(self):
        stage = self.root / "stage"
        self.assertIn("module was left out", self.run_with("make", f"DESTDIR={stage}", "install"))
        self.assertTrue((stage / "usr/local/bin/taskpmu").exists())
        self.run_with("make", f"DESTDIR={stage}", "install-module", status=2)
        self.run_with("make", f"DESTDIR={stage}", "KERNELDIR=/nonexistent", "install", status=2)

    def test_an_old_kernel_is_refused(self):
        for release in ("5.14.0-503.el9.x86_64", "5.15.0-130-generic", "6.0.19"):
            self.assertRegex(self.module(self.kernel(release), "module", status=2),
                             f"needs Linux 6.1 or later.* is {release}.\n.*RHEL 9")

    def test_a_kernel_that_clang_built_gets_llvm(self):
        for tool in ("clang", "ld.lld", "llvm-ar"):
            self.command(tool, "")
        gcc, clang = self.kernel("6.10.0"), self.kernel("6.1.0", "CONFIG_CC_IS_CLANG=y\n")
        self.assertIn("LLVM=.", self.module(gcc, "module"))
        self.assertIn("LLVM=1.", self.module(clang, "module"))
        self.assertIn("LLVM=-19.", self.module(clang, "LLVM=-19", "module"))
        for tree, wanted in [(gcc, "LLVM=."), (clang, "LLVM=1.")]:
            self.assertIn(wanted, self.run_with(
                "bash", "-c", 'kernel_source_dir=$0; . user/packaging/dkms.conf.in; ${MAKE[0]}',
                tree))

    @unittest.skipIf(os.geteuid(), "only root can build in another user's tree")
    def test_root_hands_build_back_even_after_a_failure(self):
        tree = self.root / "tree"
        tree.mkdir()
        for name in ("Makefile", "user", "tests"):
            (tree / name).symlink_to(TOP / name)
        os.chown(tree, 1234, 1234)
        self.run_with("make", "-C", tree, "build/install/taskpmu.pc", "no-such-goal", status=2)
        self.assertEqual([path.stat().st_uid for path in sorted(tree.glob("build/**/*"))],
                         [1234, 1234])
        self.assertEqual((tree / "build").stat().st_uid, 1234)
