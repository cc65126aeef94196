#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# status, doctor and calibrate as CSV and JSON, and into files.
# ci: --arch arm64 --extra tmux --extra python --extra german
. /tests/lib/tap.sh

# A user of the set, with a name that a spreadsheet would run and a terminal obey.
name=$(printf '=a,"b"\033\\x41')
cp "$(command -v taskpmu)" "./$name"
"./$name" stat -e instructions -o /dev/null -- sh -c '
	taskpmu status -f csv -o status.csv && taskpmu status -f json -o status.json'
check "status has the values of its JSON as CSV, and names stay text" python3 -c '
import csv, json
status = json.load(open("status.json"))
values = dict(csv.reader(open("status.csv")))
assert (values["KEY"], values["running"], values["events.0"]) == ("VALUE", "true", "instructions:u")
assert int(values["users.0.pid"]) == status["users"][0]["pid"]
assert status["users"][0]["name"] == "=a,\"b\"\\x1b\\x5cx41"
assert values["users.0.name"] == chr(39) + status["users"][0]["name"]
'

check "doctor writes to a file" taskpmu doctor -e instructions -x ';' -o doctor.csv
check "with its checks, grades and verdict" python3 -c '
import csv
rows = list(csv.DictReader(open("doctor.csv"), delimiter=";"))
found = {(row["SECTION"], row["NAME"], row["STATUS"]) for row in rows}
assert found > {("setup", "module", "ok"), ("counting", "loop", "ok"), ("event", "INSTR", "exact")}
assert (rows[-1]["SECTION"], rows[-1]["STATUS"]) == ("verdict", "pass")
assert all(row["FIX"] != "NA" for row in rows if row["STATUS"] == "warn")
'

check_match "calibrate as CSV" "$(taskpmu calibrate -e instructions:k -f csv)" \
	'^TIME_NS,[0-9.]+,[0-9.]+,[0-9.]+,NA,[0-9.]+,([0-9.]+|NA)$'
LC_ALL=de_DE.UTF-8 taskpmu calibrate -e instructions:k -f json >calibrate.json
check "and as JSON, which says where it is stored" python3 -c '
import json, os
result = json.load(open("calibrate.json"))
time, event = result["rows"]
assert time["HOOKS"] is None and event["COLUMN"] == "INSTR_K" and event["INTERRUPT"] > 100
assert os.path.exists(result["notes"][-1].removeprefix("Stored in "))
'
finish
