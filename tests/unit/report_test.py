# SPDX-License-Identifier: GPL-2.0-only
"""taskpmu report: what counts as lost, and the order of the rows."""
import json
import random
import unittest

from cli_case import FORMATS, FolderCase, perf_stat, table

CAUSES = ["LOST_" + name for name in ("FRONT_END", "BACK_END", "BAD_SPECULATION", "MEMORY", "TLB",
                                      "INTERRUPTS", "UNKNOWN")]


def top_down(front, back, speculation, suffix=""):
    return {f"FRONTEND_BOUND{suffix}": float(front), f"BACKEND_BOUND{suffix}": float(back),
            f"BAD_SPECULATION{suffix}": float(speculation)}


class Report(FolderCase):
    def report(self, text, *args):
        return self.rows("report", self.write("counts", text), *args)

    def test_cost_ranks_above_rate(self):
        def function(name, cycles, branches, misses):
            return {"KIND": "function", "NAME": name, "CYCLES": cycles, "INSTR": cycles,
                    "BRANCH_INSTR": branches, "BRANCH_MISSES": misses}

        hot, rare, clean = self.report(table(function("rare", 10000, 8000, 4000),
                                             function("clean", 390000, 100, 0),
                                             function("hot", 600000, 100000, 10000)))
        self.check(hot, NAME="hot", CYCLES_PCT="60.0", LOST=150000, LOST_PCT="15.0",
                   BOTTLENECK="bad speculation", BASIS="estimate",
                   EVIDENCE="25.0% of its cycles, 10.0k branch misses (10.0%)")
        self.check(rare, NAME="rare", LOST=7500)
        self.assertIn("capped", rare["EVIDENCE"])
        self.check(clean, LOST=0, BOTTLENECK="none")
        self.assertIn("branch=15", self.stderr)

    def test_each_penalty(self):
        for column, cause, lost in (("L1_MISSES", "memory", 100), ("L2_MISSES", "memory", 300),
                                    ("L3_MISSES", "memory", 1500), ("CACHE_MISS", "memory", 1500),
                                    ("TLB_MISSES", "TLB", 300),
                                    ("L1-icache-load-misses:u", "front end", 100),
                                    ("iTLB-load-misses:k", "front end", 300),
                                    ("branch-mispredicts:u", "bad speculation", 150)):
            with self.subTest(column):
                self.check(self.report(table({"CYCLES": 9000, column: 10}))[0],
                           BOTTLENECK=cause, LOST=lost)
        text = table({"CYCLES": 9000, "CACHE_MISS": 10, "L1_MISSES": 10})
        self.check(self.report(text, "--penalty", "l1=2.5")[0], LOST=25)
        self.refused("branch, llc", "report", "counts", "--penalty", "dram=1")
        self.refused("NAME=CYCLES", "report", "counts", "--penalty", "l1=-1")

    def test_top_down_wins_over_penalties(self):
        counts = {"CYCLES": 1000, "CYCLES_K": 100, "BRANCH_MISSES": 60} | top_down(40, 20, 5)
        self.check(self.report(table(counts))[0], LOST=650, LOST_BAD_SPECULATION=50,
                   BOTTLENECK="front end", BASIS="top-down", CYCLES=1100)
        self.check(self.report(table(counts | top_down(0, 50, 0, "_K")))[0], LOST_BACK_END=250)
        # Misses only divide the back end's share.
        self.check(self.report(table(counts | {"L1_MISSES": 15}))[0], LOST=650, LOST_MEMORY=150,
                   LOST_BACK_END=50, BASIS="top-down+estimate")
        self.check(self.report(table(counts | {"L1_MISSES": 999}))[0], LOST=650, LOST_MEMORY=200)

    def test_percentages_are_weighted_before_grouping(self):
        text = table({"NAME": "a", "CYCLES": 1000} | top_down(10, 0, 0),
                     {"NAME": "a", "CYCLES": 100} | top_down(0, 90, 0))
        (row,) = self.report(text, "--by", "name")
        self.check(row, LOST_FRONT_END=100, LOST_BACK_END=90)

    def test_perfs_top_down_and_stalls(self):
        slots = {"topdown-fe-bound": 400, "topdown-be-bound": 2000, "topdown-bad-spec": 200,
                 "topdown-retiring": 1400}
        old = {"topdown-total-slots": 4000, "topdown-fetch-bubbles": 400,
               "topdown-slots-issued": 1500, "topdown-slots-retired": 1400,
               "topdown-recovery-bubbles": 100}
        for counts in (slots | {"cycles": 1000}, slots | {"TOPDOWN.SLOTS": 4000}, old):
            self.check(self.report(perf_stat(**counts))[0], LOST_FRONT_END=100, LOST_BACK_END=500,
                       LOST_BAD_SPECULATION=50, BASIS="top-down")
        stalls = {"cycles": 1000, "stalled-cycles-frontend": 300, "branch-misses": 4}
        self.check(self.report(perf_stat(**stalls))[0], LOST=300, LOST_BAD_SPECULATION=60,
                   BASIS="stalls+estimate")

    def test_interrupts_count_once(self):
        task = {"NAME": "app", "CYCLES": 600, "INSTR": 2400}
        irqs = [{"KIND": "irq", "ID": 9, "NAME": "eth", "CPU": cpu, "CYCLES_K": 200,
                 "INTERRUPTS": 1} for cpu in (0, 1)]
        first, second = self.report(table(task, *irqs, {"KIND": "idle", "CYCLES_K": 5000}))
        self.check(first, NAME="eth", LOST_PCT="40.0", BOTTLENECK="interrupts", BASIS="counted",
                   EVIDENCE="2 calls of 200 cycles")
        (row,) = self.report(table(task | {"CYCLES_K_IN_IRQ": 400}, *irqs))
        self.check(row, NAME="app", CYCLES=1000, LOST_PCT="40.0", BOTTLENECK="interrupts")
        self.assertRegex(self.taskpmu("report", "counts"), r"irq 9 eth +2 +400 +40\.0% +200")

    def test_little_to_go_on(self):
        slow, fast = self.report(table({"NAME": "fast", "CYCLES": 600, "INSTR": 2000},
                                       {"NAME": "slow", "CYCLES": 400, "INSTR": 200}))
        self.check(slow, NAME="slow", LOST=350, BOTTLENECK="unknown", EVIDENCE="IPC 0.50")
        self.check(self.report(table({"CYCLES": 1}, {"CYCLES": 3}))[0], CYCLES=3, LOST="NA",
                   BOTTLENECK="NA")
        self.refused("no cycles", "report", self.write("none", table({"INSTR": "NA"})))
        self.refused("no rows of the kind", "report", "counts", "--by", "region")

    def test_no_cycles_are_invented(self):
        irq = {"KIND": "irq", "NAME": "timer", "INTERRUPTS": 3}
        for column, measure in (("INSTR", "INSTR"), ("TIME_NS", "TIME_NS"), ("r11:u", "r11")):
            rows = self.report(table(irq | {column: 0}, {"NAME": "small", column: 1000},
                                     {"NAME": "large", column: 3000}))
            self.assertEqual([row["NAME"] for row in rows], ["large", "small", "timer"])
            self.check(rows[0], CYCLES="NA", LOST="NA", FLAGS="", MEASURE=measure, SIZE=3000,
                       SIZE_PCT="75.0")
            text = self.taskpmu("report", "counts", "--html", "page")
            self.assertIn(f"Ranking by {measure}", text)
            self.assertNotRegex(text, r"\dk? cycles|IPC")
        samples = "a 1 1.5: 10 cpu-clock: \nb 2 1.6: 10 cpu-clock: \nb 2 1.7: 10 cpu-clock: \n"
        self.check(self.report(samples)[0], NAME="b", MEASURE="TIME_NS", SIZE=20)

    def test_interrupts_do_not_outrank_a_program_of_unknown_loss(self):
        for cycles in (0, 5):
            self.check(self.report(table({"KIND": "irq", "CYCLES": cycles}, {"CYCLES": 90}))[0],
                       KIND="task")

    def test_reused_pids_stay_apart(self):
        text = table(*({"PID": 7, "TID": 7, "NAME": "a", "CYCLES": n} for n in (10, 50)))
        self.assertEqual([row["CYCLES"] for row in self.report(text, "--by", "process")],
                         ["50", "10"])

    def test_simulators(self):
        search, main = self.rows("report", FORMATS / "callgrind.txt")
        self.check(search, NAME="search(int, char)", BASIS="estimate", FLAGS="estimate",
                   CYCLES="NA", MEASURE="INSTR", SIZE_PCT="90.0")
        self.check(main, SIZE=100)
        self.assertIn("no cycles were counted", self.stderr)
        rows = self.report("Region of Interest Statistics\n"
                           "CPU 0 cumulative IPC: 1 instructions: 4000 cycles: 4000\n"
                           "CPU 0 Branch Prediction Accuracy: 90% MPKI: 2.5 Average ROB\n")
        self.check(rows[0], LOST_BAD_SPECULATION=150)

    def test_intervals_add_up(self):
        (row,) = self.report(table(*({"ID": 1, "NAME": name, "T_NS": time, "CYCLES": 100,
                                      "L1_MISSES": 2} for time, name in ((1, "sh"), (2, "cc")))))
        self.check(row, NAME="cc", CYCLES=200, LOST=40)

    def test_dataset(self):
        for workload, misses in (("xz", 1), ("gcc", 5)):
            self.add_run("set", workload, table({"CYCLES": 100, "L1_MISSES": misses}))
        self.assertEqual([(row["WORKLOAD"], row["LOST_PCT"]) for row in self.rows("report", "set")],
                         [("gcc", "50.0"), ("xz", "10.0")])
        self.assertRegex(self.taskpmu("report", "set"), r"gcc +100 +50\.0% +memory")

    def test_seeded_tables_keep_the_books(self):
        rng = random.Random(6)
        keys = ["INSTR", "CYCLES_K", "L1_MISSES", "CACHE_MISS", "TLB_MISSES", "BRANCH_MISSES",
                "stalled-cycles-backend:u", "stalled-cycles-frontend:u"]
        tasks = [{"CYCLES": rng.getrandbits(rng.randrange(1, 40))}
                 | {key: rng.getrandbits(rng.randrange(1, 40)) for key in rng.sample(keys, 4)}
                 | rng.choice([{}, top_down(*(rng.randrange(34) for _ in range(3)))])
                 for _ in range(300)]
        self.write("counts", table(*tasks))
        rows = json.loads(self.taskpmu("report", "counts", "-f", "json"))["rows"]
        losses = [row["LOST"] for row in rows]
        self.assertEqual((len(rows), losses), (300, sorted(losses, reverse=True)))
        for row in rows:
            self.assertEqual(sum(row[cause] or 0 for cause in CAUSES), row["LOST"])
            self.assertLessEqual(row["LOST"], row["CYCLES"] + len(CAUSES), row)


if __name__ == "__main__":
    unittest.main()
