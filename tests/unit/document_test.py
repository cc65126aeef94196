# SPDX-License-Identifier: GPL-2.0-only
"""-f, -o and -x in the commands whose result is no table of counts."""
import csv
import io
import json
import os
import re
from unittest import mock

import cli_case

PLAN = ["plan", "--cpu", "skylake", "-m", "standard"]
ON_ANY_MACHINE = [["list", "--cpu", "skylake", "l2"], ["list", "--cpus"],
                  ["list", "--names", "--cpus"], ["list", "--sets", "--cpu", "zen4"],
                  PLAN, PLAN + ["--lists"]]
DESCRIPTIONS = ["=cmd()", "+1", "@sum", "a,b", "a;b", "NA", "null", "%s%n", "größe€", "\\x41",
                "\u202eevil", "<b>", "back\\slash"]


def as_in_csv(value):
    return "NA" if value is None else str(value)


def unescaped(text):
    return re.sub(rb"\\x(\w\w)", lambda match: bytes.fromhex(match[1].decode()),
                  text.encode()).decode()


class Formats(cli_case.FolderCase):
    def json(self, *args):
        return json.loads(self.taskpmu(*args, "-f", "json"))

    def test_csv_and_json_hold_the_same_rows(self):
        for argv in ON_ANY_MACHINE:
            with self.subTest(argv):
                result = self.json(*argv)
                self.assertEqual(result["result"], argv[0])
                self.assertTrue(result["rows"])
                self.assertEqual(self.rows(*argv), [{key: as_in_csv(row[key]) for key in row}
                                                    for row in result["rows"]])

    def test_a_file_gets_what_stdout_would(self):
        for argv in ON_ANY_MACHINE:
            for name in "table", "csv", "json":
                with self.subTest(argv, format=name):
                    self.assertEqual(self.taskpmu(*argv, "-f", name, "-o", "out"), "")
                    self.assertEqual((self.folder / "out").read_text(),
                                     self.taskpmu(*argv, "-f", name))

    def test_a_separator_alone_means_csv(self):
        rows = csv.DictReader(io.StringIO(self.taskpmu(*PLAN, "-x", ";")), delimiter=";")
        self.assertEqual(list(rows), self.rows(*PLAN))

    def test_refusals_come_before_any_work(self):
        for argv in (["list"], PLAN, ["status"], ["doctor"], ["calibrate"], ["report", "a"],
                     ["compare", "a", "b"]):
            with self.subTest(argv):
                for name in "shell", "perf", "runs":
                    self.refused(f"-f {name} is for tables of counts.*table, csv or json",
                                 *argv, "-f", name)
                self.refused("-f takes table, csv or json, not 'yaml'", *argv, "-f", "yaml")
                self.refused("-x applies to -f csv, not", *argv, "-f", "json", "-x", ";")
                self.taskpmu(*argv, "-o", "no/file", status=2 if "a" in argv else 1)
                self.assertRegex(self.stderr, r"^taskpmu: cannot write 'no/file'.*\n  fix: .*\n$")

    def test_no_result_leaves_the_earlier_file(self):
        self.write("out", "earlier")
        self.taskpmu("list", "--cpus", "no such cpu", "-f", "csv", "-o", "out", status=1)
        self.taskpmu("plan", "--cpu", "skylake", "-e", "unheard-of", "-o", "out", status=1)
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["earlier"])

    def test_list(self):
        self.check(self.rows("list", "--cpu", "skylake", "l2-misses")[-1],
                   NAME="l2-misses", SOURCE="alias", ENCODING="r3f24")
        self.assertEqual([row["NAME"] for row in self.rows("list", "--cpu", "alderlake")],
                         self.taskpmu("list", "--cpu", "alderlake", "--names").split())
        sets = self.rows("list", "--sets", "--cpu", "zen4")
        self.assertEqual(list({row["NAME"]: 0 for row in sets}),
                         self.taskpmu("list", "--sets", "--cpu", "zen4", "--names").split())
        self.assertIn("{INSTR}", "".join(row["FORMULA"] for row in sets))

    def test_plan(self):
        passes = {}
        for row in self.rows(*PLAN):
            passes.setdefault(row["PASS"], set()).add(row["EVENT"])
        self.assertIn("Not confirmed", self.stderr)
        lists = self.taskpmu(*PLAN, "--lists").split()
        self.assertEqual(list(passes.values()), [set(events.split(",")) for events in lists])
        self.assertEqual([row["EVENTS"] for row in self.rows(*PLAN, "--lists")], lists)
        self.assertEqual(self.json(*PLAN)["notes"],
                         re.findall(r"(?m)^(?!Pass \d)\S.*", self.taskpmu(*PLAN)))

    def test_the_text_of_users_stays_text(self):
        self.write("own.cpus", 'version 1\ncpu own "Own"\nlike x86\nmatch Own-1-2\n' + "".join(
            f'event odd{number} event={number + 1} "{text}"\n'
            for number, text in enumerate(DESCRIPTIONS)))
        self.enterContext(mock.patch.dict(os.environ, TASKPMU_CPUS="own.cpus"))
        argv = "list", "--cpu", "own", "odd*"
        cells = [row["DESCRIPTION"] for row in self.rows(*argv)]
        self.assertFalse([cell for cell in cells if cell[0] in "=+-@"])
        self.assertEqual([unescaped(cell.removeprefix("'")) for cell in cells], DESCRIPTIONS)
        self.assertEqual([unescaped(row["DESCRIPTION"]) for row in self.json(*argv)["rows"]],
                         DESCRIPTIONS)
        self.assertIn(',"NA",', self.taskpmu(*argv, "-f", "csv"))
        for name in "table", "csv", "json":
            self.assertNotIn("\u202e", self.taskpmu(*argv, "-f", name))


class LongDocuments(cli_case.FolderCase):
    def test_columns_stay_aligned(self):
        rows = [{"PID": row, "TID": row, "NAME": "t", "INSTR": row**3} for row in range(1, 2500)]
        self.write("run.csv", cli_case.table(*rows))
        text = self.taskpmu("report", "run.csv", "--rows", "all")
        shares = re.findall(r"(?m)^ *\d+  t-.*?%", text)
        self.assertEqual(len(shares), len(rows))
        self.assertEqual(len(set(map(len, shares))), 1)

    def test_people_see_the_first_notes_and_every_flag(self):
        notes = [f"remark {number}" for number in range(30)]
        self.write("run.csv", cli_case.table({"CYCLES": 5, "FLAGS": "gap"}))
        run = json.loads(self.taskpmu("import", "run.csv", "-f", "json"))
        self.write("run.json", json.dumps(run | {"notes": notes}))
        text = self.taskpmu("report", "run.json")
        self.assertEqual(re.findall(r"remark \d+", text), notes[:20])
        self.assertRegex(text, r"(?s)\ngap: .*\.\.\. and 1\d more notes; --rows all")
        for argv in ["--rows", "all"], ["-f", "json"]:
            self.assertEqual(re.findall(r"remark \d+", self.taskpmu("report", "run.json", *argv)),
                             notes)
