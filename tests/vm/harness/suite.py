# SPDX-License-Identifier: GPL-2.0-only
"""Run selftests in the guests that their headers name, with one boot for each guest.

examples:
  tests/run                                  everything that CI runs in guests
  tests/run -v --first exact                 tests/selftests/exact.*, in its first guest
  tests/run --guest='--arch x86' exact       the same, in a guest of your choice
  tests/run --tier ci --tier stress --kernel latest
"""

import argparse
import dataclasses
import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import build, guest, host, qemu, tap, x86_pmu
from .host import TOP, Failure

TIERS = ["ci", "stress"]
TIMEOUT = 600
SLOW_KERNELS = {"debug": 5}
# What "all" stands for after a flag in a test's header.
ALL = {"--pmu": list(x86_pmu.CPUS), "--kernel": ["6.1", "6.12", "latest"]}


@dataclass(frozen=True)
class Test:
    source: Path

    @property
    def program(self) -> str:
        return self.source.name.removesuffix(".c")

    @property
    def timeout(self) -> int:
        return int((build.directives(self.source, "timeout") or [str(TIMEOUT)])[0])


class Report:
    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.results: list[tap.Result] = []
        self.lock = threading.Lock()

    def add(self, result: tap.Result) -> None:
        verdict = "FAIL" if result.failures else "pass" if result.passed else "skip"
        lines = [f"{verdict}  {result.name}: {result.passed} ok, {result.seconds:.1f} s"]
        if result.failures or self.verbose:
            lines += [f"    | {line}" for line in result.output.strip().splitlines()]
        else:
            lines += [f"      skipped: {skip}" for skip in result.skips]
        with self.lock:
            self.results.append(result)
            print("\n".join(lines), flush=True)

    def close(self) -> int:
        failures = [f"FAIL  {r.name}: {text}" for r in self.results for text in r.failures]
        print("", *failures, sep="\n")
        if skipped := sum(len(r.skips) for r in self.results):
            print(f"{skipped} skipped")
        print(f"{sum(r.passed for r in self.results)} passed, {len(failures)} failed")
        return int(bool(failures))


class Session:
    """One boot. It reports the tests that it gets to, and takes them off the list."""

    def __init__(self, machine: guest.Guest, tests: list[Test], report: Report) -> None:
        self.tests = tests
        self.report = report
        self.label = str(machine.config)
        self.slowdown = SLOW_KERNELS.get(machine.config.kernel, 1)
        self.boot = qemu.Boot(machine, TIMEOUT * self.slowdown)
        self.files = {"usr/sbin/run-tests": TOP / "tests/vm/guest/run-tests"} | {
            f"tests/{test.program}": (machine.programs / "selftests" / test.program
                                      if test.source.suffix == ".c" else test.source)
            for test in tests}
        self.pending = b""
        self.current: str | None = None
        self.output = ""
        self.started = time.monotonic()
        self.console_seen = 0
        self.blamed = False

    def run(self) -> None:
        before = len(self.tests)
        command = shlex.join(["run-tests", *(test.program for test in self.tests)])
        outcome = self.boot.run(f"export bad_taint={qemu.BAD_TAINT}; exec {command} 2>&1",
                                self.files, self._read, self._read)
        self._read(b"\n")
        late = qemu.complaint(outcome.console[self.console_seen:])
        if self.current:
            self._finish(None, outcome.problem or "the guest's runner stopped")
        elif len(self.tests) == before:
            raise Failure(f"{outcome.problem or 'the guest ran no test'}\n{self.output}")
        elif outcome.problem and (late or not self.blamed):
            self.current = "shutdown"
            self._finish(None, outcome.problem)

    def _read(self, data: bytes) -> None:
        *lines, self.pending = (self.pending + data).split(b"\n")
        for line in (raw.decode(errors="replace") for raw in lines):
            if mark := re.fullmatch("@@ begin (.*)", line):
                self.current, self.output, self.started = mark[1], "", time.monotonic()
                self.boot.allow((self.tests[0].timeout if self.tests else TIMEOUT) * self.slowdown)
            elif mark := re.fullmatch(r"@@ end (\d+)", line):
                console = self.boot.console()
                text = qemu.complaint(console[self.console_seen:])
                self.console_seen = len(console)
                self.blamed |= bool(text)
                self._finish(int(mark[1]), text and f"the kernel reported a problem:\n{text}")
            else:
                self.output += line + "\n"

    def _finish(self, status: int | None, problem: str | None) -> None:
        if self.tests and self.tests[0].program == self.current:
            self.tests.pop(0)
        result = tap.judge(f"{self.current} [{self.label}]", self.output, status, problem)
        result.seconds = time.monotonic() - self.started
        self.report.add(result)
        self.current, self.output = None, ""


