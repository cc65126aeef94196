# SPDX-License-Identifier: GPL-2.0-only
"""taskpmu compare on files: values, tolerances, warnings and suites."""
import json
import re
import statistics
import unittest
from fnmatch import fnmatch

from cli_case import FORMATS, FolderCase, perf_stat, table


class CompareCase(FolderCase):
    def compare(self, *args, status=0):
        return {(row["SCOPE"], row["METRIC"]): row
                for row in self.rows("compare", *args, status=status)}

    def files(self, exact, other):
        return self.write("exact", exact), self.write("other", other)


class TwoFiles(CompareCase):
    def test_csv(self):
        files = self.files(table({"INSTR": 600, "CYCLES": 500, "L1_LOADS": 1},
                                 {"INSTR": 400, "CYCLES": 1500},
                                 {"KIND": "irq", "INSTR": 77, "CYCLES": 77})
                           .replace(",L1_LOADS", ",WEIGHT"),
                           perf_stat(instructions_u=1003, cycles_u=1000))
        self.assertEqual(self.taskpmu("compare", *files, "-f", "csv"),
                         "SCOPE,METRIC,EXACT,OTHER,DIFF,DIFF_PCT,NOTE\n"
                         "total,CYCLES,2000,1000,-1000,-50.0,\n"
                         "total,INSTR,1000,1003,3,0.3,\n"
                         "total,IPC,0.5,1.003,0.503,100.6,\n")
        self.assertEqual(self.stderr, "taskpmu: only in EXACT: WEIGHT\n")
        self.assertRegex(self.taskpmu("compare", *files), r"INSTR +1,000 +1,003 +\+3 +\+0\.30%")
        self.assertEqual(json.loads(self.taskpmu("compare", *files, "-f", "json"))["rows"][0],
                         {"SCOPE": "total", "METRIC": "CYCLES", "EXACT": 2000, "OTHER": 1000,
                          "DIFF": -1000, "DIFF_PCT": -50.0, "NOTE": ""})

    def test_tolerances(self):
        files = self.files(table({"INSTR": 1000, "CYCLES": 2000}),
                           table({"INSTR": 1003, "CYCLES": 1900}))
        for status, *limits in ((0, "6"), (1, "5.5"), (0, "instr=0.3%"), (1, "INSTR=0.29"),
                                (1, "INSTR=0", "10"), (0, "IPC=6", "CYCLES=5", "1"),
                                (0, "INSTR=0", "INSTR=1")):
            with self.subTest(limits):
                self.compare(*files, *(f"--tolerance={limit}" for limit in limits), status=status)
        rows = self.compare(*files, "--tolerance", "1", "--only", "instr,cycles", status=1)
        self.assertEqual([row["NOTE"] for row in rows.values()], ["outside 1%", ""])

    def test_counts_keep_all_their_digits(self):
        files = self.files(table({"INSTR": 2**64 - 2}), f"insns: {2**64 - 3}\n")
        self.check(self.compare(*files, "--tolerance", "0", status=1)["total", "INSTR"],
                   EXACT=2**64 - 2, OTHER=2**64 - 3, DIFF=-1)

    def test_zero(self):
        files = self.files(table({"INSTR": 0, "L1_MISSES": 0}), table({"INSTR": 0, "L1_MISSES": 4}))
        rows = self.compare(*files, "--tolerance", "1000", status=1)
        self.check(rows["total", "INSTR"], DIFF_PCT="0.0", NOTE="")
        self.check(rows["total", "L1_MISSES"], DIFF_PCT="NA", NOTE="outside 1000%; EXACT is 0")

    def test_modes(self):
        both = perf_stat(instructions=1100)
        rows = self.compare(*self.files(table({"INSTR": 1000, "INSTR_K": 100}), both), "--strict",
                            "--tolerance", "INSTR=0")
        self.check(rows["total", "INSTR_UK"], EXACT=1100, NOTE="EXACT adds user and kernel")
        files = self.files(table({"INSTR": 1000}), both)
        self.check(self.compare(*files)["total", "INSTR"], DIFF=100,
                   NOTE="modes differ: user against user+kernel")
        self.assertIn("warning: modes differ", self.stderr)
        self.compare(*files, "--strict", status=1)
        files = self.files(table({"INSTR": 1000, "INSTR_K": 100}), "insns: 1100\n")
        self.check(self.compare(*files)["total", "INSTR"], DIFF=100)
        self.check(self.compare(*files, "--full-system")["total", "INSTR_UK"], DIFF=0)
        self.refused("nothing in common", "compare", *self.files(table({"INSTR_K": 1}), both))

    def test_only_the_scaled_events_are_marked(self):
        files = self.files(table({"INSTR": 10, "CYCLES": 10}),
                           perf_stat(instructions_u=10) + perf_stat("25.00", cycles_u=10))
        scaled = "OTHER is scaled (coverage 25.0%)"
        self.assertEqual([row["NOTE"] for row in self.compare(*files).values()],
                         [scaled, "", scaled])
        self.assertIn("warning: OTHER is flagged scaled", self.stderr)

    def test_flags_and_cache_levels(self):
        exact = json.dumps({"schema_version": 1, "arch": "aarch64",
                            "rows": [{"KIND": "task", "FLAGS": "gap", "CACHE_MISS": 5}]})
        rows = self.compare(self.write("exact", exact), FORMATS / "callgrind.txt")
        self.check(rows["total", "CACHE_MISS"], NOTE="EXACT is gap; cache levels differ")

    def test_dump_applies_to_the_simulator(self):
        rows = self.compare(self.write("exact", table({"INSTR": 3000})), FORMATS / "gem5-new.txt",
                            "--dump", "2")
        self.check(rows["total", "INSTR"], DIFF=0)

    def test_rows(self):
        exact = self.write("exact", table({"KIND": "function", "NAME": "main", "INSTR": 80},
                                          {"KIND": "function", "NAME": "=f", "INSTR": 1}))
        rows = self.compare(exact, FORMATS / "callgrind.txt", "--by", "function")
        self.check(rows["main", "INSTR"], OTHER=100, DIFF_PCT="25.0")
        self.assertIn("only EXACT has them: =f", self.stderr)
        exact = self.write("exact", table({"NAME": "web", "TID": 701, "CYCLES": 200000}))
        rows = self.compare(exact, FORMATS / "perf-script.txt", "--by", "thread")
        self.check(rows["web-701", "CYCLES"], DIFF=50000, NOTE="OTHER is sampled")

    def test_bad_input_is_2_and_keeps_earlier_results(self):
        exact, other = self.files(table({"INSTR": 1}), "insns: 1\n")
        self.write("out", "earlier")
        for pattern, *args in (
                ("No such file", exact, "missing"),
                ("no known format", exact, self.write("junk", "hello\n")),
                ("line 1: .*last digits", exact, self.write("cut", "insns: 6.0E+09\n")),
                ("two files", exact),
                ("percentage", exact, other, "--tolerance", "-1"),
                ("percentage", exact, other, "--tolerance", "INSTR=nan"),
                ("'CYCLES' is not a metric.*\n.*INSTR", exact, other, "--tolerance", "CYCLES=5"),
                ("'INSTRS' is not a metric", exact, other, "--only", "INSTRS"),
                ("table, csv", exact, other, "-f", "shell"),
                ("cannot write", exact, other, "--html", "no/such/page"),
                ("goes with --sample", exact, other, "-e", "cycles")):
            with self.subTest(args):
                self.refused(pattern, "compare", "-o", "out", *args)
                self.assertEqual((self.folder / "out").read_text(), "earlier")
        self.refused("--sample", "compare", "--sample", "0", "--", "true")
        self.refused("needs a command", "compare", "--sample", "1e6")


