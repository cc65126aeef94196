# SPDX-License-Identifier: GPL-2.0-only
"""taskpmu export, on datasets written by hand in version 1 of the format."""
import csv
import io
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

LAPTOP = """\
KIND,ID,PID,TID,PPID,NAME,CPU,STATE,FLAGS,CYCLES,INSTR,L1_LOADS,L1_MISSES,L1_MISS_RATE
task,1,7,7,1,sort,NA,exited,,1000,3000,100,50,0.5
task,2,7,8,1,sort,NA,exited,,1000,1000,300,50,0.1667
irq,27,NA,NA,NA,timer,0,NA,,5,5,0,0,NA
"""
SERVER = """\
KIND,ID,PID,TID,PPID,NAME,CPU,STATE,FLAGS,CYCLES,INSTR,r00c0:u
task,1,9,9,1,sort,NA,exited,{},500,18446744073709551000,42
"""


class Export(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.top = Path(folder.name)
        self.first = self.add("a", 1, LAPTOP, tags={"input": "007", "cflags": "-O2"}, trials=10,
                              cpu_model="Laptop",
                              metrics={"L1_MISS_RATE": ["L1_MISSES", "L1_LOADS", "/"]})
        self.add("b", 2, SERVER.format(""), tags={"input": "a,\"b\"\\x0a"}, trials=100,
                 cpu_model="Server")
        self.add("a", 3, SERVER.format("failed"), workload="other", exit_status=3, failed=True)

    def add(self, dataset, second, counts, **members):
        run = f"20260304T05060{second}.000000Z-0000000{second}"
        folder = self.top / dataset / "sort" / run
        folder.mkdir(parents=True)
        (folder / "counts.csv").write_text(counts)
        (folder / "run.json").write_text(json.dumps({
            "dataset_version": 1, "run": run, "workload": "sort", "tags": {}, "failed": False,
            "nr_rows": counts.count("\n") - 1, "scope": "command", "exit_status": 0,
            "started": f"2026-03-04T05:06:0{second}Z", **members}))
        return folder

    def export(self, *args, **env):
        return subprocess.run([os.environ["TASKPMU"], "export", *args], cwd=self.top, text=True,
                              capture_output=True, check=False,
                              env={**os.environ, "TZ": "UTC", **env})

    def text(self, *args):
        done = self.export(*args)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def cells(self, keys, *args):
        return [" ".join(row[key] for key in keys.split())
                for row in csv.DictReader(io.StringIO(self.text(*args)), strict=True)]

    def refused(self, pattern, *args):
        # A refusal exits where it stands.
        done = self.export(*args, ASAN_OPTIONS="detect_leaks=0:exitcode=99")
        self.assertEqual((done.returncode in (1, 2), done.stdout), (True, ""))
        self.assertRegex(done.stderr, pattern)

    def change(self, **members):
        path = self.first / "run.json"
        path.write_text(json.dumps({**json.loads(path.read_text()), **members}))

    def test_one_table_has_every_runs_columns(self):
        self.assertEqual(self.cells("KIND CPU_MODEL INSTR L1_MISS_RATE r00c0:u FLAGS", "a", "b"), [
            "task Laptop 3000 0.5 NA ", "task Laptop 1000 0.1667 NA ", "irq Laptop 5 NA NA ",
            "task Server 18446744073709551000 NA 42 ", "task NA 18446744073709551000 NA 42 failed"])

    def test_each_run_keeps_its_own_ratios_when_rows_merge(self):
        self.assertEqual(self.cells("WORKLOAD CYCLES CYCLES_PER_TRIAL L1_MISS_RATE EXIT_STATUS",
                                    "b", "a", "--by", "total"),
                         ["sort 2000 200.0 0.25 0", "sort 500 5.0 NA 0", "other 500 NA NA 3"])

    def test_a_reused_pid_is_another_process(self):
        self.add("c", 4, "KIND,ID,PID,TID,INSTR\ntask,1,7,7,1\ntask,2,7,8,2\ntask,3,7,7,4\n")
        self.assertEqual(self.cells("ID PID INSTR", "c", "--by", "process"), ["1 7 3", "3 7 4"])

    def test_details_only_on_request(self):
        self.add("c", 4, "KIND,ID,INSTR,INSTR_IN_IRQ\ntask,1,7,3\n")
        self.assertNotIn("INSTR_IN_IRQ", self.text("c"))
        self.assertEqual(self.cells("INSTR_IN_IRQ", "c", "--all-columns"), ["3"])

    def test_tags_stay_text(self):
        self.assertEqual(self.cells("TAG_input TAG_cflags", ".", "--by", "total"),
                         ["007 '-O2", 'a,"b"\\x0a NA', "NA NA"])
        result = json.loads(self.text(".", "--by", "total", "-f", "json"))
        self.assertEqual([row["TAG_cflags"] for row in result["rows"]], ["-O2", None, None])
        self.assertEqual([run["run"] for run in result["runs"]],
                         [row["RUN"] for row in result["rows"]])

    def test_selection(self):
        def models(*args):
            return self.cells("CPU_MODEL", ".", "--by", "total", *args)

        self.assertEqual(models("--tag", "cflags=-O2"), ["Laptop"])
        self.assertEqual(models("--tag", "input=007", "--tag", 'input=a,"b"\n'),
                         ["Laptop", "Server"])
        self.assertEqual(models("--name", "other"), ["NA"])
        self.refused("no run of the 3", ".", "--tag", "input=7")
        self.refused("no run of the 3", ".", "--tag", "input=007", "--tag", "cflags=-O0")
        self.refused("KEY=VALUE", ".", "--tag", "input")

    def test_runs_leaves_out_failures_and_says_so(self):
        self.assertEqual(self.cells("Timestamp Method Cycles Cycles/Trial", ".", "-f", "runs"),
                         ["2026-03-04 05:06:01 sort 2000 200.0",
                          "2026-03-04 05:06:02 sort 500 5.0"])
        self.assertIn("1 failed run is left out", self.export(".", "-f", "runs").stderr)

    def test_merging_by_copy_counts_each_run_once(self):
        apart = self.text("a", "b")
        shutil.copytree(self.top / "b", self.top / "a", dirs_exist_ok=True)
        self.assertEqual(self.text("a"), apart)
        shutil.copytree(self.top / "b", self.top / "a/from-the-server")
        self.assertEqual(self.text("a"), apart)

    def test_two_versions_of_one_run(self):
        shutil.copytree(self.top / "a", self.top / "c")
        self.change(trials=11)
        self.refused("one run, described differently", "a", "c")

    def test_other_files_and_unfinished_runs_are_passed_over(self):
        before = self.text("a")
        self.add("a/.git", 4, LAPTOP)
        (self.top / "a/sort/.20260304T050609.000000Z-00000009").mkdir()
        (self.top / "a/sort/.20260304T050609.000000Z-00000009/counts.csv").write_text("KIND,I")
        (self.top / "a/counts.csv").write_text(before)
        (self.top / "a/sort/loop").symlink_to("..")
        (self.top / "a/broken").symlink_to("nowhere")
        self.assertEqual(self.text("a"), before)

    def test_a_checkout_on_windows(self):
        before = self.text("a")
        for path in self.first.iterdir():
            path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        self.assertEqual(self.text("a"), before)

    def test_saved_as_utf16(self):
        before = self.text("a")
        for path in self.first.iterdir():
            path.write_bytes(path.read_text().encode("utf-16"))
        self.assertEqual(self.text("a"), before)

    def test_readable_table_has_a_block_for_each_run(self):
        text = self.text("a", "b", "-f", "table")
        totals = self.text("a", "b", "--by", "total").splitlines()[1:]
        self.assertEqual(text.count("\nWORKLOAD "), len(totals))
        self.assertIn(f"RUN {self.first.name}:", text)
        self.assertNotIn("CPU_MODEL", text)

    def test_damage_is_refused_by_name(self):
        (self.top / "out.csv").write_text("earlier")
        for name, content, pattern in [
            ("counts.csv", LAPTOP[:LAPTOP.index("irq")], "2 rows, but 3 were recorded"),
            ("counts.csv", LAPTOP[:-8], "fields"),
            ("counts.csv", None, "No such file"),
            ("run.json", None, "has no run.json"),
            ("run.json", "", "not valid JSON"),
            ("run.json", '{"dataset_version": 1, "ru', "not valid JSON"),
            ("run.json", "[]", "does not describe a run"),
            ("run.json", '{"dataset_version": 2}', "has dataset version 2"),
        ]:
            path = self.first / name
            whole = path.read_text()
            path.unlink()
            if content is not None:
                path.write_text(content)
            self.refused(f"{self.first.name}.*{pattern}", "a", "-o", "out.csv")
            path.write_text(whole)
        self.assertEqual((self.top / "out.csv").read_text(), "earlier")
        self.assertEqual(sorted(os.listdir(self.top)), ["a", "b", "out.csv"])

    def test_bad_formulas(self):
        for metrics in [{"X": ["X"]}, {"X": ["Y"], "Y": ["X"]}, {"X": ["INSTR", "/"]}, {"X": []},
                        {"X": [1, 2]}, {"X": [None]}, {"X": 1}, {"X": [1] * 999}, {"INSTR": [1]}]:
            self.change(metrics=metrics)
            self.refused("the formula of", "a")

    def test_no_dataset(self):
        (self.top / "empty").mkdir()
        self.refused("holds no runs", "empty")
        self.refused("No such file", "missing")
        self.refused("cannot read", "")
        self.refused("not a folder", self.first / "counts.csv")
        self.refused("csv, json, runs or table", "a", "-f", "shell")
