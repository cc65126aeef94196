# SPDX-License-Identifier: GPL-2.0-only
"""The formats and -o, fed through taskpmu import and read back with Python's own parsers."""
import csv
import io
import json
import os
import re
import resource
import stat
import subprocess
import tempfile
import unittest
from pathlib import Path

KEYS = """CYCLES INSTR IPC CACHE_LOADS CACHE_MISS L1_LOADS L1_MISSES L2_LOADS L2_MISSES L3_LOADS
    L3_MISSES TLB_LOADS TLB_MISSES BRANCH_INSTR BRANCH_MISSES MISS_PER_TRIAL
    CYCLES_PER_TRIAL""".split()
HEADER = ["KIND", "ID", "PID", "TID", "PPID", "NAME", "CPU", "STATE", "FLAGS", "TIME_NS",
          "SWITCHES", "INTERRUPTS", "FAULTS", *KEYS, "CYCLES_K", "INSTR_K"]
HOSTILE = [b"a,b", b'say "hi"', b"two\nlines", b"cr\rlf", b"=cmd()", b"+1", b"-x", b"@sum", b"'=q",
           b"\x1b[2J", b"\xff\xfe", b"cut\xe2\x82", b"NA", b" pad ", b"a;b\tc", b"$(id)`id`",
           b"\\x41", b"back\\", "größe€".encode(), "\u202eevil".encode(), b"%s%n", b"null"]


def task(serial, name, pid=None, ppid=1, **counts):
    return dict(KIND="task", ID=serial, PID=pid or serial, TID=serial, PPID=ppid, NAME=name,
                **counts)


def document(rows, **meta):
    return json.dumps({"schema_version": 1, "source": "taskpmu", "scope": "command",
                       "command": "demo", **meta, "rows": rows}).encode()


EVENTS = [{"name": name, "column": column, "mode": name[-1], "encodings": []} for name, column in [
    ("cycles:u", "CYCLES"), ("instructions:u", "INSTR"), ("instructions:k", "INSTR_K")]]
PIPELINE = document([
    task(10, "sh", TIME_NS=1000, CYCLES=100, INSTR=50, INSTR_K=100),
    task(11, "gzip", ppid=10, TIME_NS=2000000, CYCLES=1000000, INSTR=2500000, INSTR_K=200),
    task(12, "xz", ppid=10, TIME_NS=3000, CYCLES=200, INSTR=100, INSTR_K=300),
    task(13, "worker", pid=12, ppid=10, TIME_NS=5996000, CYCLES=700, INSTR=1850, INSTR_K=400),
    dict(KIND="irq", ID=27, NAME="timer", CPU=0, TIME_NS=1500000, INTERRUPTS=3, CYCLES=0, INSTR=0,
         INSTR_K=2000),
    dict(KIND="irq", ID=27, NAME="timer", CPU=1, TIME_NS=500000, INTERRUPTS=2, CYCLES=0, INSTR=0,
         INSTR_K=1000),
], events=EVENTS, wall_ns=1500000000)
EXAMPLE = document([task(1, "sim", CYCLES=1676468313, INSTR=6003080941, CACHE_MISS=79726,
                         CACHE_LOADS=318904, TIME_NS=5)],
                   wall_ns=1500000001, started="2026-03-04T05:06:07Z")
NAMED = document([task(i + 1, "".join(f"\\x{byte:02x}" for byte in name), CYCLES=2000,
                       INSTR=1234567) for i, name in enumerate(HOSTILE)], events=EVENTS[:2])


def run(data, *args, env=None, **more):
    base = {key: value for key, value in os.environ.items() if key != "COLUMNS"}
    more.setdefault("stdout", subprocess.PIPE)
    return subprocess.run([os.environ["TASKPMU"], "import", "-", *map(str, args)], input=data,
                          env={**base, "LC_ALL": "C", "TZ": "UTC", **(env or {})},
                          stderr=subprocess.PIPE, check=False, **more)


