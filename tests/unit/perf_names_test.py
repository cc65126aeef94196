# SPDX-License-Identifier: GPL-2.0-only
"""Vendors' names from perf: a made-up perf for what can go wrong, and the installed one."""

import os
import re
import shutil
import subprocess
import unittest

import machines
from events_test import Case

# As perf 6.1 and 7.3 write it, with made-up events.
LISTING = """\
  instructions OR cpu_core/instructions/             [Kernel PMU event]
  msr/tsc/                                           [Kernel PMU event]

pipeline:
  both.kinds                                        \x20
       [On each type of core. Unit: cpu_atom]
        cpu_atom/event=0xa1,period=0x1e8483,umask=0x1/\x20
  both.kinds
       [On each type of core. Unit: cpu_core]
        cpu_core/event=0xa2,period=200003,umask=4,offcore_rsp=0x800000008/
  large.only
       [A description of two lines, with reads/writes/
        and [brackets]. Unit: cpu_core]
        cpu_core/event=0xa3,cmask=0x2,inv=0x1,period=0x3/
  slow.loads
       [Sampled]
        cpu_core/event=0xb,period=0x3,umask=0x10,ldlat=0x4/
  wide.mask
       [Too wide]
        cpu_core/event=0x24,umask=0x1ff/
  cut.short
       [No end]
        cpu_core/event=0x24,
  l1d-loads
       [Generic]
        cpu_core/legacy-cache-config=0/

uncore:
  ring_bounces
       [Outside the cores. Unit: uncore_cha]
        uncore_cha/event=0x5/
"""
X86 = os.uname().machine == "x86_64"


class WithPerf(Case):
    def perf(self, script, name="perf"):
        path = self.root / name
        machines.write(path, f"#!/bin/sh\necho \"$*\" >>{self.root}/runs\n{script}")
        path.chmod(0o755)
        self.env["TASKPMU_PERF"] = str(path)

    def listing(self, text):
        machines.write(self.root / "listing", text)
        self.perf(f"cat {self.root}/listing")

    def runs(self):
        path = self.root / "runs"
        return len(path.read_text().splitlines()) if path.exists() else 0

    def same(self, *spellings):
        plan = self.groups("-e", ",".join(spellings))
        self.assertEqual(plan, self.groups("-e", spellings[0]))


class Hybrid(WithPerf):
    def setUp(self):
        super().setUp()
        machines.make_x86(self.root, "GenuineIntel-6-97-2", ["cpu_core", "cpu_atom"])
        self.listing(LISTING)

    def test_list(self):
        rows = [row for row in self.output("list", "-f", "csv").splitlines() if ",perf," in row]
        self.assertEqual(rows, [
            'both.kinds,On each type of core,perf,'
            '"cpu_atom/r1a1/ cpu_core/r4a2,config1=0x800000008/"',
            'large.only,"A description of two lines, with reads/writes/",perf,cpu_core/r28000a3/'])
        self.assertEqual(self.runs(), 1)

    def test_spellings(self):
        self.same("cpu_core/large.only/", "LARGE.ONLY", "large:only", "cpu_core/r28000a3/")
        self.same("cpu_atom/both.kinds,cmask=1/", "cpu_atom/r10001a1/")
        self.assertIn("Not counted on cpu_atom", self.output("plan", "-e", "large.only"))
        self.assertNotIn("partial", self.output("plan", "-e", "both.kinds:k"))

    def test_refusals(self):
        for name, pattern in [
            ("both.kidns", r"did you mean 'both.kinds'\?$"),
            ("slow.loads", "only with PEBS"),
            ("cpu_atom/r5d0/", "only with PEBS"),
            ("wide.mask", "cannot hold perf's code for it, event=0x24,umask=0x1ff"),
            ("ring_bounces", "an event of uncore_cha, and only core PMUs count per task"),
            ("unc_m_cas_count.rd", "an event of the uncore"),
            ("cpu_atom/large.only/", "only cpu_core has it"),
            ("cut.short", "unknown event"),
            ("l1d-loads", "unknown event"),
        ]:
            with self.subTest(name=name):
                self.refused(pattern, "plan", "-e", name)

    def test_other_names_do_not_run_perf(self):
        self.output("plan", "-e", "cycles,L2_MISSES,r1,cpu/0xc4/,cpu/edge,event=1/,l2-accesses,"
                    "uops_retired.ms,task-clock")
        sets = ",".join(self.output("list", "--sets", "--names").split())
        self.output("plan", "-m", sets)
        for cpu in self.output("list", "--cpus", "--names").split():
            self.output("list", "--sets", "--cpu", cpu)
        self.assertEqual(self.runs(), 0)

    def test_perf_inherits_nothing(self):
        self.perf(f"cd {self.root}; (env; cat /proc/$$/status) >env; ls -l /proc/$$/fd >fds")
        with open(self.root / "secret", "w") as secret:
            subprocess.run([os.environ["TASKPMU"], "list"], env=self.env | {"SECRET": "1"},
                           pass_fds=[secret.fileno()], capture_output=True, check=True)
        self.assertRegex((self.root / "env").read_text(), "PERF_CPUID=GenuineIntel-6-97-2")
        self.assertNotIn("SECRET", (self.root / "env").read_text())
        self.assertRegex((self.root / "env").read_text(), r"Seccomp:\s2")
        self.assertNotIn("secret", (self.root / "fds").read_text())

    def test_the_path_is_for_users_and_never_relative(self):
        self.perf("true", "bin/perf")
        for path, runs in [("bin:.:", 0), (f"/none:{self.root}/bin", int(os.geteuid() != 0))]:
            subprocess.run([os.environ["TASKPMU"], "list"], cwd=self.root, capture_output=True,
                           env={"PATH": path, "TASKPMU_SYSROOT": self.root}, check=True)
            self.assertEqual(self.runs(), runs)

    def test_without_names_the_error_says_what_to_do(self):
        for script, pattern in [("exit 2", "which fails; install linux-perf"),
                                ("true", "no names for GenuineIntel-6-97-2; a newer one may"),
                                (f"head -c 99999 {os.environ['TASKPMU']}", "no names for")]:
            with self.subTest(script=script):
                self.perf(script)
                self.refused(f"unknown event 'both.kinds'.* Note: .*{pattern}",
                             "plan", "-e", "both.kinds")
                self.assertRegex(machines.run("list", **self.env).stderr, "events may be missing")
                self.assertRegex(self.output("list", "uops_retired.ms"),
                                 "cpu_atom/r1c2/ cpu_core/r4c2,config1=0x8/")


