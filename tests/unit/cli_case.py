# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of compare, report and their page share: a folder of files, and the command."""
import csv
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

FORMATS = Path(__file__).parent / "formats"


def table(*rows):
    """Our CSV from dicts. A row is a task unless it says otherwise."""
    rows = [{"KIND": "task", "ID": number, "NAME": "NA"} | row for number, row in enumerate(rows)]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: 0 for row in rows for key in row}), restval="NA")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def perf_stat(percent="100.00", **counts):
    """perf stat -x, from instructions_u=5 and the like."""
    return "".join(f"{count},,{name.replace('_', ':')},10,{percent},,\n"
                   for name, count in counts.items())


class FolderCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return name

    def add_run(self, dataset, workload, counts, exit_status=0, **tags):
        run = f"run{len(list(self.folder.glob('**/run.json')))}"
        self.write(f"{dataset}/{workload}/{run}/counts.csv", counts)
        self.write(f"{dataset}/{workload}/{run}/run.json", json.dumps({
            "dataset_version": 1, "schema_version": 1, "workload": workload, "run": run,
            "nr_rows": counts.count("\n") - 1, "failed": bool(exit_status), "source": "taskpmu",
            "scope": "command", "exit_status": exit_status, "tags": tags}))

    def taskpmu(self, *args, status=0):
        done = subprocess.run([os.environ["TASKPMU"], *map(str, args)], cwd=self.folder,
                              capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        self.stderr = done.stderr
        return done.stdout

    def rows(self, *args, status=0):
        return list(csv.DictReader(io.StringIO(self.taskpmu(*args, "-f", "csv", status=status))))

    def check(self, row, **wanted):
        self.assertEqual({key: row[key] for key in wanted},
                         {key: str(value) for key, value in wanted.items()})

    def refused(self, pattern, *args):
        self.assertEqual(self.taskpmu(*args, status=2), "")
        self.assertRegex(self.stderr, pattern)
