# SPDX-License-Identifier: GPL-2.0-only
"""taskpmu import: each format's definition, and files as people really save them."""
import csv
import gzip
import io
import json
import os
import random
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

FORMATS = Path(__file__).parent / "formats"


def fixture(name):
    return (FORMATS / name).read_text()


def run(data, *args):
    data = data.encode() if isinstance(data, str) else data
    return subprocess.run([os.environ["TASKPMU"], "import", "-", *args], input=data,
                          capture_output=True, check=False)


class ImportCase(unittest.TestCase):
    def output(self, data, *args):
        done = run(data, *args)
        self.assertEqual(done.returncode, 0, done.stderr.decode())
        return done.stdout.decode()

    def rows(self, data, *args):
        return list(csv.DictReader(io.StringIO(self.output(data, "-f", "csv", *args))))

    def check(self, row, **wanted):
        self.assertEqual({key: row.get(key) for key in wanted},
                         {key: str(value) for key, value in wanted.items()})

    def total(self, data, *args, **wanted):
        (row,) = self.rows(data, "--by", "total", *args)
        self.check(row, **wanted)
        return row

    def notes(self, data, *args):
        done = run(data, "-f", "csv", *args)
        self.assertEqual(done.returncode, 0, done.stderr.decode())
        return done.stderr.decode()

    def refused(self, data, pattern, *args):
        done = run(data, *args)
        self.assertEqual((done.returncode, done.stdout), (2, b""), done.stderr.decode())
        self.assertRegex(done.stderr.decode(), pattern)


