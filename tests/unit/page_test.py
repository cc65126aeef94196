# SPDX-License-Identifier: GPL-2.0-only
"""The --html page, as headless Chromium lays it out. SCREENSHOTS=DIR keeps a picture of each."""
import html
import json
import os
import re
import shutil
import subprocess
import unittest

from cli_case import FolderCase, table

HOSTILE = "<img src=x onerror=alert(1)>\"'&amp;"

# The pages run no script, so this one loads them in frames and measures them from outside.
PROBE = """<!DOCTYPE html><pre></pre>%s<script>onload = () => {
  document.querySelector("pre").textContent = JSON.stringify(Array.from(frames, frame => {
    const page = frame.document, all = (query, from = page) => [...from.querySelectorAll(query)];
    const box = node => node.getBoundingClientRect();
    return {
      tags: all("*").map(node => node.localName),
      links: all("[src], [href]").length,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      cells: all("td").map(node => node.textContent),
      figures: Object.fromEntries(all("figure").map(figure => [figure.children[0].textContent, {
        labels: all(".label", figure).map(node => node.textContent),
        bars: all(".bar", figure).map(bar => all("i", bar).map(node => box(node).width)),
        colours: all(".bar i", figure).map(node => frame.getComputedStyle(node).backgroundColor),
        columns: all("rect", figure).map(node => box(node).height),
        offsets: all("circle", figure).map(node => {
          const line = box(figure.querySelector(".diagonal")), point = box(node);
          return (line.bottom - point.y - point.height / 2) / line.height
                 - (point.x + point.width / 2 - line.left) / line.width;
        }),
      }])),
    };
  }));
};</script>"""


class Page(FolderCase):
    def chromium(self, *args):
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-background-networking", "--disable-component-update", "--disable-sync",
                 "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={self.folder}/profile"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        done = subprocess.run([shutil.which("chromium") or "chromium", *flags, *args], text=True,
                              capture_output=True, check=False, timeout=300)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def measure(self, *frames):
        self.write("probe.html", PROBE % "".join(
            f'<iframe width={width} srcdoc="{html.escape((self.folder / name).read_text())}">'
            "</iframe>" for name, width in frames))
        for name, width in frames if "SCREENSHOTS" in os.environ else ():
            self.chromium(f"--screenshot={os.environ['SCREENSHOTS']}/{name}-{width}.png",
                          f"--window-size={width},1300", (self.folder / name).as_uri())
        dom = self.chromium("--dump-dom", (self.folder / "probe.html").as_uri())
        return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom, re.S)[1]))

    def write_pages(self):
        rows = []
        for second in (1, 2, 3):
            rows += [{"ID": 1, "NAME": "server", "CYCLES": 4000 * second, "L1_MISSES": 100 * second,
                      "T_NS": second * 10**9},
                     {"ID": 2, "NAME": HOSTILE + "w" * 200, "CYCLES": 2000, "BRANCH_MISSES": 10,
                      "T_NS": second * 10**9},
                     {"KIND": "irq", "ID": 9, "NAME": "eth0", "CYCLES_K": 100, "INTERRUPTS": 2,
                      "T_NS": second * 10**9}]
        self.taskpmu("report", self.write("<run>.csv", table(*rows)), "--html", "report.html")
        for name, exact, other in (("gcc", 10**6, 10**6), ("mcf", 10**4, 10**5), ("xz", 500, 50)):
            self.add_run("set", name, table({"CYCLES": exact, "TLB_MISSES": 5}))
            self.write(f"sim/{name}.csv", table({"CYCLES": other}))
        self.taskpmu("report", "set", "--html", "runs.html")
        self.taskpmu("compare", "set", "sim", "--html", "compare.html", "--tolerance", 5, status=1)

    def test_pages(self):
        self.write_pages()
        pages = self.measure(("report.html", 1200), ("report.html", 500), ("runs.html", 1200),
                             ("compare.html", 1200))
        report, _, runs, compare = pages
        for page in pages:
            self.assertEqual((page["links"], page["overflow"]), (0, 0))
            self.assertFalse({"script", "img", "link", "run"} & set(page["tags"]))
        self.assertIn(HOSTILE + "w" * 200, report["cells"])

        tasks = report["figures"]["Where the cycles went"]
        self.assertEqual(tasks["labels"], ["server", HOSTILE + "w" * 200, "irq 9 eth0"])
        server, hostile, _ = tasks["bars"]
        self.assertAlmostEqual(server[0] / sum(server), 0.25, 2)
        self.assertAlmostEqual(sum(hostile) / sum(server), 0.25, 2)
        self.assertEqual(len(set(tasks["colours"])), 4)
        self.assertEqual(report["figures"]["Cycles in each source"]["labels"], ["irq 9 eth0"])
        heights = report["figures"]["Timeline"]["columns"][::3]
        self.assertEqual([round(height / heights[0], 1) for height in heights], [1, 2, 3])

        self.assertEqual(runs["figures"]["Runs side by side"]["labels"], ["gcc", "mcf", "xz"])
        self.assertEqual(len({round(sum(bar)) for bar in
                              runs["figures"]["Shares of each run"]["bars"]}), 1)
        # Of five decades: on the diagonal, one above it and one below.
        offsets = compare["figures"]["Exact against other"]["offsets"]
        self.assertEqual([round(offset, 2) for offset in offsets], [0, 0.2, -0.2])
        self.assertIn("outside 5%", compare["cells"])


if __name__ == "__main__":
    unittest.main()
