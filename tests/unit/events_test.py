# SPDX-License-Identifier: GPL-2.0-only
"""Event names, users' CPU tables, and what list and plan print, on made-up machines."""

import os
import re
import tempfile
import unittest
from pathlib import Path

import machines

SKYLAKE_EVENTS = {
    "cpu-cycles": "event=0x3c", "instructions": "event=0xc0", "branch-misses": "event=0xc5",
    "branch-instructions": "event=0xc4", "mem-stores": "event=0xd0,umask=0x82",
    "topdown-recovery-bubbles": "event=0xd,umask=0x1", "topdown-recovery-bubbles.scale": "4",
}
USER_TABLE = """\
# A research core.
version 1

cpu kestrel "Kestrel, with three counters"
    like x86
    match KestrelCores-1-2
    counters 3
    event retired   event=0x01            "Retired instructions"
    event ticks     event=0x02
    event spills    event=0x10,umask=0x02 0   "Register spills"  # first counter only
    event fills     event=0x11            0
    alias instructions retired
    alias l2-misses fills
    fixed event=0x01
    set registers "Traffic of the register file"
    define moves {spills} + {fills}
    metric registers MOVES_PKI 1000 * moves / {INSTR}
"""


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.env = {"TASKPMU_SYSROOT": folder.name}

    def output(self, *argv):
        return machines.output(*argv, **self.env)

    def refused(self, pattern, *argv):
        done = machines.run(*argv, **self.env)
        self.assertIn(done.returncode, (1, 2), done.stdout)
        self.assertRegex(done.stderr, pattern)
        self.assertNotIn("Sanitizer", done.stderr)
        self.assertEqual(done.stdout, "")

    def groups(self, *argv):
        return self.output("plan", "--lists", *argv).splitlines()

    def table(self, text):
        (self.root / "own.cpus").write_bytes(text if isinstance(text, bytes) else text.encode())
        self.env["TASKPMU_CPUS"] = str(self.root / "own.cpus")


