#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# doctor's JSON, read back by Python in a locale with a decimal comma.
# ci: --arch arm64 --extra tmux --extra python --extra german
. /tests/lib/tap.sh

LC_ALL=de_DE.UTF-8 taskpmu doctor -f json >/tmp/doctor.json
check "the report holds the machine, the checks and their evidence" python3 -c '
import json
report = json.load(open("/tmp/doctor.json"))
checks = {check["name"]: check for check in report["checks"]}
assert (report["doctor_version"], report["verdict"]) == (1, "pass")
assert report["cores"][0]["model"] == "cortex-a72" and report["arch"] == "aarch64"
assert 0 < report["added_switch_ns"] < report["bare_switch_ns"]
assert list(checks) == ["kernel", "module", "permission", "pmu", "counters", "core types",
    "watchdog", "hypervisor", "loop", "switching", "migration", "reads", "self-read", "balance",
    "cost"]
assert all(check["fix"] for check in checks.values() if check["status"] in ("warn", "fail"))
runs = checks["loop"]["runs"] + checks["switching"]["runs"]
assert len(runs) == 18 and all(run["count"] == 3 * run["iterations"] > 0 for run in runs)
assert [(event["column"], event["config"], event["grade"]) for event in report["events"]] == [
    ("CYCLES", "0x11", "exact"), ("INSTR", "0x8", "exact")]
'
finish