def unescape(text):
    return re.sub(rb"\\x([0-9a-f]{2})", lambda m: bytes([int(m[1], 16)]), text.encode())


class Case(unittest.TestCase):
    def text(self, data, *args, **more):
        done = run(data, *args, **more)
        self.assertEqual(done.returncode, 0, done.stderr.decode())
        return done.stdout.decode()

    def rows(self, data, *args, delimiter=",", **more):
        return list(csv.DictReader(io.StringIO(self.text(data, *args, **more), newline=""),
                                   delimiter=delimiter, strict=True))

    def refused(self, pattern, data, *args, **more):
        done = run(data, *args, **more)
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stderr.decode(), pattern)
        return done.stderr.decode()


class Formats(Case):
    def test_csv_is_the_schema(self):
        (row,) = self.rows(EXAMPLE, "-f", "csv", "--trials", "1e8")
        self.assertEqual(list(row), HEADER)
        self.assertEqual([row[key] for key in ("IPC", "MISS_PER_TRIAL", "CYCLES_PER_TRIAL",
                                               "L1_LOADS", "FLAGS", "CPU")],
                         ["3.5808", "0.0008", "16.7647", "NA", "", "NA"])

    def test_ratios(self):
        data = document([task(1, "a", CYCLES=5, INSTR=5), task(2, "b", CYCLES=5, INSTR=0),
                         task(3, "c", CYCLES=0, INSTR=5), task(4, "d", INSTR=5)])
        self.assertEqual([row["IPC"] for row in self.rows(data, "-f", "csv")],
                         ["1.0", "0.0", "NA", "NA"])

    def test_counts_keep_all_64_bits(self):
        data = document([task(1, "a", INSTR=2**63 + 1), task(2, "a", INSTR=2)])
        self.assertEqual(json.loads(self.text(data, "-f", "json", "--by", "name"))
                         ["rows"][0]["INSTR"], 2**63 + 3)

    def test_groupings(self):
        for by, wanted in [
            ("process", [("process", "sh", "100"), ("process", "gzip", "200"),
                         ("process", "xz", "700"), ("irq", "timer", "3000")]),
            ("total", [("total", "NA", "1000")]),
        ]:
            self.assertEqual([(row["KIND"], row["NAME"], row["INSTR_K"])
                              for row in self.rows(PIPELINE, "-f", "csv", "--by", by)], wanted)

    def test_a_machines_total_holds_interrupts(self):
        data = PIPELINE.replace(b'"scope": "command"', b'"scope": "system"')
        self.assertEqual(self.rows(data, "-f", "csv", "--by", "total")[0]["INSTR_K"], "4000")

    def test_json_has_the_rows_of_csv(self):
        result = json.loads(self.text(PIPELINE, "-f", "json"))
        self.assertEqual((result["schema_version"], result["command"]), (1, "demo"))
        self.assertEqual([event["column"] for event in result["events"]],
                         ["CYCLES", "INSTR", "INSTR_K"])
        self.assertEqual([{key: "NA" if value is None else str(value) for key, value in row.items()}
                          for row in result["rows"]], self.rows(PIPELINE, "-f", "csv"))

    def test_shell(self):
        line = self.text(EXAMPLE, "-f", "shell", "--trials", "1e8")
        self.assertEqual([word.split("=")[0] for word in line.split()], KEYS)
        said = subprocess.check_output(
            ["sh", "-c", 'eval "$1"; echo $INSTR $IPC $L2_LOADS $CYCLES_PER_TRIAL', "sh", line])
        self.assertEqual(said, b"6003080941 3.5808 NA 16.7647\n")

    def test_perf(self):
        self.assertEqual(self.text(PIPELINE, "-x", ";"),
                         "1001000;;cycles:u;8000000;100.00;;\n"
                         "2502000;;instructions:u;8000000;100.00;2.50;insn per cycle\n"
                         "1000;;instructions:k;8000000;100.00;;\n")

    def test_perf_by_interval_and_cpu(self):
        data = document([dict(KIND="idle", CPU=cpu, TIME_NS=9, INSTR=time + cpu, T_NS=time)
                         for time in (500000000, 1000000000) for cpu in (0, 1)], scope="system")
        lines = self.text(data, "-f", "perf", "--by", "cpu", "--intervals").split("\n")
        self.assertEqual(lines[1:3],
                         ["     0.500000000,CPU1,500000001,,instructions:u,9,100.00,,",
                          "     1.000000000,CPU0,1000000000,,instructions:u,9,100.00,,"])

    def test_runs(self):
        (row,) = self.rows(EXAMPLE, "-f", "runs", "--trials", "1e8")
        self.assertEqual(
            ",".join(row),
            "Timestamp,BatchID,Method,Trials,Cycles,Instructions,IPC,Wall Time (s),Wall Time (ns),"
            "Cache Loads,Cache Misses,Cache Miss %,L1 Loads,L1 Misses,L1 Miss %,L2 Loads,L2 Misses,"
            "L2 Miss %,L3 Loads,L3 Misses,L3 Miss %,TLB Loads,TLB Misses,TLB Miss %,"
            "Branch Instructions,Branch Misses,Branch Miss %,Misses/Trial,Cycles/Trial")
        del row["BatchID"]
        self.assertEqual([value for value in row.values() if value != "NA"], [
            "2026-03-04 05:06:07", "demo", "100000000", "1676468313", "6003080941", "3.5808",
            "1.500000001", "1500000001", "318904", "79726", "25.0", "0.0008", "16.7647"])

    def test_a_format_without_flags_says_them_on_stderr(self):
        for name in ("shell", "perf", "runs"):
            done = run(document([task(1, "a", INSTR=1, FLAGS="gap")]), "-f", name)
            self.assertRegex(done.stderr.decode(), "flagged gap")

    def test_bad_flags(self):
        for pattern, *args in [("takes table, csv", "-f", "xml"), ("one character", "-x", "."),
                               ("one character", "-x", ""), ("applies to", "-f", "json", "-x", ";"),
                               ("only the total", "-f", "shell", "--by", "name"),
                               ("whole number", "--trials", "0"),
                               ("did you mean", "--trails", "1")]:
            self.refused(pattern, EXAMPLE, *args)