def run_in_guest(config: guest.Config, tests: list[Test], report: Report) -> None:
    try:
        machine = guest.Guest(config, [t.program for t in tests if t.source.suffix == ".c"])
        while tests:
            Session(machine, tests, report).run()
    except (Failure, OSError) as error:
        names = " ".join(test.program for test in tests)
        report.add(tap.judge(f"[{config}]", "", None, f"could not run {names}:\n{error}"))


def run_on_host(path: Path, report: Report) -> None:
    python = [sys.executable, "-P", tap.__file__] if path.suffix == ".py" else []
    started = time.monotonic()
    done = subprocess.run(["timeout", "-v", str(TIMEOUT), *python, str(path.absolute())], cwd=TOP,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, check=False,
                          env={k: v for k, v in os.environ.items() if k != "PYTHONPATH"})
    result = tap.judge(f"{path.name} [host]", done.stdout.decode(errors="replace"), done.returncode)
    result.seconds = time.monotonic() - started
    report.add(result)


def parse_guest(flags: str, origin: str) -> guest.Config:
    parser = argparse.ArgumentParser(prog=origin, usage=argparse.SUPPRESS, allow_abbrev=False)
    guest.add_options(parser)
    return guest.configure(parser.parse_args(shlex.split(flags)))


def guests_of(test: Test, options: argparse.Namespace) -> list[guest.Config]:
    lines = {tier: build.directives(test.source, tier) for tier in TIERS}
    if not any(lines.values()):
        raise Failure(f"{test.source} names no guest; it needs a comment like 'ci: --arch arm64'")
    tiers = options.tier or (TIERS if options.names else ["ci"])
    flags = [line for tier in tiers for line in lines[tier]]
    if options.guest is not None and flags:
        flags = [options.guest]
    for flag, values in ALL.items():
        flags = [line.replace(f"{flag} all", f"{flag} {one}") for line in flags for one in values]
    configs = [parse_guest(line, test.source.name) for line in flags]
    configs = [config for config in configs if options.arch in (None, config.arch)]
    if options.kernel:
        # A line that asks for the real-time or the debug kernel is about that kernel.
        configs = [dataclasses.replace(config, kernel=options.kernel) for config in configs
                   if config.kernel not in ("rt", "debug") or config.kernel == options.kernel]
    return list(dict.fromkeys(configs))[:1 if options.first else None]


def plan(options: argparse.Namespace) -> list[tuple[guest.Config, list[Test]]]:
    sources = sorted(p for p in options.folder.iterdir() if p.suffix in (".c", ".sh"))
    names = {Path(name).stem for name in options.names}
    if unknown := names - {source.stem for source in sources}:
        raise Failure(f"{options.folder} has no test named {', '.join(sorted(unknown))}")
    groups: dict[guest.Config, list[Test]] = {}
    for test in (Test(source) for source in sources if not names or source.stem in names):
        for config in guests_of(test, options):
            groups.setdefault(config, []).append(test)
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def suite() -> int:
    parser = argparse.ArgumentParser(prog="tests/run", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="only these tests, in all their tiers")
    add("--tier", action="append", choices=[*TIERS, "none"], help="default: ci")
    add("--arch", choices=host.ARCHES, help="only the guests of this architecture")
    add("--kernel", metavar="NAME|DIR", help="boot this kernel in every guest")
    add("--first", action="store_true", help="only each test's first guest")
    add("--guest", metavar="FLAGS", help="only this guest, given as flags of tests/vm/run")
    add("--host", nargs="*", default=[], type=Path, metavar="FILE", help="also these unit tests")
    add("--folder", type=Path, default=TOP / "tests/selftests", help="where the selftests are")
    add("--list", action="store_true", help="show the guests and their tests, and stop")
    add("-j", "--jobs", type=guest.positive, default=min(host.JOBS, 8), help="guests at a time")
    add("-v", "--verbose", action="store_true", help="show the output of tests that pass")
    options = parser.parse_args()
    groups = [] if options.tier == ["none"] else plan(options)
    if options.list:
        for config, tests in groups:
            print(f"{config}: {' '.join(test.program for test in tests)}")
        return 0
    if not groups and not options.host:
        raise Failure("no test matches")
    if groups:
        host.install("vm")

    report = Report(options.verbose)
    jobs: list[Callable[[], None]] = [
        *(functools.partial(run_in_guest, config, tests, report) for config, tests in groups),
        *(functools.partial(run_on_host, path, report) for path in options.host)]
    try:
        pool = ThreadPoolExecutor(options.jobs)
        for future in [pool.submit(job) for job in jobs]:
            future.result()
    except KeyboardInterrupt:
        for folder in host.BUILD.glob(f"guest/boot-{os.getpid()}-*"):
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(130)  # the guests die with this process
    return report.close()


if __name__ == "__main__":
    host.main(suite)