class Names(Case):
    def setUp(self):
        super().setUp()
        machines.make_x86(self.root, "GenuineIntel-6-5E-3", events=SKYLAKE_EVENTS)

    def same(self, *spellings):
        """Events are equal if one counter serves them all."""
        names = self.groups("-e", ",".join(spellings))
        self.assertEqual(len(names), 1, spellings)
        self.assertEqual(len(re.sub("/.*?/", "", names[0]).split(",")), 1, names)
        return names[0]

    def test_every_spelling_is_one_event(self):
        self.assertEqual(self.same("INSTR", "instr", "Instructions", "instructions:U", "rc0",
                                   "R0xC0", "r5300c0", "cpu/event=0xc0/", "CPU/EVENT=192/u",
                                   "cpu/instructions/", "cpu/0xc0/", "INST_RETIRED.ANY_P"),
                         "instructions:u")
        self.assertEqual(self.same("L2_MISSES", "l2-misses", "L2_RQSTS:MISS", "r3f24",
                                   "cpu/umask=0x3f,event=0x24/", "cpu/config=0x3f24/"),
                         "l2-misses:u")
        self.assertEqual(self.same("MEM-STORES", "r82d0", "L1-dcache-stores"), "mem-stores:u")
        self.same("cpu/cycles,cmask=2,inv/", "r280003c", "cpu/event=0x3c,inv=1,cmask=0x2/")

    def test_modes(self):
        self.assertEqual(self.same("INSTR_K", "instructions:k", "INSTR:k", "cpu/event=0xc0/k",
                                   "{rc0}:k"), "instructions:k")
        self.assertEqual(self.same("CYCLES_UK", "cycles:ku", "cpu-cycles:uk"), "cycles:uk")
        self.assertEqual(self.groups("-e", "{cycles,INSTR:u}:k , branches", "-e", "cycles"),
                         ["cycles:k,instructions:u,branch-instructions:u,cycles:u"])

    @unittest.skipUnless(os.uname().machine == "x86_64", "this libpfm4 has no x86 events")
    def test_vendor_names(self):
        self.same("BACLEARS.ANY", "baclears:any", "skl::BACLEARS:ANY", "r1e6")
        self.same("uops_issued:any:c=1:i=1", "r180010e")
        self.same("OFFCORE_RESPONSE_0:DMND_DATA_RD:ANY_RESPONSE",
                  "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/")
        self.refused("unknown event", "plan", "-e", "icl::BACLEARS:ANY")

    def test_a_label(self):
        self.assertEqual(self.groups("-e", "cpu/event=0x24,name=Mine,umask=1/k"), ["mine:k"])
        self.refused("share the column", "plan", "-e", "cpu/event=1,name=a/,cpu/event=2,name=a/")

    def test_long_names_stay_apart(self):
        stem = "cpu/event=0x24,umask=0x3f,edge=0,inv=0,offcore_rsp=0x0000000000000000,cmask="
        names = self.groups("-e", f"{stem}1/,{stem}2/")[0].split(":u,")
        self.assertEqual(len(set(names)), 2)
        self.assertLess(len(names[1]), 64)

    def test_mistakes(self):
        for events, pattern in [
            ("instrcutions", "did you mean 'instructions'"),
            ("L2_MISES", "did you mean 'L2_MISSES'"),
            ("zzzzzzzz", "taskpmu list"),
            ("cycles:pp", "bad modifier"),
            ("cycles,,instructions", "stray comma"),
            ("", "name is empty"),
            ("cycles instructions", "separate events with commas"),
            ("cyclés", "non-ASCII"),
            ("x" * 300, "over 255 bytes"),
            ("{cycles", "bad braces"),
            ("{cycles,{instructions}}", "bad braces"),
            ("cycles}", "bad braces"),
            ("faults:u", "FAULTS is not kept by mode"),
            ("cpu/event=0x100/", "does not fit the field's 8 bits"),
            ("cpu/event=c0/", "bad number"),
            ("cpu/event=1-2/", "not ranges"),
            ("cpu/evnt=1/", "no field 'evnt'"),
            ("cpu/event=1", "PMU/TERMS/"),
            ("cpu//", "PMU/TERMS/"),
            ("uncore_imc/event=1/", "only core PMUs"),
            ("r1ffffffffffffffff", "at most 64 bits"),
            ("r10000000000c0", "in no field"),
            ("r400", "slots counter"),
            ("r800", "no counter has that code"),
            ("r8100", "not a count"),
            ("r1cd", "PEBS"),
            ("topdown-recovery-bubbles", "perf scales it"),
            (",".join(f"r{n:x}01" for n in range(1, 70)), "at most 64"),
        ]:
            with self.subTest(events=events[:40]):
                self.refused(pattern, "plan", "-e", events)

    def test_mistakes_in_flags(self):
        self.refused("did you mean 'topdown'", "plan", "-m", "topdwon")
        self.refused("bad modifier", "plan", "-m", "cache:p")
        self.refused("did you mean 'skylake'", "plan", "--cpu", "skylak", "-e", "cycles")
        self.refused("how many counters", "plan", "--cpu", "intel", "-e", "cycles")
        self.refused("give events", "plan")
        self.refused("nothing matches", "list", "zzzz")
        self.refused("one pattern", "list", "a", "b")

    def test_list(self):
        self.assertRegex(self.output("list", "L2_MISSES"),
                         r"\AKeys of the schema\n  L2_MISSES +r3f24 +l2-misses: Level 2 cache m")
        self.assertEqual(self.output("list", "--names", "l?_loads").split(),
                         ["L1_LOADS", "L2_LOADS", "L3_LOADS"])
        self.assertIn("l1d.replacement", self.output("list", "BROUGHT INTO"))
        self.assertRegex(self.output("list", "faults"), "page-faults +software +The column FAULTS")
        self.assertNotIn("recovery-bubbles", self.output("list"))


