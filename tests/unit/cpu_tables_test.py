# SPDX-License-Identifier: GPL-2.0-only
"""The built-in CPU tables against perf's, which TASKPMU_PMU_EVENTS names, and libpfm4's."""

import csv
import functools
import json
import os
import random
import re
import tempfile
import unittest
from pathlib import Path

import machines

TOP = Path(__file__).resolve().parents[2]
PERF = Path(os.environ["TASKPMU_PMU_EVENTS"])

# Our CPU, and the folders and core types in which perf describes it.
PEERS = {
    "skylake": ["skylake"], "skylakex": ["skylakex"], "cascadelakex": ["cascadelakex"],
    "icelake": ["icelake", "tigerlake", "rocketlake"], "icelakex": ["icelakex"],
    "golden-cove": ["alderlake:cpu_core"], "sapphirerapids": ["sapphirerapids", "emeraldrapids"],
    "redwood-cove": ["meteorlake:cpu_core"], "graniterapids": ["graniterapids"],
    "lion-cove": ["lunarlake:cpu_core", "arrowlake:cpu_core", "pantherlake:cpu_core"],
    "gracemont": ["alderlake:cpu_atom", "alderlaken"],
    "crestmont": ["meteorlake:cpu_atom", "sierraforest", "grandridge", "arrowlake:cpu_lowpower"],
    "skymont": ["lunarlake:cpu_atom", "arrowlake:cpu_atom"],
    "darkmont": ["pantherlake:cpu_atom", "clearwaterforest"],
    "bartlettlake": ["bartlettlake"], "diamondrapids": ["diamondrapids"],
    "coyote-cove": ["novalake:cpu_core"], "arctic-wolf": ["novalake:cpu_atom"],
    **{f"zen{n}": [f"amdzen{n}"] for n in range(1, 7)},
    "cortex-a72": ["arm/cortex-a57-a72"], "neoverse-n1": ["arm/neoverse-n1"],
    "neoverse-v1": ["arm/neoverse-v1"], "neoverse-n2": ["arm/neoverse-n2-v2"],
    "neoverse-n2-r0p2": ["arm/neoverse-n2-v2"], "neoverse-v2": ["arm/neoverse-n2-v2"],
    "neoverse-n3": ["arm/neoverse-n3"], "neoverse-v3": ["arm/neoverse-v3"],
    **{f"cortex-{core}": [f"arm/cortex-{core}"]
       for core in "a76 a77 a78 a710 a715 a720 a725 x1 x2 x3 x4 x925".split()},
    "ampereone": ["ampere/ampereone"], "ampereonex": ["ampere/ampereonex"],
    "oryon": ["qualcomm/oryon"],
}

# What perf describes and we leave to the generic tables. Any other CPU of perf's is new.
GENERIC = r"""bonnell|broadwell.*|elkhartlake|goldmont.*|haswell.*|ivy.*|jaketown|knightslanding
    |nehalem.*|sandybridge|silvermont|snowridgex|westmere.*|arm/cortex-a(3[45]|5[35]|510|65-e1|7[35])
    |ampere/emag|cavium/.*|fujitsu/.*|hisilicon/.*|nvidia/t410"""

# Events of ours that join the unit masks of perf's whose names match.
JOINED = {
    "l2_request.hit_or_miss": r"l2_request\.(hit|miss)",
    "l2_rqsts.demand_and_swpf": r"l2_rqsts\..*",
    "l2_rqsts.demand_and_swpf_miss": r"l2_rqsts\..*_miss",
    "l2_cache_req_stat.all": r"l2_cache_req_stat\..*",
    "ls_any_fills_from_sys.beyond_l2":
        r"ls_any_fills_from_sys\.(?!lcl_l2|local_l2|local_all|all$).*",
    "ls_any_fills_from_sys.beyond_l3": r"ls_any_fills_from_sys\.(?!lcl_l2|local_|int_cache|all$).*",
    "ls_refills_from_sys.beyond_l2": r"ls_refills_from_sys\.(?!.*lcl_l2).*",
    "ls_refills_from_sys.beyond_l3": r"ls_refills_from_sys\.(?!.*lcl_(l2|cache)).*",
}

