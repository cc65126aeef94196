# SPDX-License-Identifier: GPL-2.0-only
"""Files that release d2e265d wrote give the cells that they hold. Columns and keys may be added."""
import csv
import io
import json
from pathlib import Path

import cli_case

STORED = Path(__file__).parent.parent / "release/stored"


def cells(text):
    return list(csv.reader(io.StringIO(text)))


class Stored(cli_case.FolderCase):
    def check_holds(self, today, stored, where="top"):
        """Objects may have gained members. All else is the same, in type too."""
        self.assertIs(type(today), type(stored), where)
        if isinstance(stored, dict):
            for key, value in stored.items():
                self.assertIn(key, today, where)
                self.check_holds(today[key], value, f"{where}.{key}")
        elif isinstance(stored, list):
            self.assertEqual(len(today), len(stored), where)
            for index, value in enumerate(stored):
                self.check_holds(today[index], value, f"{where}[{index}]")
        else:
            self.assertEqual(today, stored, where)

    def check_rows(self, today, path):
        with open(path, newline="") as file:
            stored = list(csv.DictReader(file))
        self.assertTrue(stored)
        self.check_holds(today, stored, path.name)

    def test_csv(self):
        for path in STORED / "threads.csv", STORED / "machine.csv":
            today = self.rows("import", path)
            self.check_rows(today, path)
            columns = cells(path.read_text())[0]
            self.assertEqual(list(today[0])[:len(columns)], columns)

    def test_json(self):
        path = STORED / "threads.json"
        self.check_holds(json.loads(self.taskpmu("import", path, "-f", "json")),
                         json.loads(path.read_text()))

    def test_dataset_cells(self):
        today = self.rows("export", STORED / "dataset", "--all-columns")
        runs = list(STORED.glob("dataset/*/*/"))
        self.assertEqual(len(runs), 4)
        for run in runs:
            self.check_rows([row for row in today if row["RUN"] == run.name], run / "counts.csv")

    def test_dataset_descriptions(self):
        today = json.loads(self.taskpmu("export", STORED / "dataset", "-f", "json"))["runs"]
        stored = [json.loads(path.read_text()) for path in STORED.glob("dataset/*/*/run.json")]
        self.check_holds(today, sorted(stored, key=lambda run: run["run"]))

    def test_dataset_totals(self):
        self.check_rows(self.rows("export", STORED / "dataset", "--by", "total"),
                        STORED / "dataset-totals.csv")