class PerfStat(ImportCase):
    def test_modes_fill_their_keys(self):
        row = self.total(fixture("perf-stat.csv"), TIME_NS=1503250000, CYCLES=4000000123,
                         INSTR=6003080941, INSTR_K=7000, INSTR_UK=6003087941, CACHE_MISS="NA",
                         SWITCHES=12, IPC="1.5008", FLAGS="")
        self.assertEqual(row["cpu/event=0x3c,umask=0x1/u"], "77")
        self.assertEqual(self.total(fixture("perf-stat.csv").replace(",", ";")), row)

    def test_separators_and_decimal_commas(self):
        for separator in ",;\t|:":
            for mark in ".,":
                lines = [["1.25", "msec", "task-clock", "0.50%", "1250000", "100.00", "1", "CPUs"],
                         ["42", "", "Cycles:u", "1.10%", "625000", "49.50", "43", "K/sec"]]
                text = "\n".join(separator.join(line).replace(".", mark) for line in lines)
                with self.subTest(text):
                    self.total(text, TIME_NS=1250000, CYCLES=42, FLAGS="scaled", COVERAGE="49.5")

    def test_space_as_separator(self):
        text = fixture("perf-stat.csv").replace("0x3c,umask=0x1", "0x3c")
        self.assertEqual(self.rows(text.replace(",", " ")), self.rows(text))
        self.refused("took 5 cycles in 2 runs\n5 cycles\n", "no known format")

    def test_old_versions(self):
        self.total("1.500000,task-clock\n42,instructions:u\n", TIME_NS=1500000, INSTR=42)
        self.total("42,,instructions:u\n7,,cpu-cycles:u\n", INSTR=42, CYCLES=7)

    def test_spellings(self):
        for name in ("cpu_core/instructions:u/", "cpu_core/instructions/u", "instructions:upp",
                     "armv8_pmuv3_0/instructions/u", "INSTRUCTIONS:u", "cpu/instructions/u"):
            with self.subTest(name):
                self.total(f"42,,{name},10,100.00,,\n", INSTR=42)
        self.total("42,,instructions:h,10,100.00,,\n1,,cs,10,100.00,,\n", INSTR="NA")
        self.total("42,,branches:k,10,100.00,,\n", BRANCH_INSTR_K=42)

    def test_places(self):
        tail = ",,instructions:u,10,100.00,,\n"
        rows = self.rows(f"a,b-c-12,5{tail}1,,x-13,6{tail}")
        self.assertEqual([(r["NAME"], r["TID"], r["INSTR"]) for r in rows],
                         [("a,b-c", "12", "5"), ("1,,x", "13", "6")])
        self.check(self.rows(f"CPU0,5{tail}CPU11,6{tail}")[1], KIND="cpu", CPU=11, INSTR=6)
        for place in ("S0", "S0-D0-C1", "S0-D0-L3-ID0", "S0-D0-CLS2", "N0"):
            self.check(self.rows(f"1.000000001,{place},2,5{tail}")[0], NAME=place, INSTR=5)
        self.check(self.rows("5,,instructions:u,/web,10,100.00,,\n")[0], NAME="/web", INSTR=5)

    def test_number_of_cpus_is_no_part_of_the_count(self):
        for value in (42, 654321):
            self.total(f"S1,32,{value},,cycles:u,10,100.00,,\n", CYCLES=value)
        self.total("S1,32.0,42.0,,cycles:u,10.0,100.00,,\n", CYCLES=42)
        for value in ("12.50", "12,50"):
            self.total(f"N0,4,{value},msec,task-clock,10,100.00,,\n", TIME_NS=12500000)

    def test_nested_cgroups(self):
        def lines(**counts):
            return "".join(f"{count},,instructions:u,{name},10,100.00,,\n"
                           for name, count in counts.items())

        text = lines(**{"a/b/c": 10, "/a/": 700, "a/b": 200, "ab": 5, "a/x/y": 30})
        self.assertEqual([r["INSTR"] for r in self.rows(text)], ["10", "470", "190", "5", "30"])
        self.total(text, INSTR=705, FLAGS="")
        self.total(self.output(text, "-f", "csv"), INSTR=705)
        for outermost in ("/", ""):
            self.total(text + lines(**{outermost: 1000}), INSTR=1000)
        self.total(lines(**{"a": 9, "a/b": 10}), INSTR=10, FLAGS="estimate")

    def test_runs_appended_without_a_title(self):
        text = "10,,cycles:u,1000,100.00,,\n70,,instructions:u,{},100.00,,\n"
        self.total(text.format(7000), FLAGS="window")
        self.total(text.format(1010), FLAGS="")

    def test_coverage_is_written_back(self):
        text = "8,,cycles:u,10,25.00,,\n4,,instructions:u,40,100.00,,\n"
        self.assertEqual([line.split(",")[4] for line in self.output(text, "-x,").splitlines()],
                         ["25.00", "100.00"])

    def test_crash(self):
        for name in ("perf-stat.csv", "perf-stat.txt", "perf-stat.json"):
            (row,) = self.rows("./solve: Segmentation fault\n" + fixture(name), "--by", "total")
            self.assertIn("failed", row["FLAGS"])

    def test_other_tables_are_not_perfs(self):
        for row in ("0,cycles,880,99.5", "3,gcc,cycles,880,99.5", "0\tinstructions\t880\t100"):
            self.refused(f",event,count,share\n{row}\n", "line 2: .*table.*index")
        self.refused("0,apples,880,99.5\n", "no known format")

    def test_metric_only(self):
        for text in (" Performance counter stats for 'a':\n\n   GHz   insn per cycle\n"
                     "   3.1             1.20\n\n   1.000000000 seconds time elapsed\n",
                     "#           time   insn per cycle\n     1.000100000     1.20\n",
                     "GHz,insn per cycle,\n3.1,1.20,\n",
                     '{"GHz" : "3.1", "insn per cycle" : "1.20"}\n'):
            self.refused(text, "fix: .*without --metric-only")

    def test_intervals_and_their_summary(self):
        tail = ",,instructions:u,10,100.00,,\n"
        text = f"   1.000000001,5{tail}   2.000000002,<not counted>{tail}   3.000000003,6{tail}"
        for summary in ("", f"summary,11{tail}", f"11{tail}"):
            self.total(text + summary, INSTR=11, FLAGS="")
        self.assertEqual([(r["T_NS"], r["INSTR"]) for r in self.rows(text, "--intervals")],
                         [("1000000001", "5"), ("2000000002", "NA"), ("3000000003", "6")])
        self.total(text + "4.000000004,<not counted>,,instructions:u,0,0.00,,\n", FLAGS="partial")

    def test_event_in_two_groups_counts_once(self):
        self.total("90,,cycles:u,4,40.00,,\n100,,cycles:u,6,60.00,,\n", CYCLES=100, COVERAGE=60.0)

    def test_appended_runs_need_a_choice(self):
        text = "".join(f"# started on x\n\n{n},,cycles:u,1,100.00,,\n" for n in (5, 6, 7))
        self.refused(text, r"line 6: .*more than one run\n.*--dump")
        self.total(text, "--dump", "2", CYCLES=6)
        self.total(text, "--dump", "last", CYCLES=7)
        self.refused(text, "no dump 4: the file holds 3", "--dump", "4")

    def test_hybrid(self):
        def lines(core, atom, clock=""):
            return (f"{core[0]},,cpu_core/cycles/u,{core[1]},{core[2]}.00,,\n"
                    f"{atom[0]},,cpu_atom/cycles/u,{atom[1]},{atom[2]}.00,,\n"
                    + (clock and f"1.00,msec,task-clock,{clock},100.00,,\n"))

        # A task: 3000 cycles in three quarters of its time, and 500 in the rest.
        self.total(lines((4000, 750, 75), (2000, 250, 25)), CYCLES=3500, FLAGS="scaled")
        self.total(lines((4000, 995, 99), (2000, 5, 0)), CYCLES=3990)
        self.total(lines((4000, 1000, 100), ("<not counted>", 0, 0)), CYCLES=4000, FLAGS="")
        self.total(lines((4000, 375, 37), (2000, 125, 12), 1000), CYCLES=3500, COVERAGE=49.0)
        # The whole machine: in full, multiplexed on unequal and on equal numbers of CPUs.
        self.total(lines((4000, 800, 100), (2000, 400, 100)), CYCLES=6000, FLAGS="")
        self.total(lines((4000, 400, 50), (2000, 200, 50)), CYCLES=6000, COVERAGE=50.0)
        self.total(lines((4000, 400, 50), (2000, 400, 50), 1600), CYCLES=6000)
        text = (" Performance counter stats for '{}':\n"
                "   4,000   cpu_core/cycles/u   # 1.0 GHz   (75.00%)\n"
                "   2,000   cpu_atom/cycles/u               (25.00%)\n")
        self.total(text.format("./a"), CYCLES=3500)
        self.total(text.format("system wide"), CYCLES=6000)

    def test_json(self):
        text = fixture("perf-stat.json")
        self.total(text, INSTR=9007199254741000, TIME_NS=2500000, COVERAGE=50.0)
        german = text.replace(".000000", ",000000").replace("2.5", "2,5").replace("0.00,", "0,00,")
        self.assertEqual(self.rows(german), self.rows(text))
        objects = [{"cpu": str(cpu), "counter-value": f"{cpu + 5}.000000", "event": "cycles:u",
                    "pcnt-running": 100.0} for cpu in (0, 1)]
        for layout in (json.dumps(objects), json.dumps(objects, indent=2, sort_keys=True),
                       "\n".join(json.dumps(each, indent=2) for each in objects)):
            self.assertEqual([(r["CPU"], r["CYCLES"]) for r in self.rows(layout)],
                             [("0", "5"), ("1", "6")])
        self.refused(text[:-120], "line 4: .*damaged")

    def test_text_in_every_locale(self):
        text = fixture("perf-stat.txt")
        for group, mark in ((",", "."), (".", ","), (" ", ","), ("\u202f", ","), ("\u2019", "."),
                            ("", ".")):
            with self.subTest(group):
                self.total(text.translate({ord(","): group, ord("."): mark}), TIME_NS=1503250000,
                           FAULTS=1000, CYCLES=4000000123, INSTR=6003080941, FLAGS="")
        self.total(text.replace("6,003,080,941", "6,00,30,80,941"), INSTR=6003080941)

    def test_text_modes(self):
        self.total(" Performance counter stats for 'a' (3 runs):\n"
                   "   12.500000   task-clock (msec)  # 1.0 CPUs utilized  ( +-  1.00% )\n"
                   "   1,200   instructions:u   # 0.50 insn per cycle\n"
                   "                            # 0.25 stalled cycles  ( +- 0.10% )  (83.33%)\n",
                   TIME_NS=12500000, INSTR=1200, COVERAGE=83.33)
        rows = self.rows("#           time CPU                    counts unit events\n"
                         "     1.000100000 CPU1         100      instructions:u\n"
                         "12 apples\n"
                         "     2.000100000 CPU1       1,100      instructions:u\n"
                         " Performance counter stats for 'system wide':\n"
                         "CPU1       1,200      instructions:u\n")
        self.assertEqual([(r["CPU"], r["INSTR"]) for r in rows], [("1", "1200")])
        self.check(self.rows(" Performance counter stats for 'system wide':\n"
                             "S0-D0-C1           2            123 456      cycles:u\n")[0],
                   NAME="S0-D0-C1", CYCLES=123456)
        self.check(self.rows(" Performance counter stats for process id '7':\n"
                             "     Web Content-71        5      cycles:u\n")[0],
                   NAME="Web Content", TID=71, CYCLES=5)

    def test_damage_names_line_and_cause(self):
        text = fixture("perf-stat.csv")
        self.refused(text.replace("6003080941", "6.0E+09"), r"line 5: .*6\.0E\+09.*last digits")
        self.refused(text.replace("1503.25", "####"), "line 3: .*damaged")
        self.refused(text.replace("7000", "7,000"), "line 7: .*damaged")
        self.refused(text.replace("7000", "9" * 20), "line 7: .*64 bits")
        self.refused(text + "123,,branch-mi", "line 12: .*cut short")
        self.refused(fixture("perf-stat.txt").replace("6,003,080,941", "6.0E+09"), "line 7: ")