# What the tables of Linux 6.12 do not have yet. Those of 7.3 do.
LATER = {
    "gracemont": ["l2_request.all", "l2_request.miss", "mem_load_uops_retired.l1_miss"],
    "crestmont": ["l2_request.hit_or_miss", "l2_request.miss"],
    "skymont": ["l2_request.hit_or_miss", "l2_request.miss", "mem_load_uops_retired.l1_miss"],
    "lion-cove": ["l2_rqsts.references", "l2_rqsts.miss"],
}
if (PERF / "x86/novalake").exists():
    # These are in the cache events and the architectural ones of Linux's driver.
    LATER = {"coyote-cove": ["longest_lat_cache.reference"],
             "arctic-wolf": ["mem_uops_retired.all_loads", "mem_uops_retired.all_stores",
                             "dtlb_load_misses.walk_completed"]}
if os.uname().machine != "x86_64":
    LATER["icelake"] = ["longest_lat_cache.reference"]  # only in libpfm4

# libpfm4 has the PMUs of the host's architecture. Where it differs from perf, perf decides.
LIBPFM = {
    "x86_64": {"skylake": "skl", "skylakex": "skx", "cascadelakex": "clx", "icelake": "icl",
               "icelakex": "icx", "sapphirerapids": "spr"},
    "aarch64": {"neoverse-n1": "arm_n1", "neoverse-n2": "arm_n2"},
}[os.uname().machine]

# Intel's definitions read PERF_METRICS. These are the same counts on general counters.
SLOT_EVENTS = {
    "topdown.slots": "topdown.slots_p", "topdown-be-bound": "topdown.backend_bound_slots",
    "topdown-retiring": "uops_retired.slots", "topdown-fe-bound": "idq_uops_not_delivered.core",
    "cpu_clk_unhalted.core": "cpu_clk_unhalted.thread_p",
    "cpu_clk_unhalted.thread": "cpu_clk_unhalted.thread_p",
    "topdown_fe_bound.all": "topdown_fe_bound.all_p",
    "topdown_retiring.all": "topdown_retiring.all_p",
}
# Codes that stand for a fixed counter, and the events that it counts.
FIXED = {0x500: 0x73, 0x600: 0x19c, 0x700: 0x2c2}
# perf ignores its tables for the first, and we refuse the second.
OVERRIDDEN = r"inst_retired\.any|cpu_clk_unhalted\.(thread|thread_any|core|ref)"
REFUSED = r"load_latency|_any$|^topdown\.slots$"
AMPERE_METRICS = {
    "RETIRING": "retired_fraction", "BAD_SPECULATION": "slots_lost_misspeculation_fraction",
    "L1_MISS_PCT": "100 * l1d_cache_miss_ratio", "L2_MISS_PCT": "100 * l2_cache_miss_ratio",
}
TOPDOWN = ["FRONTEND_BOUND", "BACKEND_BOUND", "RETIRING", "BAD_SPECULATION", "SMT_CONTENTION"]
ARM_METRICS = {
    "L1_MISS_PCT": "100 * l1d_cache_miss_ratio", "L1_MPKI": "l1d_cache_mpki",
    "L2_MISS_PCT": "100 * l2_cache_miss_ratio", "L2_MPKI": "l2_cache_mpki",
    "LLC_MISS_PCT": "100 * ll_cache_read_miss_ratio", "LLC_MPKI": "ll_cache_read_mpki",
    "TLB_MISS_PCT": "100 * l1d_tlb_miss_ratio", "TLB_MPKI": "l1d_tlb_mpki",
    "TLB_WALK_PKI": "dtlb_mpki", "ITLB_MPKI": "l1i_tlb_mpki", "BRANCH_MPKI": "branch_mpki",
    "BRANCH_MISS_PCT": "100 * branch_misprediction_ratio",
    "FRONTEND_STALL_PCT": "frontend_stalled_cycles", "BACKEND_STALL_PCT": "backend_stalled_cycles",
}
ARM_WIDTHS = {"neoverse-v1": 8, "neoverse-n2": 5, "neoverse-n2-r0p2": 5, "neoverse-v2": 8,
              "neoverse-n3": 5, "neoverse-v3": 10, "ampereone": 4, "ampereonex": 4}


