# SPDX-License-Identifier: GPL-2.0-only
"""make install-user and uninstall, and what must agree between the packaged parts."""

import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
VERSION = re.search(r"^VERSION := (.*)", (TOP / "Makefile").read_text(), re.M)[1]


def run(*argv, check=True, **env):
    outer = {k: v for k, v in os.environ.items() if not re.match("MAKE|MFLAGS|O$|ARCH$", k)}
    done = subprocess.run(argv, cwd=TOP, env=outer | env, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, check=False)
    if check == bool(done.returncode):
        raise AssertionError(f"status {done.returncode} from {argv}:\n{done.stdout}")
    return done.stdout


def files(root):
    return sorted(str(p.relative_to(root)) for p in root.rglob("*") if not p.is_dir())


class Install(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" it's $x")))

    def make(self, *argv, **options):
        # setup_test installs from this tree too, perhaps at the same time.
        return run("make", "-s", f"DESTDIR={self.root}".replace("$", "$$"),
                   "FILLED=build/install-test", *argv, **options)

    def test_install_use_and_uninstall(self):
        prefix = self.root / "opt/t p"
        (prefix / "bin").mkdir(parents=True)
        (prefix / "bin/other").touch()
        self.make("PREFIX=/opt/t p", "KERNELDIR=/nonexistent", "install-user", "dkms-source")

        self.assertEqual(run(prefix / "bin/taskpmu", "--version"), f"taskpmu {VERSION}\n")
        self.assertIn('ExecStart="/opt/t p/bin/taskpmu" start --share',
                      (prefix / "lib/systemd/system/taskpmu.service").read_text())
        self.assertIn('ExecStart="/opt/t p/libexec/taskpmu-textfile" "/opt/t p/bin/taskpmu"',
                      (prefix / "lib/systemd/system/taskpmu-prometheus.service").read_text())
        self.assertTrue(os.access(prefix / "libexec/taskpmu-textfile", os.X_OK))
        self.assertIn("[libtaskpmu.so.0]", run("readelf", "-d", prefix / "lib/libtaskpmu.so"))
        commands = re.findall(r"^  ([a-z]+)  ", run(prefix / "bin/taskpmu", "-h"), re.M)
        pages = [page.stem for page in prefix.glob("share/man/man1/*.1")]
        self.assertCountEqual(pages, ["taskpmu", *(f"taskpmu-{name}" for name in commands)])

        search = {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
        self.assertEqual(shlex.split(run("pkg-config", "--cflags", "--libs", "taskpmu", **search)),
                         ["-I/opt/t p/include", "-L/opt/t p/lib", "-ltaskpmu"])
        for compiler, standard in [("gcc", "c99"), ("g++", "c++11")]:
            run(compiler, f"-std={standard}", "-Wall", "-Wextra", "-Werror", f"-I{prefix}/include",
                "tests/vm/install/client.c", f"-L{prefix}/lib", "-ltaskpmu", "-o", "/dev/null")
        (modules,) = prefix.glob("lib/python3*/*-packages")
        run("python3", "-c", "import taskpmu; taskpmu.count", PYTHONPATH=str(modules))

        self.make("PREFIX=/opt/t p", "uninstall")
        self.assertEqual(files(self.root), ["opt/t p/bin/other"])
        self.assertEqual(list(self.root.rglob("*taskpmu*")), [])

    def test_the_module_is_cross_built_and_staged(self):
        tree = run("tests/vm/fetch", "6.1", "--arch", "arm64", TASKPMU_VERBOSE="").strip()
        flags = ["O=build/cross", "CROSS_COMPILE=aarch64-linux-gnu-", f"KERNELDIR={tree}"]
        self.make(*flags, "install-module")
        release = Path(tree).name.removeprefix("linux-headers-")
        self.assertEqual(files(self.root), [f"lib/modules/{release}/updates/taskpmu.ko"])
        self.assertIn("AArch64", run("readelf", "-h", self.root / files(self.root)[0]))
        self.make(*flags, "uninstall-module")
        self.assertEqual(files(self.root), [])

    def test_what_is_missing_is_named(self):
        self.assertRegex(self.make("KERNELDIR=/nonexistent", "install-module", check=False),
                         "no kernel headers in /nonexistent")
        self.assertRegex(run("make", f"O={self.enterContext(tempfile.TemporaryDirectory())}",
                             "CPPFLAGS=-nostdinc", "user", check=False),
                         "needs these packages: .*libmnl-dev .*libdw-dev.*\n.*make deps")
        self.assertEqual(files(self.root), [])


class Agreement(unittest.TestCase):
    def test_one_version(self):
        for name, text in [("user/packaging/debian/changelog", f"taskpmu ({VERSION}) "),
                           ("user/python/pyproject.toml", f'version = "{VERSION}"')]:
            self.assertIn(text, (TOP / name).read_text())

    def test_the_symbols_file_lists_what_the_library_exports(self):
        run("make", "-s", "user")
        exported = run("nm", "-D", "--defined-only", "-j", "build/libtaskpmu.so").split()
        listed = (TOP / "user/packaging/debian/libtaskpmu0.symbols").read_text()
        self.assertCountEqual([name.replace("@@", "@") for name in exported if "@" in name],
                              re.findall(r"^ ((?!TASKPMU_)\S+)", listed, re.M))