class Samples(ImportCase):
    def test_script(self):
        web, child = self.rows(fixture("perf-script.txt"))
        self.check(web, NAME="Web Content", PID=700, TID=701, CYCLES=250000, FLAGS="sampled")
        self.check(child, NAME="gzip", CYCLES=250000, INSTR_UK=4000, SAMPLES=3)
        self.assertEqual([(r["CPU"], r["CYCLES"])
                          for r in self.rows(fixture("perf-script.txt"), "--by", "cpu")],
                         [("0", "100000"), ("1", "400000")])

    def test_script_fields(self):
        self.check(self.rows(" 7/8   100 cycles:u: \n 7/8   50 cycles:u: \n")[0], TID=8, CYCLES=150)
        self.check(self.rows("  sh  8  1.5:  100 cycles:u: \n")[0], TID=8, PID="NA", CYCLES=100)
        text = "  sh  8  1.5: cycles:u: \n  cc  9  1.6: cycles:u: \n  sh  8  1.7: cycles:u: \n"
        self.assertEqual([(r["TID"], r["SAMPLES"], r["CYCLES"]) for r in self.rows(text)],
                         [("8", "2", "NA"), ("9", "1", "NA")])

    def test_script_functions(self):
        text = ("a 1 1.5: 10 cycles:u:  4005d6 f(int) const+0x16 (/bin/a)\n"
                "a 1 1.6: 20 cycles:u: \n\t    4005d6 f(int) const (/bin/a)\n\t  40 main+0x1\n\n"
                "a 1 1.7: 40 cycles:u: \n"
                "a 1 1.8: 80 cycles:u:  ffff0 do_irq ([kernel.kallsyms])\n")
        self.assertEqual([(r["NAME"], r["CYCLES"]) for r in self.rows(text, "--by", "function")],
                         [("f(int) const", "30"), ("[unknown]", "40"), ("do_irq", "80")])

    def test_report(self):
        text = fixture("perf-report.txt")
        self.assertEqual([(r["TID"], r["NAME"], r["CYCLES"]) for r in self.rows(text)],
                         [("701", "Web Content", "2000"), ("800", "gzip", "1300"),
                          ("NA", "not listed", "200")])
        self.check(self.rows(text, "--by", "function")[2], NAME="page_fault", CYCLES=300)

    def test_report_without_periods(self):
        rows = self.rows("# Samples: 3  of event 'cycles:u'\n# Event count (approx.): 3000000\n"
                         "# Overhead,  Samples,  Pid:Command\n 66.67% , 2 , 5:a,b\n"
                         " 33,33% , 1 , 6:c\n")
        self.assertEqual([(r["NAME"], r["CYCLES"]) for r in rows],
                         [("a,b", "2000000"), ("c", "1000000")])


