#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The Python module, as an ordinary user of a shared set.
#
# ci: --arch arm64 --extra python
# timeout: 600

. /tests/lib/tap.sh

chmod 777 .
check_fails "without a shared set, the error says what to do" "taskpmu.*Error: .*--share" \
	as_user python3 -S -c 'import taskpmu; taskpmu.count().__enter__()'

taskpmu start --share -e instructions,cycles,instructions:k >/dev/null 2>&1
check "an empty cell, by ioctl" as_user python3 -S /tests/python/cell.py

echo 1 >/proc/sys/kernel/perf_user_access
echo 2 >/proc/sys/kernel/perf_event_paranoid
check "counting blocks" as_user python3 -S /tests/python/blocks.py

check "an empty cell" as_user python3 -S /tests/python/cell.py

as_user taskpmu stat --by region -e instructions -f json -o regions.json -- \
	python3 -S /tests/python/regions.py
check "regions under stat" as_user python3 -S /tests/python/regions.py regions.json

check "an inner block adds an event" python3 -S -c '
import taskpmu
with taskpmu.count("instructions") as outer:
    with taskpmu.count("cycles:k", "instructions") as inner:
        open("/proc/self/status").read()
assert inner["cycles:k"] > 1000 and not inner.total["FLAGS"] and not outer.total["FLAGS"]
assert 0 < outer["INSTR"] - inner["INSTR"] < 500000, (outer, inner)'
taskpmu stop >/dev/null 2>&1
finish