class Names(Case):
    def test_csv(self):
        for separator in ",;\t| ":
            rows = self.rows(NAMED, "-f", "csv", "-x", separator, delimiter=separator)
            self.assertEqual({(row["INSTR"], len(row)) for row in rows}, {("1234567", len(HEADER))})
            self.assertEqual([unescape(re.sub("^'(?='*[=+@-])", "", row["NAME"])) for row in rows],
                             HOSTILE)
            self.assertFalse([row for row in rows if row["NAME"][0] in "=+-@"])

    def test_json(self):
        rows = json.loads(self.text(NAMED, "-f", "json"))["rows"]
        self.assertEqual([unescape(row["NAME"]) for row in rows], HOSTILE)

    def test_terminal(self):
        self.assertRegex(self.text(NAMED), r"\A[ -~\n]*\Z")
        table = self.text(NAMED, env={"LC_ALL": "C.UTF-8"})
        self.assertIn("größe€", table)
        self.assertNotRegex(table, "[\x00-\x09\x0b-\x1f\u202e]")
        self.assertEqual(len({line.index("1,234,567") for line in table.split("\n")
                              if "1,234,567" in line}), 1)

    def test_german_locale(self):
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", f"{folder}/de_DE.UTF-8"],
                           check=True)
            # The C library leaks its copy of LOCPATH.
            german = {"LOCPATH": folder, "LC_ALL": "de_DE.UTF-8", "ASAN_OPTIONS": "detect_leaks=0"}
            self.assertEqual(subprocess.check_output(["/usr/bin/printf", "%.1f", "2"], env=german),
                             b"2,0")
            for name in ("table", "csv", "json", "shell", "perf", "runs"):
                args = NAMED, "-f", name, "--trials", "7"
                self.assertEqual(self.text(*args, env=german),
                                 self.text(*args, env={"LC_ALL": "C.UTF-8"}))


