# SPDX-License-Identifier: GPL-2.0-only
"""DataFrames, of a block's rows and of the command's CSV."""

import contextlib
import json
import re
import subprocess
import sys
import unittest
from pathlib import Path
from unittest import mock

import pandas
from cli_case import FolderCase

TOP = Path(__file__).resolve().parents[2]
sys.dont_write_bytecode = True
sys.path.insert(0, str(TOP / "user/python"))

import taskpmu  # noqa: E402
from taskpmu import _rows  # noqa: E402

NAMES = ["NA", "-bash", "'=x", "007", 'a,"b";c', "null"]
LARGE = 2**53 + 1
TYPES = {"KIND": "string", "NAME": "string", "FLAGS": "string", "PID": "Int64", "CPU": "Int64",
         "INSTR": "Int64", "IPC": "Float64"}


class Frames(FolderCase):
    def counts(self, *flags):
        rows = [{"KIND": "task", "ID": number, "PID": 100 + number, "NAME": name, "FLAGS": "",
                 "INSTR": LARGE, "CYCLES": 2 * LARGE} for number, name in enumerate(NAMES)]
        rows.append({"KIND": "overflow", "FLAGS": "overflow", "CYCLES": 2**63})
        self.write("in.json", json.dumps({"schema_version": 1, "rows": rows}))
        self.write("counts.csv", self.taskpmu("import", "-f", "csv", *flags, "in.json"))
        return self.folder / "counts.csv"

    def check_types(self, frame, **wanted):
        self.assertEqual({name: str(frame[name].dtype) for name in wanted}, wanted)

    def test_a_file_keeps_its_integers_names_and_flags(self):
        for separator in ",;|":
            frame = taskpmu.read_csv(self.counts("-x", separator), separator)
            self.check_types(frame, **TYPES, CYCLES="UInt64", MISS_PER_TRIAL="Float64")
            self.assertEqual(frame["NAME"].tolist(), [*NAMES, pandas.NA])
            self.assertEqual(frame["PID"].tolist(), [*range(100, 106), pandas.NA])
            self.assertEqual(frame["INSTR"].tolist(), [LARGE] * 6 + [pandas.NA])
            self.assertEqual(frame["FLAGS"].tolist(), [""] * 6 + ["overflow"])
            self.assertEqual((frame["IPC"][0], frame["CYCLES"][6]), (0.5, 2**63))

    def test_tags_stay_text(self):
        frame = taskpmu.read_csv(TOP / "tests/release/stored/dataset-totals.csv")
        self.check_types(frame, **TYPES, TAG_size="string", WALL_NS="Int64")
        self.assertEqual((frame["TAG_cflags"][0], frame["TAG_size"][0]), ("-O2", "1"))

    def test_other_files_are_refused(self):
        path = self.counts()
        self.assertRaisesRegex(ValueError, "no column KIND.*-x", taskpmu.read_csv, path, ";")
        path.write_text(path.read_text()[:-20])
        self.assertRaisesRegex(ValueError, "counts.csv:8: .*cut short", taskpmu.read_csv, path)
        path.write_text("")
        self.assertRaisesRegex(ValueError, "no column KIND", taskpmu.read_csv, path)

    def test_a_block(self):
        rows = [_rows.make("task", {"CYCLES": 0, "INSTR": LARGE}, set(), PID=7, NAME="1"),
                _rows.make("overflow", {"CYCLES": 5, "INSTR": None}, {"overflow"})]
        block = taskpmu.Count.__new__(taskpmu.Count)
        block._result = rows, _rows.total(rows, ["CYCLES", "INSTR"], set())
        frame = block.frame()
        self.check_types(frame, **TYPES)
        self.assertEqual(list(frame), list(rows[0]))
        self.assertEqual(frame.loc[0, ["PID", "NAME", "FLAGS", "INSTR"]].tolist(),
                         [7, "1", "", LARGE])
        with mock.patch.dict(sys.modules, pandas=None):
            self.assertRaisesRegex(ImportError, "install python3-pandas", block.frame)

    def test_the_package_does_not_import_pandas(self):
        subprocess.run([sys.executable, "-Bc", "import sys, taskpmu; assert 'pandas' not in "
                        "sys.modules"], cwd=TOP / "user/python", check=True)

    def test_the_guides_line(self):
        guide = (TOP / "docs/guide-per-task.md").read_text()
        self.write("counts.csv", "PID,NAME,FLAGS\n7,007,\nNA,NA,overflow\n")
        with contextlib.chdir(self.folder):
            frame = eval(re.search(r"^pandas\.read_csv.*", guide, re.M)[0])
        self.check_types(frame, PID="Int64", NAME="string", FLAGS="string")
        self.assertEqual(frame.loc[0].tolist(), [7, "007", ""])


if __name__ == "__main__":
    unittest.main()