class Skylake(WithPerf):
    def setUp(self):
        super().setUp()
        machines.make_x86(self.root, "GenuineIntel-6-5E-3")

    @unittest.skipUnless(X86, "this libpfm4 has no x86 events")
    def test_perf_wins_over_libpfm4(self):
        self.listing("  baclears.any\n        cpu/event=0xe6,umask=0x2/\n"
                     "  uops_issued.stall_cycles\n        cpu/event=0xe,cmask=1,inv=1,umask=1/\n"
                     "  lsd.uops\n        default_core/event=0xa8,umask=1/")
        self.same("r2e6", "baclears.any", "BACLEARS:ANY", "skl::BACLEARS:ANY")
        self.refused("another code for 'baclears:any'", "plan", "-e", "BACLEARS:ANY:c=1")
        self.same("r10001a8", "LSD:UOPS:c=1", "cpu/lsd.uops,cmask=1/")
        self.same("r14c", "load_hit_pre.sw_pf")
        self.assertEqual(len(re.findall("(?i)baclears.any", self.output("list"))), 1)

    @unittest.skipUnless(X86, "this libpfm4 has no x86 events")
    def test_libpfm4_stands_in_for_no_perf_but_not_for_a_mishap(self):
        self.perf("exit 2")
        self.same("r1e6", "baclears.any")
        self.perf("kill -9 $$")
        self.refused("perf was killed by signal 9", "plan", "-e", "baclears.any")
        self.env["TASKPMU_PERF"] = "/nonexistent"
        self.refused("/nonexistent cannot be run: No such file", "plan", "-e", "baclears.any")
        self.assertEqual(self.groups("-e", "cycles,r1e6"), ["cycles:u,r1e6:u"])

    def test_a_driver_that_would_ignore_a_part_of_the_code(self):
        self.listing("  ocr.any\n        cpu/event=0xb7,umask=1,offcore_rsp=0x100010001/")
        self.same("ocr.any", "cpu/config=0x1b7,config1=0x100010001/")
        (self.root / "sys/bus/event_source/devices/cpu/format/offcore_rsp").unlink()
        self.refused("needs an extra register", "plan", "-e", "ocr.any")

    def test_a_code_that_may_be_cut_short_is_refused(self):
        self.listing("  ocr.any\n        cpu/event=0xb7,umask=1,offcore_rsp=0x10001/")
        self.refused("only a part of its code", "plan", "-e", "ocr.any")


@unittest.skipUnless(X86, "this perf has no x86 events")
class Installed(Case):
    def setUp(self):
        super().setUp()
        self.env = {"TASKPMU_PERF": shutil.which("perf"), "TMPDIR": str(self.root)}

    def test_another_cpu(self):
        for cpu, name, encoding in [
            ("alderlake", "br_inst_retired.far_branch", "cpu_core/r40c4/ cpu_atom/rbfc4/"),
            ("sapphirerapids", "frontend_retired.l1i_miss", "r1c6,config1=0x12"),
            ("golden-cove", "ocr.demand_data_rd.dram", "r12a,config1=0x184000001"),
            ("zen3", "l2_request_g1.all_no_prefetch", "rf960"),  # it has no description
            ("zen3", "ex_ret_fused_instr", "r1000000d0"),
        ]:
            self.assertRegex(self.output("list", "--cpu", cpu, name),
                             rf"from perf\n  {name} +{encoding}\s")
        self.assertEqual(list(self.root.iterdir()), [])