class Simulators(ImportCase):
    def test_gem5_old_names_and_switched_cpu(self):
        self.check(self.rows(fixture("gem5-old.txt"))[1], NAME="system.switch_cpus", INSTR=900,
                   CYCLES=4000, BRANCH_INSTR=100, BRANCH_MISSES=11, L1_LOADS=400, L1_MISSES=30,
                   L2_MISSES=20, CACHE_MISS=20, TLB_LOADS="NA")

    def test_gem5_dumps(self):
        text = fixture("gem5-new.txt")
        first, second, shared = self.rows(text, "--dump", "2")
        self.check(first, CPU=0, INSTR=2000, CYCLES=4000, L1_MISSES=200, BRANCH_MISSES=20)
        self.check(second, CPU=1, INSTR=1000, L1_LOADS=500, L1_MISSES=0)
        self.check(shared, CPU="NA", L2_MISSES=40, INSTR="NA")
        self.total(text, "--dump", "last", INSTR=6000)
        # The third dump holds the second, and a reset follows the first.
        self.total(text, INSTR=7500, CYCLES=20000, FLAGS="")
        self.refused(text[:-60], "dump 3 is cut short")
        self.total(text[:-60], "--dump", "1", INSTR=1500)
        self.refused(text + text, "more than one run")

    def test_gem5_ruby_and_sim_insts(self):
        text = fixture("gem5-old.txt").replace("committedInsts", "numInsts").replace(
            "system.cpu.dcache.overall_misses::total",
            "system.ruby.l1_cntrl0.L1Dcache.m_demand_misses")
        self.total(text, INSTR=900, L1_MISSES=30)

    def test_gem5_levels(self):
        def stats(*caches):
            return "simInsts 9\nsystem.cpu.numCycles 9\n" + "".join(
                f"{name}.m_demand_accesses 500\n{name}.m_demand_misses {misses}\n"
                for name, misses in zip(caches, (300, 50, 7, 1)))

        for caches in (("system.cpu.dcache", "system.cpu.l2cache", "system.l2"),
                       ("system.ruby.l0_cntrl0.Dcache", "system.ruby.l1_cntrl0.cache",
                        "system.ruby.l2_cntrl0.L2cache", "system.ruby.l0_cntrl0.Icache"),
                       ("ruby_system.l1_controllers.Dcache", "ruby_system.l2_controllers.cache",
                        "ruby_system.l3_controllers.L2cache"),
                       ("system.cpu.l1d.cache", "system.cpu.l2.cache",
                        "system.ruby.hnf.cntrl.cache", "system.cpu.l1i.cache")):
            with self.subTest(caches):
                self.total(stats(*caches), L1_MISSES=300, L2_MISSES=50, L3_MISSES=7, CACHE_MISS=7)
        self.total(stats("system.cpu.dcache", "system.cpu.l2", "system.l2", "system.l3"),
                   L2_MISSES=50, L3_MISSES=7, CACHE_MISS=1)
        for caches in (("system.cpu.dcache", "system.big.l2", "system.little.l2"),
                       ("ruby.l1_cntrl0.L1Dcache", "ruby.l2_cntrl0.L2cache",
                        "ruby.l2_cntrl1.L2cache")):
            self.total(stats(*caches), L2_MISSES=57, L3_MISSES="NA", CACHE_MISS=57)

    def test_gem5_fills_and_idle_cycles(self):
        text = ("simInsts 9\nsystem.cpu.numCycles 800\nsystem.cpu.idleCycles 650\n"
                "system.cpu.dcache.overallMisses::total 70\n"
                "system.cpu.dcache.overallMshrMisses::total 12\n")
        self.total(text, CYCLES=800, IDLE_CYCLES=650, L1_MISSES=70, L1_FILLS=12)
        self.assertRegex(self.notes(text), "(?s)pending miss.*650 idle cycles")

    def test_gem5_excerpt(self):
        text = "simInsts  900\nboard.processor.cores.core.numCycles  1800\n"
        self.total(text, INSTR=900, CYCLES=1800)
        self.refused(text + text, "line 3: simInsts stands twice")

    def test_callgrind(self):
        text = fixture("callgrind.txt")
        self.total(text, INSTR=1000, CYCLES="NA", L1_LOADS=300, L1_MISSES=20, CACHE_LOADS=30,
                   CACHE_MISS=6, BRANCH_INSTR=100, BRANCH_MISSES=10, Dw=50)
        self.assertEqual([(r["NAME"], r["INSTR"]) for r in self.rows(text, "--by", "function")],
                         [("main", "100"), ("search(int, char)", "900")])
        self.total(text[:text.index("totals:")], INSTR=1002)
        self.total(text + text, INSTR=2000)
        self.total(text + text, "--dump", "2", INSTR=1000)

    def test_cachegrind(self):
        text = fixture("cachegrind.txt")
        self.total(text, INSTR=120, L1_LOADS=40, CACHE_MISS=2, BRANCH_INSTR="NA", FLAGS="")
        self.check(self.rows(text, "--by", "function")[0], NAME="main", INSTR=120)
        self.total(text[:text.index("fl=inline")], INSTR=100, FLAGS="partial")

    def test_real_valgrind(self):
        for tool in ("cachegrind", "callgrind"):
            with self.subTest(tool), tempfile.NamedTemporaryFile() as out:
                log = subprocess.run(["valgrind", f"--tool={tool}", "--cache-sim=yes",
                                      "--branch-sim=yes", f"--{tool}-out-file={out.name}", "true"],
                                     capture_output=True, text=True, check=True).stderr
                wanted = {key: re.search(label + r": +([\d,]+)", log)[1].replace(",", "")
                          for key, label in (("INSTR", "I +refs"), ("CACHE_LOADS", "LL refs"),
                                             ("CACHE_MISS", "LL misses"),
                                             ("BRANCH_INSTR", "Branches"),
                                             ("BRANCH_MISSES", "Mispredicts"))}
                text = Path(out.name).read_text()
                self.total(text, **wanted)
                self.assertEqual(sum(int(r["INSTR"]) for r in self.rows(text, "--by", "function")),
                                 int(wanted["INSTR"]))

    def test_champsim(self):
        text = fixture("champsim.txt")
        self.total(text, INSTR=2002, CYCLES=4501, L1_LOADS=300, TLB_MISSES=4, CACHE_MISS=30)
        self.check(self.rows(text)[0], CPU=1, L1_MISSES=30, CACHE_MISS=5)
        self.refused(text[:text.index("Region")], "ends before 'Region of Interest")
        old = "Region of Interest Statistics\n" + "".join(
            f"CPU {n} cumulative IPC: 1 instructions: 9 cycles: 9\n"
            f"LLC TOTAL     ACCESS: 9  HIT: 1  MISS: {n + 7}  MISS %: 88\n" for n in (0, 1))
        self.assertEqual([r["CACHE_MISS"] for r in self.rows(old)], ["7", "8"])
        old += "".join(f"CPU {n} Branch Prediction Accuracy: 9% MPKI: {n}.5\n" for n in (0, 1))
        self.assertEqual([r["BRANCH_MPKI"] for r in self.rows(old)], ["0.5", "1.5"])
        self.total(old.replace("cumul", "cummul"), INSTR=18, BRANCH_MPKI="1.0")

    def test_champsim_rates_are_weighted(self):
        text = "Region of Interest Statistics\n" + "".join(
            f"CPU {cpu} cumulative IPC: 1 instructions: {count} cycles: 9\n"
            f"CPU {cpu} Branch Prediction Accuracy: 9% MPKI: {rate}\n"
            for cpu, count, rate in ((2, 100, 30), (1, 100, 10), (0, 200, 2)))
        text += "LLC TOTAL ACCESS: 9 HIT: 1 MISS: 8\n"
        self.total(text, BRANCH_MPKI="11.0")
        self.total(self.output(text, "-f", "csv"), BRANCH_MPKI="11.0")

    def test_champsim_json(self):
        def cache(hits, misses):
            return {"LOAD": {"hit": hits, "miss": misses}, "miss latency": None,
                    "RFO": {"hit": [1, 1], "miss": [2, 0]}}

        region = {"DRAM": [{}], "LLC": cache([5, 6], [7, 8]), "cpu1_L1D": cache([0, 90], [0, 10]),
                  "cpu0_STLB": cache([1, 0], [3, 0]),
                  "cores": [{"instructions": 1000 * n, "cycles": 800 * n,
                             "mispredict": {"BRANCH_RETURN": n, "BRANCH_CONDITIONAL": 4}}
                            for n in (1, 3)]}
        phases = [{"name": name, "roi": region, "sim": {"cores": [{"instructions": 1}]}}
                  for name in ("Warmup", "Simulation")]
        for text in (json.dumps(phases), json.dumps(phases, indent=2)):
            self.total(text, "--from", "champsim", INSTR=4000, CYCLES=3200, BRANCH_MISSES=12,
                       BRANCH_MPKI="3.0", L1_LOADS=100, L1_MISSES=10, L3_MISSES=15, CACHE_LOADS=30,
                       CACHE_MISS=17, TLB_WALKS=5)
            self.check(self.rows(text)[1], CPU=1, INSTR=3000, L3_MISSES=8)
            self.refused(text[:-9], "cut short")
            self.refused(text + text, "more than one run")

    def test_sniper(self):
        text = fixture("sniper.txt")
        self.total(text, INSTR=1500, CYCLES=4000, BRANCH_INSTR=150, BRANCH_MISSES=15,
                   TLB_MISSES=4, L1_MISSES="NA", L2_MISSES=8, CACHE_LOADS=40)
        for separator in ";,\t":
            saved = "".join(separator.join(f'"{cell}"' for cell in line.split("|") + [""]) + "\n"
                            for line in text.replace(" 1000", "1,000").splitlines())
            self.assertEqual(self.rows(saved), self.rows(text))
        summed = text.replace("Core 1", "Core 1 | Sum").replace(" 500\n", " 500 | 1500\n")
        self.total(summed, INSTR=1500, CYCLES=4000)
        self.refused(text.replace("Instructions", "x"), "no 'Instructions'")
        self.refused(text.replace("|        500", ""), "line 2: 1 values .* 2 cores")

    def test_sniper_nuca(self):
        text = fixture("sniper.txt") + ("  NUCA cache | |\n  num cache accesses | 5 | 3\n"
                                        "  num cache misses | 2 | 1\nDRAM summary | |\n")
        self.total(text, L2_MISSES=8, L3_LOADS=8, L3_MISSES=3, CACHE_MISS=3)
        third = "Cache L3 | |\nnum cache accesses | 9 | 9\nnum cache misses | 4 | 4\nNUCA"
        self.total(text.replace("NUCA", third), L3_MISSES=8, CACHE_LOADS=8, CACHE_MISS=3)
        self.total(text.replace("I-TLB", "L2 TLB"), TLB_MISSES=4, TLB_WALKS=198)

    def test_qemu(self):
        self.total(fixture("qemu.txt"), INSTR=750)
        self.total("insns: 42\n", INSTR=42)
        self.refused(fixture("qemu.txt").replace("750", "751"), "line 4: .*add up to 750")


