# SPDX-License-Identifier: GPL-2.0-only
"""Files with rows of cgroups and users: the tree, regrouping, compare and report."""
import os
import re
from unittest import mock

import cli_case
from cli_case import table


def cgroups(**more):
    amounts = {"/": 1, "/a": 20, "/a/b/c": 300, "/a-b": 4000, "/a/d": 50000} | more
    return table(*({"KIND": "cgroup", "ID": "NA", "NAME": path, "INSTR": n, "CYCLES": 2 * n}
                   for path, n in amounts.items()),
                 {"KIND": "softirq", "NAME": "NET_RX", "INSTR": 7, "CYCLES": 7})


class Places(cli_case.FolderCase):
    @mock.patch.dict(os.environ, LC_ALL="C")
    def tree(self, text, *flags):
        """The indentation, label and INSTR of each line down to the total."""
        shown = self.taskpmu("import", self.write("in.csv", text), "--by", "cgroup", *flags)
        lines = re.findall(r"(?m)^([ |`-]*)(\S.*?)  +[\d,]+ +([\d,]+) ", shown.split("\ntotal")[0])
        return [(len(indent) // 2, label, int(n.replace(",", ""))) for indent, label, n in lines]

    def test_the_tree_has_subtotals(self):
        self.assertEqual(self.tree(cgroups()), [
            (0, "/", 54321), (1, "(itself)", 1), (1, "a", 50320), (2, "(itself)", 20),
            (2, "b", 300), (3, "c", 300), (2, "d", 50000), (1, "a-b", 4000)])

    def test_subtotals_hold_the_rows_that_are_not_listed(self):
        self.assertEqual(self.tree(cgroups(), "--rows", 1), [
            (0, "/", 54321), (1, "(itself)", 1), (1, "a", 50320), (2, "(itself)", 20),
            (2, "d", 50000), (2, "(1 more)", 300), (1, "(1 more)", 4000)])

    def test_it_starts_at_the_common_ancestor(self):
        rows = [{"KIND": "cgroup", "ID": "NA", "NAME": name, "CYCLES": 1, "INSTR": 1}
                for name in ("/x/y/ab", "/x/y/ac")]
        self.assertEqual(self.tree(table(*rows)), [(0, "/x/y", 2), (1, "ab", 1), (1, "ac", 1)])

    def test_odd_paths_lose_nothing(self):
        odd = {"//": 100000, "/e/": 200000, "/f" * 400: 300000, r"/\x1b[2J": 400000, "no": 9}
        tree = self.tree(cgroups(**odd))
        self.assertEqual([n for depth, _, n in tree if not depth], [1054321, 9])
        self.assertEqual(sum(n for depth, _, n in tree if depth == 1), 1054321)
        self.assertIn((1, r"\x1b[2J", 400000), tree)

    def test_json_reads_back(self):
        self.write("in.json", self.taskpmu("import", self.write("in.csv", cgroups()), "-f", "json"))
        self.assertEqual(self.rows("import", "in.json", "--by", "cgroup"),
                         self.rows("import", "in.csv"))
        self.check(self.rows("import", "in.json", "--by", "total")[0], INSTR=54321)

    def test_a_file_without_them_is_refused(self):
        self.write("cgroups.csv", cgroups())
        self.add_run("set", "job", table({"INSTR": 5}))
        for text in table({"INSTR": 5}), table({"KIND": "total", "INSTR": 5}):
            self.write("in.csv", text)
            for command in ["import"], ["report"], ["compare", "cgroups.csv"]:
                self.refused("'in.csv' has no cgroups", *command, "in.csv", "--by", "cgroup")
        self.refused("has no users", "import", "cgroups.csv", "--by", "user")
        self.assertEqual(self.taskpmu("export", "set", "--by", "cgroup", status=1), "")
        self.assertIn("has no cgroups", self.stderr)

    def errors(self, by, exact, other):
        rows = self.rows("compare", self.write("a.csv", exact), self.write("b.csv", other),
                         "--by", by, "--only", "INSTR")
        return {row["SCOPE"]: (row["EXACT"], row["OTHER"]) for row in rows
                if not row["SCOPE"].startswith("suite:")}

    def test_users_match_by_name(self):
        def users(*rows):
            return table(*({"KIND": "user", "NAME": name, "INSTR": n} for name, n in rows))

        self.assertEqual(self.errors("user", users(("ann", 10), ("bob", 20)),
                                     users(("bob", 21), ("ann", 11))),
                         {"ann": ("10", "11"), "bob": ("20", "21")})

    def test_cgroups_match_those_of_perf(self):
        perf = "50001,,instructions:u,a/d,10,100.00,,\n4002,,instructions:u,/a-b/,10,100.00,,\n"
        self.assertEqual(self.errors("cgroup", cgroups(), perf),
                         {"/a/d": ("50000", "50001"), "/a-b": ("4000", "4002")})

    def test_report_ranks_them(self):
        rows = self.rows("report", self.write("in.csv", cgroups()), "--by", "cgroup")
        self.assertEqual([row["NAME"] for row in rows if row["KIND"] == "cgroup"],
                         ["/a/d", "/a-b", "/a/b/c", "/a", "/"])