class Readable(Case):
    def test_tree(self):
        self.assertEqual(self.text(PIPELINE), """\
Counts for demo, over 1.50 s
Modes: user in CYCLES, INSTR; kernel in INSTR_K

TASK             TID     TIME     CYCLES      INSTR   IPC  INSTR_K  INTS
sh                10  1.00 us        100         50  0.50      100
|-gzip            11  2.00 ms  1,000,000  2,500,000  2.50      200
`-xz              12  3.00 us        200        100  0.50      300
  `-{worker}      13  6.00 ms        700      1,850  2.64      400
total                 8.00 ms  1,001,000  2,502,000  2.50    1,000

INTERRUPT                TIME     CYCLES      INSTR   IPC  INSTR_K  INTS
timer         irq 27  2.00 ms          0          0    NA    3,000     5

Counted apart: 5 interrupts and softirqs, which your program may have caused.
perf would charge them to it as 20.0% of the time, 75.0% of INSTR_K.
""")

    def test_interrupts_that_counted_nothing_are_left_out(self):
        def irq(name, **cells):
            return dict(KIND="irq", ID=len(name), NAME=name, TIME_NS=1000, INTERRUPTS=2, **cells)

        def names(rows, *args, events=EVENTS[1:2], **meta):
            data = document([task(1, "a", TIME_NS=5), *rows], events=events, **meta)
            self.assertEqual(len(self.rows(data, "-f", "csv")), len(rows) + 1)
            table = self.text(data, *args)
            return re.findall(r"^(\w+) +irq", table, re.M) + re.findall("^all int.*? ([.\\d]+) us",
                                                                        table, re.M)

        zeroes = [irq("timer", INSTR=0), irq("disk", INSTR=0)]
        self.assertEqual(names(zeroes), [])
        self.assertEqual(names(zeroes, "--rows", "all"), ["timer", "disk", "2.00"])
        self.assertEqual(names(zeroes, scope="system"), ["2.00"])
        self.assertEqual(names([*zeroes, irq("net", INSTR=1), irq("io", INSTR=0, FLAGS="gap")]),
                         ["net", "io", "4.00"])
        self.assertEqual(names([irq("timer")], events=[]), ["timer"])

    def test_functions_of_each_thread(self):
        data = document([dict(KIND="function", NAME=name, ID=tid - 10, PID=11, TID=tid, INSTR=count,
                              INSTR_INCL=2 * count)
                         for name, tid, count in [("f", 11, 5), ("g", 11, 7), ("f", 12, 20)]])
        for by, wanted in [("function-thread", "f 11 5 10,g 11 7 14,f 12 20 40"),
                           ("function", "f NA 25 50,g NA 7 14"), ("name", "f NA 25 50,g NA 7 14"),
                           ("region-thread", ""), ("total", "NA NA 32 32")]:
            self.assertEqual(",".join("{NAME} {TID} {INSTR} {INSTR_INCL}".format(**row)
                                      for row in self.rows(data, "-f", "csv", "--by", by)), wanted)
        self.assertRegex(self.text(data), r"FUNCTION +TID .*\nf +12 +20 ")

    def test_long_list_is_cut_and_still_adds_up(self):
        data = document([task(i, f"t{i}", INSTR=i) for i in range(1, 1001)])
        table = self.text(data, "--rows", "3")
        self.assertEqual(re.findall(r"(t\d+|\(997 more\)|total) .*?([\d,]+)$", table, re.M), [
            ("t1", "1"), ("t999", "999"), ("t1000", "1,000"), ("(997 more)", "498,500"),
            ("total", "500,500")])
        self.assertEqual(len(re.findall(r"t\d+ ", self.text(data, "--rows", "all"))), 1000)

    def test_narrow_terminal_loses_no_column(self):
        table = self.text(PIPELINE, env={"COLUMNS": "50"}).split("\nCounted apart")[0]
        self.assertLessEqual(max(map(len, table.split("\n"))), 50)
        self.assertLessEqual(set(self.text(PIPELINE).split("\nCounted apart")[0].split()),
                             set(table.split()))

    def test_deep_and_circular_parents(self):
        chain = [task(i, "t", ppid=i - 1, INSTR=1) for i in range(1, 20001)]
        self.assertRegex(self.text(document(chain)), r"total +20,000")
        ring = [task(1, "a", ppid=2, INSTR=1), task(2, "b", ppid=1, INSTR=2)]
        self.assertRegex(self.text(document(ring)), r"(?s)\ba +1 +1\n.*total +3")

    def test_residual(self):
        for counter, wanted in [(7, "residual 0: "), (9, "residual 2 for INSTR on CPU 1"),
                                (4, "residual -3 for INSTR on CPU 1")]:
            data = document([task(1, "a", INSTR=7)], scope="system", balance=[
                {"column": "INSTR", "cpu": 1, "counter": counter, "buckets": 7}])
            self.assertIn(wanted, self.text(data).strip().split("\n")[-1])
            self.assertIn(wanted, run(data, "-f", "csv").stderr.decode())


