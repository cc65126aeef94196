# SPDX-License-Identifier: GPL-2.0-only
"""diff on saved runs. tests/selftests/diff.sh has commands."""
import json
import re

import cli_case
from cli_case import perf_stat, table

GATE = ("--max-increase", "instructions=1")


def tree(*tasks):
    """A command and its children, from pairs of a name and instructions."""
    return table(*({"ID": i + 1, "PID": i + 10, "TID": i + 10, "PPID": 10 if i else 1,
                    "NAME": name, "INSTR": count} for i, (name, count) in enumerate(tasks)))


def regions(**counts):
    return table(*({"KIND": "region", "ID": "NA", "NAME": name, "INSTR": count, "CALLS": 1}
                   for name, count in counts.items()))


class Case(cli_case.FolderCase):
    def pair(self, old, new):
        return "diff", self.write("old.csv", old), self.write("new.csv", new)

    def totals(self, old, new):
        return self.pair(table(old), table(new))

    def repeats(self, old, new):
        for commit, counts in ("a", old), ("b", new):
            for count in counts:
                self.add_run("set", "w", table({"NAME": "w", "INSTR": count, "FAULTS": 7}),
                             commit=commit)
        return "diff", "set", "commit=a", "commit=b"

    def scopes(self, *args, status=0):
        return [(row["SCOPE"], row["DIFF"]) for row in self.rows(*args, status=status)
                if row["METRIC"] == "INSTR"]


class Gate(Case):
    def test_only_a_rise_above_the_limit_fails(self):
        for new, status, gate, change in [(1011, 1, "fail", "rise"), (1010, 0, "pass", "rise"),
                                          (1000, 0, "pass", "none"), (1, 0, "pass", "fall")]:
            with self.subTest(new):
                row = self.rows(*self.totals({"INSTR": 1000}, {"INSTR": new}), *GATE,
                                status=status)[0]
                self.check(row, SCOPE="total", OLD=1000, NEW=new, DIFF=new - 1000, GATE=gate,
                           CHANGE=change, LIMIT_PCT="1.0")
                self.assertEqual("above the limit" in self.stderr, bool(status))

    def test_one_instruction_of_very_many_and_a_rise_from_nothing(self):
        self.taskpmu(*self.totals({"INSTR": 2**63}, {"INSTR": 2**63 + 1}), "--max-increase", 0,
                     status=1)
        self.taskpmu(*self.totals({"INSTR": 0}, {"INSTR": 1}), *GATE, status=1)

    def test_metrics_go_by_event_or_key_also_in_compare(self):
        columns = {"INSTR": "instructions INSTR instr instructions:u", "INSTR_K": "instructions:k",
                   "BRANCH_INSTR": "branches", "r11:u": "r11 r11:u", "TIME_NS": "task-clock",
                   "FAULTS": "page-faults"}
        old = dict.fromkeys(columns, 100)
        for column, words in columns.items():
            files = self.totals(old, old | {column: 200})[1:]
            others = self.write("others.csv", table(dict.fromkeys(old, 200) | {column: 100}))
            for word in words.split():
                with self.subTest(word):
                    self.taskpmu("diff", *files, "--max-increase", f"{word}=5", status=1)
                    self.taskpmu("compare", *files, "--tolerance", f"{word}=5", status=1)
                    self.taskpmu("diff", files[0], others, "--max-increase", f"{word}=5")

    def test_a_bare_limit_is_for_events(self):
        old = {"INSTR": 100, "CYCLES": 100, "TIME_NS": 100}
        self.taskpmu(*self.totals(old, old | {"TIME_NS": 900, "CYCLES": 50}), "--max-increase", 1)
        risen = self.totals(old, old | {"CYCLES": 105})
        self.taskpmu(*risen, "--max-increase", "1%", status=1)
        self.taskpmu(*risen, "--max-increase", "instructions=0,cycles=5", "--max-increase", 1)

    def test_what_is_flagged_or_missing_never_passes(self):
        good = {"INSTR": 100, "CYCLES": 100, "TIME_NS": 1}
        for flag in "partial", "gap", "stale", "failed", "sampled":
            with self.subTest(flag):
                rows = self.rows(*self.totals(good, good | {"INSTR": 5, "FLAGS": flag}), *GATE,
                                 status=2)
                self.check(rows[2], METRIC="INSTR", GATE="unchecked", FLAGS=flag)
        self.taskpmu(*self.pair(perf_stat(instructions_u=5), perf_stat("50.00", instructions_u=5)),
                     *GATE, status=2)
        self.taskpmu(*self.totals({"INSTR_UK": 100}, {"INSTR": 100}), *GATE, status=2)
        self.refused("not a metric", *self.totals(good, good | {"INSTR": "NA"}), *GATE)
        self.taskpmu(*self.totals(good, good | {"INSTR": "NA"}), "--max-increase", 1, status=2)
        self.taskpmu(*self.totals({"TIME_NS": 1}, {"TIME_NS": 1}), "--max-increase", 1, status=2)
        self.taskpmu(*self.pair(regions(a=5, b=5), regions(a=5, b="NA")), "--by", "region", *GATE,
                     status=2)
        self.assertIn("b has no count of instructions", self.stderr)

    def test_work_that_leaves_a_region_is_no_fall(self):
        self.taskpmu(*self.pair(regions(a=5, b=5), regions(a=5)), *GATE, status=2)
        self.assertIn("b is only in OLD", self.stderr)
        self.taskpmu(*self.pair(regions(a=500), regions(a=500, b=5)), *GATE)

    def test_nor_is_a_function_that_is_no_longer_called(self):
        old, new = (table({"KIND": "function", "ID": "NA", "NAME": "f", "INSTR": 9 * calls,
                           "CALLS": calls}) for calls in (1, 0))
        self.taskpmu(*self.pair(old, new), *GATE, status=2)
        self.assertIn("NEW never called f", self.stderr)
        self.taskpmu(*self.pair(new, new), *GATE)

    def test_nor_is_a_file_that_is_cut_short(self):
        old = tree(("sh", 500), ("cc", 100))
        self.taskpmu(*self.pair(old, old[:old.rindex("\r\ntask")]), *GATE, status=2)
        self.assertIn("cut short", self.stderr)

    def test_without_a_limit_only_a_failure_or_strict_fails(self):
        self.taskpmu(*self.totals({"INSTR": 1}, {"INSTR": 9, "FLAGS": "failed"}), status=2)
        flagged = self.totals({"INSTR": 1}, {"INSTR": 9, "FLAGS": "gap"})
        self.taskpmu(*flagged)
        self.taskpmu(*flagged, "--strict", status=1)

    def test_rows_have_limits_only_if_asked_for(self):
        files = self.pair(regions(big=10000, small=10), regions(big=10000, small=20))
        self.taskpmu(*files, *GATE)
        self.assertRegex(self.taskpmu(*files, *GATE, "--by", "region", status=1),
                         r"small +10 +20 +\+10 +\+100.00% +ABOVE 1%")