class Machines(Case):
    def test_no_pmu(self):
        machines.add_pmu(self.root, "software", 1, {}, {})
        machines.write(self.root / "proc/cpuinfo", "flags\t: fpu hypervisor")
        self.refused("virtual machine has no PMU", "plan", "-e", "cycles")
        self.refused("virtual machine has no PMU", "plan", "-e", "baclears.any")
        self.refused("--cpu MODEL", "plan", "-m", "cache")
        self.refused("did you mean 'cycles'", "plan", "-e", "cycels")
        self.assertIn("no PMU", machines.run("list", **self.env).stderr)
        self.assertIn("L2_MPKI", self.output("list", "--sets"))

    def test_arm_refuses_what_would_count_zero(self):
        machines.make_arm(self.root, 0x410fd0c1, {"cpu_cycles": 0x11, "inst_retired": 8,
                                                  "l1d_cache_refill": 3, "l3d_cache": 0x2b})
        for name in ("stall_slot", "r3f", "L2_MISSES", "r4005", "node-loads"):
            self.refused("no such event", "plan", "-e", name)
        # Sysfs says nothing of the vendor's own codes.
        self.assertEqual(self.groups("-e", "r70,sw_incr"), ["r70:u,sw_incr:u"])
        self.assertEqual(machines.listed(**self.env)["Keys of the schema"]["l3_loads"], "r2b")

    def test_arm_takes_its_width_from_the_pmu(self):
        machines.make_arm(self.root, 0x410fdff0, {"cpu_cycles": 0x11, "stall_slot_backend": 0x3d},
                          slots=12)
        formulas = machines.formulas(**self.env)
        self.assertEqual(formulas["BACKEND_BOUND"],
                         "100 * ({stall_slot_backend:u} / (12 * {CYCLES}))")
        self.assertNotIn("RETIRING", formulas)

    def test_one_pmu_for_two_types_of_core_has_no_width(self):
        machines.make_arm(self.root, 0x410fd851, {"cpu_cycles": 0x11, "stall_slot_backend": 0x3d},
                          slots=10)
        last = self.root / "sys/devices/system/cpu/cpu3/regs/identification/midr_el1"
        for midr, has_width in [(0x411fd852, True), (0x410fd871, False)]:
            machines.write(last, hex(midr))
            self.assertEqual("BACKEND_BOUND" in machines.formulas(**self.env), has_width)

    def test_hybrid(self):
        machines.make_x86(self.root, "GenuineIntel-6-97-2", ["cpu_core", "cpu_atom"])
        self.assertRegex(self.output("list", "L2_MISSES"), "cpu_atom/r124/ cpu_core/r3f24/")
        plan = self.output("plan", "-e", "cpu_core/cycles/,topdown.slots_p")
        self.assertIn("Not counted on cpu_atom, so rows that ran there are partial: "
                      "cpu_core/cycles/u, topdown.slots_p:u.", plan)
        self.assertNotIn("partial", self.output("plan", "-m", "topdown"))
        self.assertNotIn("partial", self.output("plan", "-e", "cpu_core/cycles/,cpu_atom/cycles/"))

    def test_an_unknown_cpu_has_the_generic_events(self):
        machines.make_x86(self.root, "Unheard-9-1-0")
        keys = machines.listed(**self.env)["Keys of the schema"]
        self.assertEqual((keys["instr"], keys["l1_misses"]), ("rc0", "cache:0x10000"))
        self.refused(r"no CPU table covers this CPU \(Unheard-9-1-0\)", "plan", "-e", "L2_LOADS")


