# SPDX-License-Identifier: GPL-2.0-only
"""Two guests' files, through node_exporter and Prometheus on loopback, to the guide's queries."""
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

import cli_case

TOP = Path(__file__).resolve().parents[2]
QUERIES = re.findall(r"```promql\n(.*?)```", (TOP / "docs/guide-fleet.md").read_text(), re.S)
IPC, INTERRUPTS, NEW_FLAGS, SILENT, OVERFLOW = QUERIES

# The name of each of these tasks does as much as its place in the list.
NAMES = [r"a\042b", r"a\134b", r"a\012b", r"a\377b", r"a\134xffb", r"\303\251", r"}\040#"]
LABELS = ['a"b', r"a\b", r"a\x0ab", r"a\xffb", r"a\x5cxffb", "\u00e9", "} #"]

# An instruction takes one cycle on the first machine, and two on the second.
MACHINES = {"web": (["--arch", "arm64"], 1), "db": (["--arch", "x86", "--pmu-model"], 2)}
GUEST = r"""
set -e
modprobe sw_incr
mount -t cgroup2 none /sys/fs/cgroup
inside() {
    mkdir -p /sys/fs/cgroup/system.slice/$1
    sh -c "echo 0 >/sys/fs/cgroup/system.slice/$1/cgroup.procs; $2"
}
write() {
    mkdir /out/$1
    TASKPMU_TEXTFILE_DIR=/out/$1 TASKPMU_TEXTFILE_BY="cgroup user name cpu" \
        /src/user/packaging/taskpmu-textfile taskpmu
}
taskpmu start -e instructions,cycles,r0:k
inside $service.service/worker "loop 1000000"
inside both.service "echo $((scale * 1000)) >/proc/sw_incr"
write before
inside $service.service/worker "loop $((scale * 3000000))"
inside both.service "echo $((scale * 234)) >/proc/sw_incr"
amount=0
for name in $names; do
    amount=$((amount + 1))
    name=$name amount=$amount sh -c 'printf "$name" >/proc/self/comm; echo $amount >/proc/sw_incr'
done
write after
"""