class Parts(Case):
    def test_largest_first_with_those_that_came_and_went(self):
        files = self.pair(tree(("sh", 50), ("cc", 100), ("cc", 200), ("as", 30), ("rm", 7)),
                          tree(("sh", 50), ("ld", 5), ("cc", 101), ("cc", 160), ("ar", 900)))
        self.assertEqual(self.scopes(*files), [
            ("total", "829"), ("ar", "900"), ("cc (2)", "-40"), ("as", "-30"), ("rm", "-7"),
            ("ld", "5"), ("cc", "1"), ("sh", "0")])
        text = self.taskpmu(*files)
        self.assertRegex(text, r"(?s)\nar .* only in NEW\ncc \(2\) .*\nas [^\n]* only in OLD")
        self.assertIn("Unchanged: 1 of 7", text)

    def test_a_program_may_be_renamed(self):
        self.assertEqual(
            self.scopes(*self.pair(tree(("v1", 50), ("cc", 10)), tree(("v2", 70), ("cc", 11)))),
            [("total", "21"), ("v1 -> v2", "20"), ("cc", "1")])
        self.assertEqual(
            self.scopes(*self.pair(tree(("sh", 5), ("v1", 10)), tree(("sh", 5), ("v2", 11)))),
            [("total", "1"), ("v1 -> v2", "1"), ("sh", "0")])


class Noise(Case):
    def test_ranges_and_identical_events(self):
        sides = self.repeats([100, 110, 104], [108, 107, 120])
        rows = {row["METRIC"]: row for row in self.rows(*sides) if row["KIND"] == "total"}
        self.check(rows["INSTR"], OLD=104, NEW=108, OLD_MIN=100, OLD_MAX=110, NEW_MIN=107,
                   NEW_MAX=120, CHANGE="noise", NOTE="inside the noise", WORKLOAD="w")
        text = self.taskpmu(*sides)
        self.assertIn("Identical in every run: FAULTS\n", text)
        self.assertRegex(text, r"INSTR +100 +110 +107 +120")
        self.taskpmu(*sides, *GATE, status=1)
        self.assertIn("varies by more than its limit", self.stderr)

    def test_ranges_that_do_not_meet(self):
        self.check(self.rows(*self.repeats([100, 110], [98, 99]), "--only", "INSTR")[0],
                   CHANGE="fall", NOTE="")

    def test_one_run_claims_nothing(self):
        text = self.taskpmu(*self.repeats([100], [100]))
        self.assertIn("noise is unknown", text)
        self.assertNotIn("Identical", text)

    def test_the_ranges_in_a_file_of_repeats_add_up(self):
        row = {"INSTR": 10, "RUNS": 3, "INSTR_MIN": 8, "INSTR_MAX": 13}
        rows = self.rows(*self.pair(table(row, row), table({"INSTR": 25})))
        self.check(rows[0], METRIC="INSTR", OLD=20, OLD_MIN=16, OLD_MAX=26, CHANGE="noise")


