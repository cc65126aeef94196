# SPDX-License-Identifier: GPL-2.0-only
"""The CPUs that --pmu names, as arguments for the QEMU of tests/vm/qemu."""

import re

from .host import Failure

# Linux chooses its driver by the model number, and QEMU's own for Ice Lake is Tremont's.
CPUS = {
    "skylake": "Skylake-Server,pmu-version=4,pmu-counters=4,pmu-fixed=3",
    "icelake": "Icelake-Server,model=106,pmu-version=5,pmu-counters=8,pmu-fixed=4",
    "sapphirerapids": "Icelake-Server,model=143,pmu-version=5,pmu-counters=8,pmu-fixed=4",
    "alderlake": "Skylake-Client,model=151,level=26,pmu-version=5,pmu-counters=8,pmu-fixed=4,"
                 "pmu-hybrid=on",
    "zen3": "EPYC-Milan,pmu-version=1,pmu-counters=6",
    "zen4": "EPYC-Genoa,pmu-version=2,pmu-counters=6",
}
OPTIONS = "p-only, narrow, counters=N, fixed=N, filter=CODE"
INTEL = ["skylake", "icelake", "sapphirerapids"]

# A pattern, the CPUs that it suits, and its properties. Only a hypervisor hides things.
RULES = [
    ("p-only", ["alderlake"], "pmu-hybrid=off"),
    ("narrow", INTEL, "pmu-narrow=on"),
    ("counters=([1-8])", INTEL, r"hypervisor=on,pmu-counters=\1"),
    ("counters=([1-6])", ["zen4"], r"hypervisor=on,pmu-counters=\1"),
    ("fixed=([0-3])", INTEL, r"hypervisor=on,pmu-fixed=\1"),
    ("filter=(?:0x|r)?([0-9a-f]{1,5})", list(CPUS), r"hypervisor=on,pmu-filter=0x\1"),
]


def cpu_argument(text: str) -> str:
    name, *options = text.split(",")
    if name not in CPUS:
        raise Failure(f"--pmu takes {', '.join(CPUS)}, not '{name}'")
    # The test modules raise their NMIs through the xAPIC.
    properties = [CPUS[name], "check=off,hypervisor=off,x2apic=off"]
    for option in options:
        found = [match.expand(result) for pattern, cpus, result in RULES
                 if name in cpus and (match := re.fullmatch(pattern, option))]
        if not found:
            raise Failure(f"--pmu {name} does not take '{option}': see docs/emulator.md")
        properties += found
    return ",".join(properties)