class Plans(Case):
    def test_the_standard_keys(self):
        plan = self.output("plan", "--cpu", "skylake", "-m", "standard")
        self.assertIn("Pass 3 of 3", plan)
        self.assertIn("also gives L3_MISSES", plan)
        self.assertIn("Not confirmed", plan)
        for group in self.groups("--cpu", "skylake", "-m", "standard"):
            self.assertIn("instructions:u", group)
            self.assertEqual("l2-accesses" in group, "l2-misses" in group)

    def test_restricted_counters(self):
        events = "r1d1,r2d1,r4d1,r8d1,r10d1"
        self.assertEqual(len(self.groups("--cpu", "gracemont", "-e", events)), 1)
        self.assertIn("5 events can use only counters 0-3, where a pass has room for 4",
                      self.output("plan", "--cpu", "icelake", "-e", events))

    def test_counters_that_others_hold(self):
        flags = ["--cpu", "zen3", "-e", "INSTR,r1,r2,r4,r5,r6"]
        self.assertEqual(len(self.groups(*flags)), 1)
        self.assertEqual(len(self.groups(*flags, "--held", "cycles")), 2)
        self.refused("no counter is free for 'ref-cycles:u'",
                     "plan", "--cpu", "skylake", "-e", "ref-cycles", "--held", "ref-cycles")

    def test_shared_registers(self):
        def offcore(code, *values):
            return ",".join(f"cpu/config={code},offcore_rsp={value}/" for value in values)

        for cpu, events, passes in [
            ("skylake", offcore(0x1b7, 1, 2) + "," + offcore(0x1bb, 2), 1),
            ("skylake", offcore(0x1b7, 1, 2) + "," + offcore(0x1bb, 4), 2),
            ("skylake", "LLC-loads,LLC-loads:k,LLC-load-misses", 1),
            ("icelake", "LLC-loads,LLC-load-misses,LLC-stores", 2),
            ("icelake", "cpu/event=0xc6,umask=1,frontend=0x11/,cpu/r1c6,frontend=0x12/", 2),
            ("sapphirerapids", "uops_retired.ms,int_misc.unknown_branch_cycles", 2),
            ("sapphirerapids", offcore(0x12a, *range(1, 12)), 6),
            ("gracemont", offcore(0x1b7, 1, 2, 4), 2),
            ("alderlake", "cpu_core/LLC-loads/,cpu_core/LLC-stores/,cpu_atom/LLC-load-misses/", 1),
        ]:
            with self.subTest(cpu=cpu, events=events):
                self.assertEqual(len(self.groups("--cpu", cpu, "-e", events)), passes)
        self.assertIn("3 events need 3 offcore registers, where a pass has room for 1: "
                      "that takes 3",
                      self.output("plan", "--cpu", "skylake", "-e", offcore(0x1b7, 1, 2, 4),
                                  "--held", "LLC-loads"))

    def test_paired_counters(self):
        self.assertEqual(len(self.groups("--cpu", "zen4", "-e", "r103,r203,r403")), 1)
        self.assertEqual(len(self.groups("--cpu", "zen4", "-e", "r103,r203,r100000003,r1")), 1)
        plan = self.output("plan", "--cpu", "zen4", "-e", "r103,r203,r403", "--held", "cycles")
        self.assertRegex(plan, "r103:u +two of counters 0-5")
        self.assertIn("3 events need 6 places among counters 0-5, where a pass has room for 4",
                      plan)

    def test_events_that_share_a_fixed_counter(self):
        self.assertIn("r100:u  fixed counter\n",
                      self.output("plan", "--cpu", "icelake", "-e", "r100"))
        others = ",".join(f"r{umask}c4" for umask in range(1, 9))
        self.assertEqual(len(self.groups("--cpu", "icelake", "-e", f"{others},r1c0")), 1)
        self.assertEqual(len(self.groups("--cpu", "icelake", "-e", f"{others},r1c0,INSTR")), 2)

    def test_braces(self):
        flags = ["--cpu", "skylake", "-e"]
        self.assertEqual(len(self.groups(*flags, "r1,r2,r3,r4,r5,r6,r7,r8,r9,ra,rb,rc")), 3)
        self.assertEqual(len(self.groups(*flags, "{r1,r2,r3},{r4,r5,r6},{r7,r8,r9},{ra,rb,rc}")), 4)
        self.assertIn("{r1,r2,r3,r4,r5}: the events come from different passes",
                      self.output("plan", *flags, "{r1,r2,r3,r4,r5}"))

    def test_each_reason_is_given_once(self):
        plan = self.output("plan", "--cpu", "cortex-a72", "-m", "standard,tlb,stalls,topdown")
        notes = re.findall("NA in (.*): (.*)", plan)
        self.assertEqual(len(notes), 1, plan)
        self.assertRegex(notes[0][0], "L3_LOADS, .*TLB_MISS_PCT, .*BACKEND_STALL_PCT")

    def test_topdown_takes_one_pass(self):
        for cpu in ("skylake icelake sapphirerapids alderlake meteorlake lunarlake pantherlake "
                    "zen4 zen5 neoverse-v1 neoverse-n2 neoverse-v3").split():
            with self.subTest(cpu=cpu):
                self.assertEqual(len(self.groups("--cpu", cpu, "-m", "topdown")), 1)