class Sides(Case):
    def setUp(self):
        super().setUp()
        for commit, workload, count in [("a", "x", 100), ("a", "y", 100), ("b", "x", 101),
                                        ("b", "y", 150), ("c", "x", 100)]:
            self.add_run("set", workload, tree((workload, count)), commit=commit)

    def test_two_tags_of_a_dataset_or_its_export(self):
        self.write("all.csv", self.taskpmu("export", "set"))
        for path in "set", "all.csv":
            self.assertEqual(self.scopes("diff", path, "commit=a", "commit=b", *GATE, status=1),
                             [("y", "50"), ("x", "1")] * 2)
            self.taskpmu("diff", path, "commit=a", "commit=b", "--name", "x", *GATE)

    def test_a_workload_that_new_lacks_is_unchecked(self):
        self.taskpmu("diff", "set", "commit=a", "commit=c", *GATE, status=2)
        self.taskpmu("diff", "set", "commit=c", "commit=a", *GATE)

    def test_a_failed_run_among_good_ones(self):
        self.add_run("set", "x", tree(("x", 1)), exit_status=3, commit="a")
        self.assertIn("had failed", self.taskpmu("diff", "set", "commit=a", "commit=b", status=2))

    def test_refusals(self):
        self.write("plain.csv", tree(("x", 1)))
        for pattern, *args in [
            ("name OLD and NEW", "set"),
            ("no run", "set", "commit=a", "commit=z"),
            ("has no tags", "plain.csv", "commit=a", "commit=b"),
            ("cannot name it too", "set", "commit=a", "commit=b", "--tag", "commit=c"),
            ("neither a file nor a command", "plain.csv", "absent.csv"),
            ("is no command", "plain.csv", "echo 'open"),
            ("choose with --name", "set", "true"),
            ("do not apply", "plain.csv", "plain.csv", "--stable"),
            ("needs a percentage", "plain.csv", "plain.csv", "--max-increase", "INSTR=1,5"),
            ("not a metric", "plain.csv", "plain.csv", "--max-increase", "instrucions=1"),
        ]:
            with self.subTest(args):
                self.refused(pattern, "diff", *args)


class Formats(Case):
    def test_json(self):
        result = json.loads(self.taskpmu(*self.totals({"INSTR": 4}, {"INSTR": 5}), "-f", "json"))
        self.assertEqual((result["result"], result["rows"][0]["DIFF_PCT"]), ("diff", 25.0))

    def test_markdown_has_the_verdict_the_table_and_the_warnings(self):
        text = self.taskpmu(*self.totals({"INSTR": 1000, "FAULTS": 1}, {"INSTR": 1200}), *GATE,
                            "-f", "markdown", status=1)
        self.assertTrue(text.startswith("### Failed: 1 of 1 above the limit\n\n"))
        self.assertIn("|---|--:|--:|--:|--:|---|\n"
                      "| INSTR | 1,000 | 1,200 | +200 | +20.00% | ABOVE 1% |\n\n", text)
        text = self.taskpmu(*self.totals({"INSTR": 1}, {"INSTR": 1, "FLAGS": "gap"}), "-f",
                            "markdown")
        self.assertIn("warning: NEW is flagged gap", text)

    def test_names_stay_text_in_markdown(self):
        cells = {"a|b": r"`a\|b`", "@team": "`@team`", "#12": "`#12`", "<img>": "`<img>`",
                 "*x*": "`*x*`", "_x_": "`_x_`", "a`b": "`` a`b ``", "[a](b)": "`[a](b)`",
                 "www.example.org": "`www.example.org`", "plain_name": "plain_name"}
        text = self.taskpmu(*self.pair(regions(**dict.fromkeys(cells, 1)),
                                       regions(**dict.fromkeys(cells, 2))), "-f", "markdown")
        for cell in cells.values():
            self.assertIn(f"\n| {cell} | 1 | 2 |", text)

    def test_markdown_fits_a_comment(self):
        def side(count):
            return table(*({"KIND": "function", "ID": "NA", "NAME": f"{i}" + "<x>" * 400} |
                           {f"r{event}:u": count for event in range(16)} for i in range(100)))

        text = self.taskpmu(*self.pair(side(10**17), side(10**18)), "--by", "function",
                            "--max-increase", 1, "-f", "markdown", status=1)
        self.assertEqual(len(re.findall("and 95 more", text)), 16)
        self.assertLess(len(text), 65536)