def folder_of(peer):
    name = peer.partition(":")[0]
    return PERF / ("arm64" if "/" in name else "x86") / name


def pairs():
    return [(cpu, peer) for cpu, peers in PEERS.items() for peer in peers
            if folder_of(peer).exists()]


def entries(files):
    for path in files:
        if not re.match("uncore|metricgroups|counter", path.name):
            yield from json.loads(path.read_text())


def name_of(entry):
    return (entry.get("EventName") or entry.get("MetricName") or entry["ArchStdEvent"]).lower()


@functools.cache
def perf_table(peer):
    """perf's events and metrics, by lower-case name."""
    standard = {name_of(entry): entry for entry in entries((PERF / "arm64").glob("*.json"))}
    unit = peer.partition(":")[2] or "cpu"
    return {name_of(entry): standard.get(entry.get("ArchStdEvent", "").lower(), {}) | entry
            for entry in entries(folder_of(peer).glob("*.json"))
            if entry.get("Unit", "cpu") == unit}


def code_of(entry):
    def field(key):
        return int(entry.get(key, "0").split(",")[0], 0)

    code, umask = field("EventCode"), field("UMask")
    if "ArchStdEvent" in entry:
        return code
    return (code & 0xff | code >> 8 << 32 | (umask & 0xff) << 8 | umask >> 8 << 40
            | field("EdgeDetect") << 18 | field("Invert") << 23 | field("CounterMask") << 24)


def extra_of(entry):
    value = int(entry.get("MSRValue", "0"), 0) if "MSRIndex" in entry else 0
    return f",config1={value:#x}" if value else ""


def perf_code(peer, name):
    table = perf_table(peer)
    if name in table:
        return FIXED.get(code_of(table[name]), code_of(table[name]))
    parts = [code_of(table[part]) for part in table if re.fullmatch(JOINED.get(name, ""), part)]
    return functools.reduce(int.__or__, parts) if parts else None


@functools.cache
def ours(cpu):
    """Our events by name: the aliases and keys, and the tables' own."""
    sections = machines.listed("--cpu", cpu)
    codes = {heading: {name: int(code[1:], 16) for name, code in events.items()
                       if re.fullmatch("r[0-9a-f]+", code)}
             for heading, events in sections.items() if "libpfm4" not in heading}
    every = {name: code for events in codes.values() for name, code in events.items()}
    return every, codes["Events in the CPU tables"]


@functools.cache
def libpfm_codes(cpu):
    """What libpfm4 makes of the names in our table, where it knows them."""
    names = list(ours(cpu)[1]) if cpu in LIBPFM else []
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(f"version 1\ncpu {cpu}\n")
        for name in names:
            theirs = f"{LIBPFM[cpu]}::{name}"
            file.write(f"alias pfm.{name[:50]} {theirs} {theirs}s\n")
        file.flush()
        found = machines.listed("--cpu", cpu, TASKPMU_CPUS=file.name)["Events in the CPU tables"]
    return {name: int(found[key][1:], 16) for name in names if (key := f"pfm.{name[:50]}") in found}


@functools.cache
def aliases():
    return {name.lower() for path in (TOP / "user/lib/cpus").glob("*.cpus")
            for name in re.findall(r"(?m)^\s*alias (\S+)", path.read_text())}