class Destination(Case):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.path = self.folder / "out.csv"
        self.path.write_text("earlier")
        self.wanted = self.text(NAMED, "-f", "csv")

    def test_replaces_whole_and_keeps_the_mode(self):
        self.path.chmod(0o640)
        with open(self.path) as reader:
            self.text(NAMED, "-f", "csv", "-o", self.path)
            self.assertEqual(reader.read(), "earlier")
        self.assertEqual(self.path.read_text(), self.wanted)
        self.assertEqual(stat.S_IMODE(self.path.stat().st_mode), 0o640)
        self.assertEqual(os.listdir(self.folder), ["out.csv"])

    def test_no_result_leaves_the_earlier_file(self):
        self.refused("no known format", b"nonsense", "-o", self.path)
        self.assertEqual(self.path.read_text(), "earlier")
        self.assertEqual(os.listdir(self.folder), ["out.csv"])

    def test_is_checked_before_the_work(self):
        for path, pattern in [(self.folder / "no/a", "create its folder"),
                              (self.folder, "not a folder"), ("", "cannot write")]:
            self.assertNotIn("format", self.refused(pattern, b"nonsense", "-o", path))

    def test_link_stays_a_link(self):
        (self.folder / "link").symlink_to("out.csv")
        self.text(NAMED, "-f", "csv", "-o", self.folder / "link")
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertEqual(self.path.read_text(), self.wanted)

    def test_standard_output_by_name_is_appended_to(self):
        with open(self.path, "a") as log:
            run(NAMED, "-f", "csv", "-o", "/dev/stdout", stdout=log)
        self.assertEqual(self.path.read_text(), "earlier" + self.wanted)

    def test_full_disk_loses_nothing(self):
        said = self.refused("No space left", NAMED, "-f", "csv", "-o", "/dev/full",
                            env={"TMPDIR": str(self.folder)})
        self.assertEqual(Path(re.search("saved in (.*)", said)[1]).read_text(), self.wanted)

    def test_failure_half_way_loses_neither_file_nor_result(self):
        said = self.refused(
            "too large", NAMED, "-f", "csv", "-o", self.path, env={"TMPDIR": str(self.folder)},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)))
        self.assertIn(self.wanted, said)
        self.assertEqual(self.path.read_text(), "earlier")
        self.assertEqual(os.listdir(self.folder), ["out.csv"])