def tree(first_pid, *tasks):
    """A run of single-threaded processes: (name, index of the parent, instructions)."""
    return table(*({"NAME": name, "PID": first_pid + n, "TID": first_pid + n, "INSTR": count,
                    "PPID": 1 if parent is None else first_pid + parent, "STATE": "exited"}
                   for n, (name, parent, count) in enumerate(tasks)),
                 {"KIND": "irq", "ID": 99, "NAME": "timer", "INSTR": 0})


class Gates(CompareCase):
    def others(self, *args, status=0):
        return {scope: row["OTHER"] for (scope, _), row in
                self.compare(*args, status=status).items() if not scope.startswith("suite:")}

    def test_tasks_match_by_place_and_name(self):
        before = tree(50, ("make", None, 10), ("sh", 0, 20), ("cc", 1, 300), ("cc", 0, 400))
        # The pids overlap, the two cc are born in another order, and a task is new.
        after = tree(51, ("make", None, 10), ("date", 0, 1), ("cc", 0, 440), ("sh", 0, 20),
                     ("cc", 3, 300))
        for by in ("thread", "process"):
            self.assertEqual(
                self.others(*self.files(before, after), "--by", by, "--tolerance", 9, status=1),
                {"make-50": "10", "sh-51": "20", "cc-52": "300", "cc-53": "440",
                 "irq 99 timer": "0", "total": "771"})

    def test_unmatched_work_is_in_the_total(self):
        files = self.files(tree(50, ("sh", None, 10), ("old", 0, 100)),
                           tree(90, ("sh", None, 10), ("new", 0, 200)))
        self.compare(*files, "--by", "thread", "--tolerance", 5, status=1)

    def test_interrupts_alone_never_pass(self):
        files = self.files(tree(50, ("old", None, 10)), tree(50, ("new", None, 10)))
        for by in ("thread", "process", "name"):
            self.refused("nothing in common", "compare", *files, "--by", by, "--tolerance", 5)

    def test_survivors_and_samples_keep_their_tids(self):
        workers = [{"ID": n, "PID": 7, "TID": 7 + n, "NAME": "w", "STATE": "live", "INSTR": n}
                   for n in (1, 2, 3)]
        self.assertEqual(self.others(*self.files(table(*workers), table(*workers[1:])), "--by",
                                     "thread"), {"w-9": "2", "w-10": "3", "total": "5"})
        samples = "w 7/10 1.5: 30 instructions:u: \nw 7/9 1.6: 20 instructions:u: \n"
        self.assertEqual(self.others(*self.files(table(*workers), samples), "--by", "thread"),
                         {"w-9": "20", "w-10": "30"})
        self.assertEqual(self.others(*self.files(samples, samples.replace("/", "/5")), "--by",
                                     "thread"), {"w-9": "20", "w-10": "30"})

    def test_reused_pids_stay_apart(self):
        files = self.files(*(table(*({"PID": 7, "TID": 7, "NAME": "a", "INSTR": n} for n in counts))
                             for counts in ((10, 50), (50, 10))))
        self.assertEqual(self.others(*files, "--by", "process", "--tolerance", 1, status=1),
                         {"a-7": "50", "a-7 (ID 1)": "10"})

    def test_strict_fails_a_crash_or_a_cut(self):
        good = table({"INSTR": 10, "INTERRUPTS": 0})
        crashed = json.dumps({"schema_version": 1, "exit_status": 139, "rows": [
            {"KIND": "task", "ID": 0, "INSTR": 10, "INTERRUPTS": 0}]})
        flagged = table({"INSTR": 10, "INTERRUPTS": 0, "FLAGS": "failed"})
        for by in ("total", "thread"):
            self.compare(*self.files(good, good), "--strict", "--by", by)
            for bad in (crashed, flagged, good.rstrip()):
                self.compare(*self.files(good, bad), "--strict", "--by", by, status=1)
                self.compare(*self.files(bad, good), "--strict", "--by", by, status=1)
            self.compare(*self.files(good, table({"INTERRUPTS": 0, "CYCLES": 1})), "--strict",
                         "--by", by, status=1)

    def datasets(self, name, before, after):
        for side, runs in (("before", before), ("after", after)):
            self.add_run(f"{name}-{side}", "gcc", table({"INSTR": 5}))
            for count, tags in runs:
                self.add_run(f"{name}-{side}", "xz", table({"INSTR": count}), **tags)
        return f"{name}-before", f"{name}-after", "--tolerance", 5

    def test_tags(self):
        low, high = {"level": "1"}, {"level": "9"}
        for number, (before, after, wanted) in enumerate((
                ([(100, low)], [(120, low), (900, high)], {"xz level=1": "120"}),
                ([(100, {})], [(100, {}), (120, low)], {"xz": "100", "xz level=1": "120"}),
                ([(100, {"git": "a"})], [(100, {"git": "b"}), (120, {"git": "c"})],
                 {"xz git=b": "100", "xz git=c": "120"}),
                ([(100, low), (900, high)], [(120, low | {"on": "a"}), (900, high | {"on": "b"})],
                 {"xz level=1 on=a": "120", "xz level=9 on=b": "900"}),
                ([(100, low), (900, high)], [(120, low)], {"xz level=1": "120"}),
                ([(100, low), (900, high)], [(100, {})], {}),
                ([(100, {})], [(100, {"exit_status": 139})], {}))):
            with self.subTest(before=before, after=after):
                self.assertEqual(self.others(*self.datasets(number, before, after), status=1),
                                 wanted | {"gcc": "5"})