class OwnFiles(ImportCase):
    def test_csv(self):
        text = fixture("own.csv")
        first, second, irq = self.rows(text)
        self.check(first, NAME="make, all", STATE="exited", INSTR=6003080941, SHARE="1.0")
        self.check(second, NAME="'=cc", FLAGS="partial+gap", SHARE="0.125")
        self.check(irq, KIND="irq", ID=27, PID="NA", CPU=0)
        self.total(text, INSTR_K=1020)
        self.total(text + "idle" + ",NA" * 7 + ",,1,0,0,NA,3,0,NA\n", INSTR_K=6023)

    def test_json(self):
        text = fixture("own.json")
        for layout in (text, json.dumps(json.loads(text)), "log\n" + text):
            self.total(layout, INSTR=18000000000000000005, FLAGS="gap")
        again = json.loads(self.output(text, "-f", "json"))
        self.assertEqual((again["command"], again["trials"], again["rows"][0]["TAG"]),
                         ("make all", 10, "007"))
        self.assertEqual(again["events"][0]["encodings"][0]["config"], "0x1")
        self.total(text.replace(": 10,", ": 10.0,"), CYCLES_PER_TRIAL="5.0")
        self.refused(text.replace('version": 1', 'version": 2'), "schema version 2")
        self.refused(text[:-40], "line 12: .*cut short")

    def test_reused_pids(self):
        header = "KIND,ID,PID,TID,PPID,NAME,INSTR\n"
        lines = ["task,1,7,7,1,a,1\n", "task,2,7,8,1,a,2\n", "task,3,7,7,1,a,40\n",
                 "task,4,7,8,1,a,50\n"]
        for order in (lines, lines[::-1], lines + [line[:-1] + "00\n" for line in lines]):
            rows = self.rows(header + "".join(order), "--by", "process")
            self.assertEqual(sorted(int(r["INSTR"]) for r in rows),
                             [3, 90] if len(order) == 4 else [303, 9090])
        joined = header + lines[0] + header + "task,1,9,9,1,b,5\n"
        self.assertEqual([r["PID"] for r in self.rows(joined, "--by", "process")], ["7", "9"])

    def test_saved_by_a_spreadsheet(self):
        text = fixture("own.csv")
        table = list(csv.reader(io.StringIO(text)))

        def save(change=lambda cell: cell, rows=table, **dialect):
            out = io.StringIO()
            csv.writer(out, **dialect).writerows([change(cell) for cell in row] for row in rows)
            return out.getvalue()

        def german(cell):
            return f"{int(cell):,}".replace(",", ".") if cell.isdigit() else cell.replace(".", ",")

        forms = {
            "german": save(german, delimiter=";"),
            "tabs": save(delimiter="\t"),
            "quoted": save(quoting=csv.QUOTE_ALL),
            "grouped": save(lambda cell: f"{int(cell):,}" if cell.isdigit() else cell),
            "floats": save(lambda cell: cell + ".0" if cell.isdigit() else cell),
            "whole ratio": text.replace(",1.0\n", ",1\n"),
            "rounded ratio": text.replace("3.5808", "3.58"),
            "exact exponent": text.replace("6003080941", "6.003080941E+09"),
            "lower case": text.replace("KIND", "kind").replace("INSTR_K", "Instr k "),
            "padding": "sep=,\nMy run,,\n\n" + text.replace("\n", ",\n") + ",,,\n",
            "total": text + "Total" + "," * 10 + "1,6003081941,,,,\n",
        }
        for name, form in forms.items():
            with self.subTest(name):
                self.assertEqual(self.rows(form), self.rows(text))

    def test_damage_names_line_and_cause(self):
        text = fixture("own.csv")
        self.refused(text.replace("6003080941", "6.0E+09"), "line 2: INSTR: .*last digits")
        self.refused(text.replace("2000", "-2000"), "line 3: CYCLES: .*negative")
        self.refused(text.replace("2000", "20.5"), "line 3: CYCLES: .*whole")
        self.refused(text.replace("0.5", "0,5"), "line 3: ")
        self.refused(text[:-8], "line 4: the row has 14 fields")
        self.refused(text.replace('all"', "all"), "quoted field")
        self.refused(text.replace("gap", "gaps"), "line 3: FLAGS")
        self.refused(text.replace("INSTR_K", "instr"), "two columns")
        self.refused("KIND;NAME;INSTR\ntask;a;1.000\n", "line 2: .*decimal mark or a thousands")

    def test_seeded_round_trips(self):
        pieces = ["a", "NA", " ", ",", ";", '"', "'", "=", "-", "\\x0a", "\\xff", "\\", "é", "7"]
        for seed in range(12):
            rng = random.Random(seed)
            rows = [{"KIND": rng.choice(["task", "irq", "region", "overflow"]), "ID": n,
                     "NAME": "".join(rng.choices(pieces, k=rng.randrange(1, 5))),
                     "FLAGS": rng.choice(["", "gap", "partial+scaled"]),
                     "INSTR": rng.choice([None, 0, rng.getrandbits(rng.randrange(1, 59))]),
                     "CYCLES": rng.getrandbits(40), "r00c0:k": rng.getrandbits(20),
                     "RATE": rng.randrange(10**6) / 1000} for n in range(30)]
            text = json.dumps({"schema_version": 1, "rows": rows})
            for step in (["-f", "csv", "-x", rng.choice(",;\t|")], ["-f", "json"]):
                text = self.output(text, *step)
            with self.subTest(seed):
                back = json.loads(text)["rows"]
                self.assertEqual([{key: row[key] for key in rows[0]} for row in back], rows)
                wanted = sum(r["CYCLES"] for r in rows if r["KIND"] in ("task", "overflow"))
                self.total(self.output(text, "-f", "perf"), CYCLES=wanted)


