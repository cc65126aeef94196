# SPDX-License-Identifier: GPL-2.0-only
"""Made-up machines for TASKPMU_SYSROOT, and readers of what list and plan print."""

import os
import re
import subprocess
from pathlib import Path

X86_FORMAT = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18",
              "inv": "config:23", "cmask": "config:24-31", "offcore_rsp": "config1:0-63"}
AMD_FORMAT = X86_FORMAT | {"event": "config:0-7,32-35"}
ARM_FORMAT = {"event": "config:0-15", "long": "config1:0", "rdpmc": "config1:1"}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")


def add_pmu(root, name, number, formats, events, cpus=None):
    folder = Path(root, "sys/bus/event_source/devices", name)
    write(folder / "type", number)
    if cpus is not None:
        write(folder / "cpus", cpus)
    for field, bits in formats.items():
        write(folder / "format" / field, bits)
    for event, terms in events.items():
        write(folder / "events" / event, terms)


def make_x86(root, cpuid, pmus=("cpu",), events=None):
    """cpuid is written as in the tables: GenuineIntel-6-55-4."""
    vendor, family, model, stepping = cpuid.split("-")
    write(Path(root, "proc/cpuinfo"),
          f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {int(model, 16)}\n"
          f"model name\t: Made up\nstepping\t: {int(stepping, 16)}")
    add_pmu(root, "software", 1, {}, {})
    for index, name in enumerate(pmus):
        add_pmu(root, name, 4 + 6 * index, AMD_FORMAT if "AMD" in vendor else X86_FORMAT,
                events or {"cpu-cycles": "event=0x3c", "instructions": "event=0xc0"},
                None if name == "cpu" else index)


def make_arm(root, midr, events, slots=0):
    write(Path(root, "sys/devices/system/cpu/cpu0/regs/identification/midr_el1"), f"{midr:#018x}")
    add_pmu(root, "armv8_pmuv3_0", 8, ARM_FORMAT,
            {name: f"event={code:#06x}" for name, code in events.items()}, "0-3")
    write(Path(root, "sys/bus/event_source/devices/armv8_pmuv3_0/caps/slots"), f"{slots:#010x}")


def run(*argv, **env):
    """Run the command, unaffected by the tables and the perf of whoever runs the tests."""
    clean = {key: value for key, value in os.environ.items() if not key.startswith("TASKPMU_")}
    return subprocess.run([os.environ["TASKPMU"], *argv], capture_output=True, text=True,
                          env=clean | {"XDG_CONFIG_HOME": "/nonexistent", "TASKPMU_PERF": ""} | env,
                          check=False)


def output(*argv, **env):
    done = run(*argv, **env)
    assert done.returncode == 0, f"{argv}: status {done.returncode}: {done.stderr}"
    return done.stdout


def listed(*argv, **env):
    """{heading: {lower-case name: encoding}} from 'taskpmu list'."""
    found, section = {}, {}
    for line in filter(None, output("list", *argv, **env).splitlines()):
        if line.startswith(" "):
            name, encoding = line.split()[:2]
            section[name.lower()] = encoding
        else:
            section = found.setdefault(line, {})
    return found


def formulas(*argv, **env):
    """{column: formula} from 'taskpmu list --sets'."""
    return dict(re.findall(r"(?m)^  ([A-Z0-9_]+) +(\S.*)", output("list", "--sets", *argv, **env)))