class UserTables(Case):
    def check_kestrel(self):
        self.assertEqual(self.groups("--cpu", "kestrel", "-e", "spills,L2_MISSES,ticks"),
                         ["spills:u,ticks:u,instructions:u", "l2-misses:u,instructions:u"])
        self.assertEqual(machines.formulas("--cpu", "kestrel", **self.env)["MOVES_PKI"],
                         "1000 * ({spills:u} + {fills:u}) / {INSTR}")

    def test_a_new_cpu(self):
        self.table(USER_TABLE)
        self.check_kestrel()
        machines.make_x86(self.root, "KestrelCores-1-2-7")
        self.assertRegex(self.output("list", "spills"), "spills +r210 +Register spills")

    def test_the_example_in_the_manual(self):
        manual = (Path(__file__).parents[2] / "docs/events.md").read_text()
        self.table(re.search(r"```text\n(version 1\n.*?)```", manual, re.S)[1])
        self.check_kestrel()

    def test_as_other_editors_save_it(self):
        for text in ("\ufeff" + USER_TABLE.replace("\n", "\r\n"), USER_TABLE.replace("\n", "\r"),
                     USER_TABLE.replace("\n", " \t\n\n").rstrip(), USER_TABLE.upper(),
                     USER_TABLE.replace("    ", "\u00a0")):
            with self.subTest(text=text[:60]):
                self.table(text)
                self.check_kestrel()

    def test_the_folder_of_the_user(self):
        machines.write(self.root / "taskpmu/cpus.d/a.cpus", "version 1\ncpu any\nalias mine cycles")
        machines.write(self.root / "taskpmu/cpus.d/b.cpus",
                       "version 1\ncpu zen4\ncounters 2\nalias l2-misses r1")
        machines.write(self.root / "taskpmu/cpus.d/b.cpus~", "not a table")
        self.env["XDG_CONFIG_HOME"] = str(self.root)
        found = machines.listed("--cpu", "zen5", **self.env)["Portable aliases"]
        self.assertEqual((found["mine"], found["l2-misses"]), ("r76", "r1"))
        self.assertEqual(len(self.groups("--cpu", "zen4", "-e", "r1,r2,r4")), 3)

    def test_mistakes_name_their_line(self):
        for line, pattern in [
            ("evnt a event=1", "unknown keyword 'evnt'"),
            ("event a", "expected: event NAME TERMS"),
            ("event a event=1 Some words", "expected: event"),
            ("event a event=1 first", "no list of counters"),
            ('event a event=1 "open', "expected: event"),
            ("event a evnt=1", "no field 'evnt'"),
            ("event a event=0x100", "does not fit"),
            ("event a/b event=1", "is no name"),
            ("counters 99", "from 1 to 32"),
            ("register r 0 event=1", "from 1 to 32"),
            ("register r 1 event=1 LCC-*", "no field 'LCC-"),
            ("pair evnt=1", "no field 'evnt'"),
            ("like kestrel", "no cpu 'kestrel' is defined before"),
            ("match (", "no regular expression"),
            ("format f config:70", "no format"),
            ("version 2", "only tables of 'version 1'"),
            ("alias spills spills", "leads back to itself"),
            ("alias spills fills:k", "takes no mode"),
            ("event a\x1b[2J event=1", "control character"),
        ]:
            with self.subTest(line=line):
                self.table(USER_TABLE + line)
                self.refused(f"own.cpus:18: .*{pattern}",
                             "plan", "--cpu", "kestrel", "-e", "spills")

    def test_mistakes_in_formulas(self):
        for line, pattern in [
            ("define moves {spills} {fills}", "moves lacks an operator"),
            ("define moves ({spills}", r"lacks a '\)'"),
            ("define moves {spills", "lacks a '}'"),
            ("define moves 1 +", "lacks a number"),
            ("define moves 1 + moves", "refers to itself"),
            ("define moves " + "1+" * 200 + "1", "too long"),
            ("metric registers CYCLES 1", "column of the schema"),
        ]:
            with self.subTest(line=line[:40]):
                self.table(USER_TABLE + line)
                self.refused(pattern, "plan", "--cpu", "kestrel", "-m", "registers")

    def test_a_mistyped_name_in_a_formula_is_named(self):
        for formula, pattern in [("{spils}", "unknown event 'spils'"), ("mvoes", "'mvoes'")]:
            self.table(f"{USER_TABLE}metric registers MOVES_PKI 2 * {formula}")
            self.assertRegex(self.output("plan", "--cpu", "kestrel", "-m", "registers"),
                             f"NA in MOVES_PKI: .*{pattern}")

    def test_precedence(self):
        self.table(USER_TABLE + "metric registers X (1 - (2 - 3)) * -4 / (5 * 6) + min(7, 8.5 + 9)")
        self.assertEqual(machines.formulas("--cpu", "kestrel", **self.env)["X"],
                         "(1 - (2 - 3)) * (0 - 4) / (5 * 6) + min(7, 8.5 + 9)")

    def test_files_that_are_no_tables(self):
        for text, pattern in [("cpu a", "starts with 'version 1'"),
                              ("version 1\nalias a b", "put 'cpu NAME'"),
                              (USER_TABLE.encode("utf-16"), "save it as UTF-8")]:
            self.table(text)
            self.refused(pattern, "list", "--cpus")
        self.env["TASKPMU_CPUS"] = "/nonexistent.cpus"
        self.refused("cannot read the CPU table /nonexistent.cpus", "list", "--cpus")