class Events(unittest.TestCase):
    maxDiff = None

    def test_every_cpu_that_can_be_matched_has_a_peer(self):
        text = "".join(path.read_text() for path in (TOP / "user/lib/cpus").glob("*.cpus"))
        matched = {block.split()[0] for block in text.split("\ncpu ") if "\tmatch " in block}
        self.assertEqual(matched - set(PEERS), {"intel", "zen", "pmuv3"})

    def test_codes(self):
        checked, unknown = 0, {}
        for cpu in dict(pairs()):
            for name, code in ours(cpu)[1].items():
                wanted = {perf_code(peer, name) for other, peer in pairs() if other == cpu} - {None}
                if wanted:
                    with self.subTest(cpu=cpu, event=name):
                        self.assertEqual({hex(code)}, set(map(hex, wanted)))
                    checked += 1
                elif name not in [*LATER.get(cpu, []), *libpfm_codes(cpu)] and not (
                        name in aliases() and list(ours(cpu)[1].values()).count(code) > 1):
                    unknown.setdefault(cpu, []).append(name)
        print(f"# {checked} codes of {len(dict(pairs()))} CPUs equal perf's")
        self.assertEqual(unknown, {})
        self.assertGreater(checked, 450)

    def test_codes_that_only_libpfm4_has(self):
        for cpu in LIBPFM:
            theirs = libpfm_codes(cpu)
            self.assertGreater(len(theirs), 10, cpu)
            for name in set(theirs) - set(perf_table(PEERS[cpu][0])):
                with self.subTest(cpu=cpu, event=name):
                    self.assertEqual(ours(cpu)[1][name], theirs[name])

    @unittest.skipUnless("TASKPMU_PMU_EVENTS_PERF" in os.environ, "for make test-tables")
    def test_every_name_with_the_perf_of_these_tables(self):
        for cpu, peer in pairs():
            if peer != PEERS[cpu][0] or ("/" in peer) != (os.uname().machine == "aarch64"):
                continue
            sections = machines.listed("--cpu", cpu,
                                       TASKPMU_PERF=os.environ["TASKPMU_PMU_EVENTS_PERF"])
            got = {name: code for events in sections.values() for name, code in events.items()}
            names = [name for name, entry in perf_table(peer).items()
                     if "MetricExpr" not in entry and not re.fullmatch(OVERRIDDEN, name)]
            wanted = {name: f"r{perf_code(peer, name):x}" + extra_of(perf_table(peer)[name])
                      for name in names if name in got}
            with self.subTest(cpu=cpu):
                self.assertEqual({name: got[name] for name in wanted}, wanted)
                self.assertEqual([name for name in names
                                  if name not in got and not re.search(REFUSED, name)], [])
            print(f"# {cpu}: {len(wanted)} of {len(names)} names resolve")

    def test_counters(self):
        for cpu, peer in pairs():
            table = perf_table(peer)
            names = [name for name in ours(cpu)[1]
                     if re.fullmatch("[0-9,]+", table.get(name, {}).get("Counter", ""))]
            if not names:
                continue
            plan = machines.output("plan", "--cpu", cpu, "-e", ",".join(names))
            for name, last in re.findall(r"(?m)^  (\S+):u .* 0-(\d+)", plan):
                with self.subTest(peer=peer, event=name):
                    self.assertEqual(table[name]["Counter"],
                                     ",".join(map(str, range(int(last) + 1))))
            self.assertIn(f"{names[-1]}:u", plan)

    def test_cache_keys_are_filled(self):
        # perf has no event for their L3, or for the last one's L2.
        for cpu in set(PEERS) - {"cortex-a72", "zen1", "ampereone", "ampereonex", "arctic-wolf"}:
            with self.subTest(cpu=cpu):
                self.assertLessEqual({"l2_loads", "l2_misses", "l3_loads", "l3_misses"},
                                     set(ours(cpu)[0]))

    def test_the_built_in_tables_pass_the_checks_of_a_users(self):
        files = [str(TOP / f"user/lib/cpus/{name}.cpus") for name in ("any", "intel", "amd", "arm")]
        machines.output("list", "--cpus", TASKPMU_CPUS=":".join(files))