class AnyFile(ImportCase):
    def test_encodings_line_ends_and_logs(self):
        for path in sorted(FORMATS.iterdir()):
            text = path.read_text()
            wanted = self.rows(text)
            forms = [("\ufeff" + text.replace("\n", "\r\n")), text.replace("\n", "\r"),
                     text.encode("utf-16"),
                     text if "own" in path.name else re.sub(r"(?<!\d) ", "\xa0", text),
                     "\x1b[1mbuild: 12,ok\x1b[0m\n[ 10%] step 3: done\n\n" + text.rstrip("\n")]
            for number, form in enumerate(forms):
                with self.subTest(file=path.name, form=number):
                    self.assertEqual(self.rows(form), wanted)

    def test_no_cut_inside_a_line_is_silent(self):
        for path in sorted(FORMATS.iterdir()):
            text = path.read_text().rstrip()
            wanted = run(text + "\n", "-f", "csv").stdout
            for cut in (text[:-1], text[:-4], text[:len(text) * 3 // 4].rstrip()):
                done = run(cut, "-f", "csv")
                with self.subTest(file=path.name, end=cut[-20:]):
                    self.assertTrue(done.returncode == 2 or b"cut short" in done.stderr
                                    or done.stdout == wanted, done.stderr)

    def test_cut_between_lines(self):
        lines = [f"{time}.000000001,5,,{event}:u,10,100.00,,\n"
                 for time in (1, 2) for event in ("cycles", "instructions")]
        self.total("".join(lines), FLAGS="")
        self.total("".join(lines[:-1]), CYCLES=10, INSTR=5, FLAGS="partial")
        for name, end in (("perf-stat.txt", "     6,003"), ("sniper.txt", "Cache Summary"),
                          ("champsim.txt", "cpu1->LLC"), ("callgrind.txt", "fn=(2)\n")):
            self.assertIn("cut short", self.notes(fixture(name).split(end)[0]), name)
        self.check(self.rows(fixture("callgrind.txt").split("fn=(2)\n")[0], "--by", "function")[0],
                   FLAGS="partial")
        self.refused("*** ChampSim\nNumber of CPUs: 3\n" + fixture("champsim.txt"), "2 of its 3")
        self.total("# Samples: 4  of event 'cycles:u'\n# Event count (approx.): 4000\n"
                   "# Overhead,  Samples,  Pid:Command\n 75.00% , 3 , 5:a\n", CYCLES=4000)

    def test_line_ends_across_reads(self):
        for size in range(65533, 65538):
            self.refused("x" * size + "\r\ninsns: 1.5\r\n", "line 2: ")

    def test_utf16_across_reads(self):
        text = "KIND,NAME,INSTR\n" + "task,\U0001f600\u00e9,1\n" * 9000
        for order in ("utf-16-le", "utf-16-be"):
            data = ("\ufeff" + text).encode(order)
            (row,) = self.rows(data, "--by", "name")
            self.check(row, NAME="\U0001f600\u00e9", INSTR=9000)
            self.refused(data[:-1], "UTF-16 text is damaged")

    def test_other_files(self):
        self.refused("", "empty")
        self.refused("hello, world\n1,2,3\n", "no known format")
        self.refused(gzip.compress(b"insns: 1\n"), "zcat")
        self.refused(b"PERFILE2\0\0", "perf script")
        self.refused("insns: 1\n", "not in that format", "--from", "gem5")
        self.refused(fixture("own.csv").replace("live", "li\0\0"), "line 3: .*NUL")

    def test_limits(self):
        self.refused("x" * (2 << 20), "line 1: .*1 MiB")
        late = ("x" * 4095 + "\n") * 4200 + "insns: 1\n"
        self.refused(late, "first 16 MiB")
        self.total(late, "--from", "qemu", INSTR=1)
        self.refused("KIND,ID,NAME," + ",".join(f"c{n}" for n in range(5000)), "4096 columns")


if __name__ == "__main__":
    unittest.main()