class Meanings(CompareCase):
    def counted(self, name, **meta):
        return self.write(name, json.dumps({"schema_version": 1, **meta, "rows": [
            {"KIND": "task"} | dict.fromkeys(("INSTR", "L1_LOADS", "L1_MISSES", "L3_MISSES",
                                              "TLB_MISSES", "BRANCH_INSTR"), 12)]}))

    def unlike(self, *files):
        return {metric for (_, metric), row in self.compare(*files).items()
                if "meanings differ" in row["NOTE"]}

    def test_cpus(self):
        skylake = self.counted("skylake", cpu_family="skylake", cpu_model="Intel(R) Xeon(R)")
        for meta, keys in (({"cpu_family": "icelake"}, set()), ({}, set()),
                           ({"cpu_family": "sapphirerapids"}, {"L1_MISSES"}),
                           ({"cpu_family": "golden-cove+gracemont"}, {"L1_MISSES"}),
                           ({"cpu_model": "AMD EPYC"}, {"L1_LOADS", "L3_MISSES", "TLB_MISSES"}),
                           ({"arch": "aarch64"}, {"L1_LOADS", "TLB_MISSES"})):
            with self.subTest(meta):
                other = self.counted("other", **meta)
                self.assertEqual(self.unlike(skylake, other), keys)
                self.compare(skylake, other, "--strict", status=int(bool(keys)))
                self.assertEqual(self.unlike(other, other), set())

    def test_simulators(self):
        exact = self.counted("exact")
        self.assertIn("BRANCH_INSTR", self.unlike(exact, FORMATS / "callgrind.txt"))
        for name in ("champsim.txt", "sniper.txt"):
            self.assertIn("TLB_MISSES", self.unlike(exact, FORMATS / name))
            self.assertRegex(self.stderr, "TLB_MISSES.*page walks.*first-level")
        arm = self.counted("arm", cpu_family="neoverse-v2")
        self.assertNotIn("TLB_MISSES", self.unlike(arm, FORMATS / "sniper.txt"))

    def test_the_nearer_count_is_taken(self):
        gem5 = self.write("gem5", "simInsts 9\nsystem.cpu.dcache.overallMisses::total 70\n"
                                  "system.cpu.dcache.overallMshrMisses::total 12\n")
        self.check(self.compare(self.counted("exact"), gem5, "--strict")["total", "L1_MISSES"],
                   OTHER=12, NOTE="OTHER is L1_FILLS")
        for exact in (gem5, self.counted("atom", cpu_family="gracemont")):
            self.check(self.compare(exact, gem5)["total", "L1_MISSES"], OTHER=70)

    def test_meanings_for_programs(self):
        self.assertIn({"KEY": "L1_FILLS", "SOURCES": "gem5", "COUNTS": "line fills",
                       "FOR": "loads, stores and L1 prefetches", "IN_PLACE_OF": "L1_MISSES"},
                      self.rows("compare", "--meanings"))

    def test_every_cpu_of_the_tables_is_placed(self):
        # These mean what the last line for each key says. A new CPU must be judged.
        usual = {"any", "x86", "intel", "intel-core", "intel-slots", "intel-atom", "skylake",
                 "skylakex", "cascadelakex", "icelake"}
        patterns = {pattern for line in self.taskpmu("compare", "--meanings").splitlines()
                    if line.startswith(" ") for pattern in line.split()[0].split("|")}
        tables = "".join(path.read_text() for path in
                         (FORMATS.parents[2] / "user/lib/cpus").glob("*.cpus"))
        names = set(re.findall(r"^cpu (\S+).*\n(?:\t.*\n)*?\tmatch ", tables, re.M))
        self.assertIn("zen4", names)
        self.assertEqual({name for name in names - usual
                          if not any(fnmatch(name, pattern) for pattern in patterns)}, set())