def cpuids(pattern):
    """Every model that a pattern of perf's x86 mapfile matches, with the steppings it names."""
    pattern = pattern.replace("[:xdigit:]", "0-9A-F")
    vendor, family = pattern.split("-")[:2]
    for model in range(256):
        stem = f"{vendor}-{family}-{model:X}"
        if re.fullmatch(pattern, stem):
            yield f"{stem}-1"
        else:
            yield from filter(re.compile(pattern).fullmatch, (f"{stem}-{n:X}" for n in range(16)))


def recognised(make, *arguments):
    with tempfile.TemporaryDirectory() as root:
        make(root, *arguments)
        # There is no plan without a number of counters, which some CPUs' tables lack.
        machines.write(Path(root, "six.cpus"), "version 1\ncpu pmuv3\ncounters 6")
        plan = machines.output("plan", "-e", "cycles", TASKPMU_SYSROOT=root,
                               TASKPMU_CPUS=f"{root}/six.cpus")
    return dict(re.findall(r"(?m)^PMU (\S+) \((\S+)\)", plan))


class Recognition(unittest.TestCase):
    def test_x86(self):
        seen = set()
        with open(PERF / "x86/mapfile.csv") as file:
            rows = [row for row in csv.reader(file) if row[0].count("-") > 1]
        for pattern, _, folder, _ in rows:
            wanted = {peer.partition(":")[2] or "cpu": cpu for cpu, peer in pairs()
                      if peer.partition(":")[0] == folder}
            models = [cpuid for cpuid in cpuids(pattern) if cpuid not in seen]
            seen.update(models)
            # AMD's rows take in a whole family, with models that were never made.
            for cpuid in (models[:1] if "AMD" in pattern else models[:6]) if wanted else []:
                with self.subTest(cpuid=cpuid):
                    self.assertEqual(recognised(machines.make_x86, cpuid, list(wanted)), wanted)

    def test_arm(self):
        with open(PERF / "arm64/mapfile.csv") as file:
            rows = [row for row in csv.reader(file) if row and row[0].startswith("0x")]
        known = [row for row in rows if any(row[2] == peer for _, peer in pairs())]
        self.assertGreaterEqual(len(known), 6)
        for midr, _, folder, _ in known:
            for revision in (0, 0x100001):
                found = recognised(machines.make_arm, int(midr, 16) | revision, {"cpu_cycles": 17})
                self.assertIn(folder, PEERS[found["armv8_pmuv3_0"]])

    def test_perf_has_no_cpu_that_we_lack(self):
        theirs = {row[2] for path in PERF.glob("[ax]*/mapfile.csv")
                  for row in csv.reader(path.read_text().splitlines())
                  if row[3:] == ["core"] and not row[0].startswith("#")}
        theirs -= {peer.partition(":")[0] for _, peer in pairs()}
        self.assertEqual({name for name in theirs if not re.fullmatch(GENERIC, name, re.X)}, set())
        self.assertIn("haswell", theirs)

    def test_what_perfs_map_does_not_tell(self):
        for midr, cpu in [(0x410fd492, "neoverse-n2-r0p2"), (0x410fd493, "neoverse-n2"),
                          (0x414fd0b1, "cortex-a76"), (0x411fd4d0, "cortex-a715"),
                          (0x411fd4e0, "cortex-x3"), (0x410fd811, "cortex-a720"),
                          (0x410fd821, "cortex-x4"), (0x410fd871, "cortex-a725"),
                          (0x410fd851, "cortex-x925"), (0x512f0011, "oryon")]:
            found = recognised(machines.make_arm, midr, {"cpu_cycles": 17})
            self.assertEqual(found, {"armv8_pmuv3_0": cpu})
        for cpuid, cpu in [("6-D7", "bartlettlake"), ("19-1", "diamondrapids"),
                           ("18-3", "coyote-cove")]:
            self.assertEqual(recognised(machines.make_x86, f"GenuineIntel-{cpuid}-0"), {"cpu": cpu})

    def test_each_x86_cpu_asks_perf_for_itself(self):
        text = "".join((TOP / f"user/lib/cpus/{name}.cpus").read_text()
                       for name in ("intel", "amd"))
        found = re.findall(r"(?m)^cpu (\S+).*\n(?:\t.*\n)*?\tperf (\S+) ?(\S*)", text)
        self.assertEqual({cpu for cpu, _, _ in found},
                         {cpu for cpu, peers in PEERS.items() if "/" not in peers[0]})
        for cpu, cpuid, pmu in found:
            pmu = pmu or "cpu"
            self.assertEqual(recognised(machines.make_x86, cpuid, [pmu]), {pmu: cpu})