def run(*argv):
    outer = {k: v for k, v in os.environ.items() if not re.match("MAKE|MFLAGS|O$|ARCH$", k)}
    done = subprocess.run(argv, cwd=TOP, env=outer, capture_output=True, text=True, check=False)
    if done.returncode:
        raise AssertionError(f"status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def eventually(function, what):
    for _ in range(1200):
        if result := function():
            return result
        time.sleep(0.1)
    raise AssertionError(f"gave up waiting for {what}")


class Fleet(unittest.TestCase):
    @classmethod
    def serve(cls, name, program, *argv):
        """Starts a server on a port of the kernel's choice, and returns its address."""
        log = cls.folder / f"{name}.log"
        with log.open("w") as file:
            server = subprocess.Popen([cls.tools / program, "--web.listen-address=127.0.0.1:0",
                                       *argv], stdout=file, stderr=file)
        cls.addClassCleanup(server.wait)
        cls.addClassCleanup(server.kill)

        def address():
            assert server.poll() is None, log.read_text()
            return re.search(r'"Listening on" address=(127\.0\.0\.1:\d+)\n', log.read_text())

        return eventually(address, name)[1]

    @classmethod
    def query(cls, text):
        url = f"http://{cls.server}/api/v1/query?{urllib.parse.urlencode({'query': text})}"
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
                return json.load(reply)["data"]["result"]
        except urllib.error.HTTPError as error:
            if error.code != 503:  # it is still starting
                raise
            return []

    @classmethod
    def values(cls, text, label=None):
        return {row["metric"].get(label): float(row["value"][1]) for row in cls.query(text)}

    @classmethod
    def publish(cls, stage, instructions):
        for name in MACHINES:
            for file in (cls.folder / name / stage).iterdir():
                os.replace(shutil.copy(file, cls.folder / "next"),
                           cls.folder / name / "served" / file.name)
        loops = 'sum(taskpmu_name_events_total{name="loop",event="INSTR"})'
        eventually(lambda: cls.values(loops) == {None: instructions}, f"the loops {stage}")
        # That scrape may have met some of the earlier files.
        since = time.time()
        eventually(lambda: cls.query(f"min(timestamp(up)) > {since}"), "a whole scrape")

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.tools = Path(run("tests/vm/fetch", "prometheus").strip())
        cls.targets = {}
        for name in MACHINES:
            (cls.folder / name / "served").mkdir(parents=True)
            cls.targets[name] = cls.serve(
                name, "prometheus-node-exporter", "--collector.disable-defaults",
                "--collector.textfile",
                f"--collector.textfile.directory={cls.folder / name / 'served'}")
        (cls.folder / "config").write_text(json.dumps({"scrape_configs": [{
            "job_name": "node", "scrape_interval": "1s",
            "static_configs": [{"targets": list(cls.targets.values())}]}]}))
        cls.server = cls.serve("server", "prometheus", f"--config.file={cls.folder}/config",
                               f"--storage.tsdb.path={cls.folder}/data")
        for name, (flags, scale) in MACHINES.items():
            run("tests/vm/run", *flags, "--out", cls.folder / name, "--",
                f"service={name} scale={scale} names='{' '.join(NAMES)}'{GUEST}")
        cls.silent = eventually(lambda: len(rows := cls.query(SILENT)) == 2 and rows, "scrapes")
        cls.publish("before", 2_000_000)
        cls.publish("after", 11_000_000)

    def test_promtool_and_the_exporters_are_content(self):
        files = list(self.folder.glob("*/after/*"))
        self.assertEqual(len(files), 8)
        for file in files:
            done = subprocess.run([self.tools / "promtool", "check", "metrics"],
                                  input=file.read_bytes(), capture_output=True, check=False)
            self.assertEqual((done.returncode, done.stdout + done.stderr), (0, b""), file)
        self.assertEqual(self.values("max_over_time(node_textfile_scrape_error[1h])", "instance"),
                         dict.fromkeys(self.targets.values(), 0))
        for name in MACHINES:
            self.assertNotIn("level=error", (self.folder / f"{name}.log").read_text())

    def test_known_totals(self):
        self.assertEqual(self.values('sum by (cgroup) (taskpmu_cgroup_events_total{event="r0:k"})'
                                     " > 0", "cgroup"),
                         {"/system.slice/both.service": 3 * 1234, "/": 2 * 28})
        for by in "user", "name", "cpu":
            self.assertEqual(self.values(f'sum(taskpmu_{by}_events_total{{event="r0:k"}})'),
                             {None: 3 * 1234 + 2 * 28})
        self.assertEqual(self.values('taskpmu_name_events_total{name="loop",event="INSTR"}',
                                     "instance"),
                         {self.targets["web"]: 4_000_000, self.targets["db"]: 7_000_000})

    def test_names_stay_apart(self):
        got = self.values('sum by (name) (taskpmu_name_events_total{event="r0:k"})', "name")
        self.assertEqual([got.get(label) for label in LABELS], [2, 4, 6, 8, 10, 12, 14])

    def test_the_guides_queries(self):
        ipc = self.values(IPC, "service")
        self.assertAlmostEqual(ipc["web"], 1)
        self.assertAlmostEqual(ipc["db"], 0.5)
        self.assertTrue(0.5 < ipc["both"] < 1, ipc)
        self.assertEqual(set(self.values(INTERRUPTS, "class")), {"irq", "softirq", "nmi"})
        self.assertEqual({row["metric"]["instance"] for row in self.silent},
                         set(self.targets.values()))
        for alert in NEW_FLAGS, SILENT, OVERFLOW:
            self.assertEqual(self.query(alert), [])
        self.assertTrue(self.query(NEW_FLAGS.replace("> 0", "== 0")))


class Refusals(cli_case.FolderCase):
    def test_other_commands(self):
        for command in "stat", "record", "import", "export", "compare", "status":
            self.refused("only 'taskpmu dump' has", command, "-f", "prometheus")

    def test_what_could_go_back(self):
        for by in "thread", "process", "total", "region":
            self.refused(f"cgroup, user, name or cpu, not {by}: ",
                         "dump", "-f", "prometheus", "--by", by)
        self.refused("--no-ipi: .*go back", "dump", "-f", "prometheus", "--no-ipi")
        self.refused("needs a path", "dump", "-f", "prometheus", "-G", "db.service")