class Suites(CompareCase):
    EXACT = {"505.mcf_r": 1000, "gcc": 2000, "xz": 8000}
    OTHER = {"505.mcf_r": 1100, "gcc": 1500, "xz": 8080}

    def simulate(self):
        for name, path in (("505.mcf_r", "505.mcf_r.qemu.log"), ("gcc", "gcc/m5out/stats.txt"),
                           ("xz", "callgrind.out.xz")):
            self.write(f"sim/{path}", f"insns: {self.OTHER[name]}\n")
        self.write("sim/gcc/m5out/config.ini", "[root]\n")
        self.write("sim/.git/stats.txt", "insns: 1\n")

    def check_suite(self, rows):
        self.check(rows["gcc", "INSTR"], EXACT=2000, OTHER=1500, DIFF_PCT="-25.0")
        self.check(rows["suite:mean_abs_error", "INSTR"], DIFF_PCT="12.0")
        self.check(rows["suite:worst", "INSTR"], DIFF_PCT="-25.0", NOTE="gcc")
        self.check(rows["suite:correlation", "INSTR"], DIFF=round(statistics.correlation(
            list(self.EXACT.values()), list(self.OTHER.values())), 4))
        self.assertEqual(len(rows), 6)

    def test_folders(self):
        self.simulate()
        for name, count in self.EXACT.items():
            self.write(f"real/{name}.csv", table({"INSTR": count}))
        self.check_suite(self.compare("real", "sim", "--tolerance", "25", "--strict"))
        self.compare("real", "sim/", "--tolerance", "24", status=1)
        self.assertRegex(self.taskpmu("compare", "real", "sim"),
                         r"INSTR +3 +12\.0% +0\.99\d+ +-25\.00% +gcc")
        self.assertEqual(list(self.compare("real/xz.csv", "sim")), [("xz", "INSTR")])
        self.assertEqual(list(self.compare("real/xz.csv", "sim/gcc")), [("total", "INSTR")])

        self.write("real/lbm.csv", table({"INSTR": 5}))
        self.check_suite(self.compare("real", "sim", "--strict", status=1))
        self.assertIn("only EXACT has them: lbm", self.stderr)
        self.write("sim/lbm.txt", "cpu 0 insns: 5\n")
        self.refused("lbm.txt.*cut short", "compare", "real", "sim")
        self.write("none/other.txt", "insns: 5\n")
        self.refused("no workload is on both sides", "compare", "real", "none")

    def test_dataset_and_its_export(self):
        self.simulate()
        for name, count in self.EXACT.items():
            for noise in (-7, 0, 900):
                self.add_run("real", name, table({"INSTR": count + noise}), input="ref")
        self.add_run("real", "gcc", table({"INSTR": 1, "FLAGS": "failed"}), 1, input="ref")
        self.check_suite(self.compare("real", "sim"))
        self.assertIn("a failed run of gcc is left out", self.stderr)

        self.add_run("real", "gcc", table({"INSTR": 3}), input="007")
        self.taskpmu("export", "real", "-f", "csv", "-o", "all.csv")
        for real in ("real", "all.csv"):
            self.check_suite(self.compare(real, "sim", "--tag", "input=ref"))
            self.check(self.compare(real, "real")["gcc input=007", "INSTR"], EXACT=3, OTHER=3)


if __name__ == "__main__":
    unittest.main()