class Counts:
    """Random counts by event code, and both sides' formulas evaluated on them."""

    def __init__(self, cpu, peer, seed):
        self.cpu, self.peer, self.seed = cpu, peer, seed

    def of(self, code):
        whole = code in (ours(self.cpu)[0]["cycles"], ours(self.cpu)[0].get("topdown.slots_p"))
        return random.Random(f"{self.seed} {code}").randrange(10**8, 10**9) * (30 if whole else 1)

    def by_us(self, formula):
        def count(match):
            return str(self.of(ours(self.cpu)[0][match[1].lower().removesuffix(":u")]))

        return eval(re.sub("{(.*?)}", count, formula))

    def by_perf(self, formula):
        # The four fractions of PERF_METRICS add up to the slots.
        formula = re.sub(r"cpu_\w+@(.*?)@", r"\1", formula.lower()).replace("\\", "")
        formula = re.sub(r"\(topdown-fe-bound \+ [^)]*\)", "topdown.slots", formula)
        formula = re.sub(r"\(strcmp_cpuid_str.*?\^ 1\)", str(int("r0p2" not in self.cpu)), formula)
        formula = re.sub(r"(?<![\w.])#?[a-z][\w.]*(-[a-z]+)*", self.word, formula)
        return eval(formula, {"ratio": lambda a, b: a / b, "unknown": None})

    def word(self, match):
        word, table = match[0], perf_table(self.peer)
        fixed = {"if": "if", "else": "else", "max": "max", "d_ratio": "ratio", "#smt_on": "0",
                 "#core_wide": "1", "#slots": str(ARM_WIDTHS.get(self.cpu))}
        if word in fixed:
            return fixed[word]
        if "MetricExpr" in table.get(word, {}):
            return f"({self.by_perf(table[word]['MetricExpr'])!r})"
        if word == "topdown-bad-spec":
            rest = "topdown.slots - topdown-fe-bound - topdown-be-bound - topdown-retiring"
            return f"({self.by_perf(rest)})"
        if word == "topdown-fe-bound":
            return str(self.of(0x19c))
        code = ours(self.cpu)[0].get(SLOT_EVENTS.get(word)) or perf_code(self.peer, word)
        return "unknown" if code is None else str(self.of(code))


class Formulas(unittest.TestCase):
    def test_against_perfs_metrics(self):
        checked = set()
        for cpu, peer in pairs():
            table, formulas = perf_table(peer), machines.formulas("--cpu", cpu)
            scale = "" if "/" in peer else "100 * "
            theirs = {column: scale + name for column in TOPDOWN
                      for name in (column.lower(), f"tma_{column.lower()}") if name in table}
            if cpu.startswith("neoverse"):
                theirs |= ARM_METRICS
            if cpu.startswith("ampere"):
                theirs |= AMPERE_METRICS
            for column, formula in theirs.items():
                for seed in range(3):
                    counts = Counts(cpu, peer, seed)
                    with self.subTest(cpu=cpu, peer=peer, metric=column):
                        self.assertAlmostEqual(counts.by_us(formulas[column]),
                                               counts.by_perf(formula), places=6)
                checked.add((cpu, column))
        print(f"# {len(checked)} formulas of {len(dict(checked))} CPUs equal perf's")
        self.assertGreater(len(checked), 120)
