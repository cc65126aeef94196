#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# What the real perf stat writes in each of its modes imports to the right count,
# and what our own stat writes can be compared and ranked.
# ci: --arch arm64
. /tests/lib/tap.sh

cd "$(mktemp -d)" || exit
N=12000000

# instructions PERF-OPTION...
instructions() {
	perf stat -o counts -e instructions:u,task-clock "$@" -- loop $N &&
		taskpmu import counts -f shell 2>/dev/null | sed 's/.* INSTR=\([^ ]*\).*/\1/'
}

for mode in '' '-x,' '-j' '-x; -I 10 --summary' '-I 10' '-r 2' '-x, -r 2'; do
	# shellcheck disable=SC2086
	check_eq "perf stat $mode" "$(instructions $mode)" $N
done
# The whole machine includes perf itself.
for mode in '-a -A -x,' '-a --per-core' '-a --per-socket -j'; do
	# shellcheck disable=SC2086
	check_match "perf stat $mode" "$(instructions $mode)" '^12[0-9]{6}$'
done

taskpmu stat -f json -o exact.json -- loop $N
perf stat -o counts -e instructions:u -- loop $N
check "perf and the module agree to the instruction" \
	taskpmu compare exact.json counts --tolerance INSTR=0 --strict
for run in before:100000 again:100000 after:110000; do
	taskpmu stat -f csv -o "${run%:*}.csv" -- sh -c "loop 50000; loop ${run#*:}; true"
done
gate() {
	taskpmu compare before.csv "$1" --by thread --only INSTR --tolerance 5 -f csv
}
check "the threads of two runs match" gate again.csv
check_match "and a regression is found in its thread" "$(gate after.csv)" \
	'^loop-[0-9]+,INSTR,[0-9]+,[0-9]+,10000,.*outside 5%'
taskpmu stat -I 5 -f json -o intervals.json -- loop $N
taskpmu report intervals.json --html page.html >ranking
check_match "a report charges a task's interrupts to it" "$(cat ranking)" '^1 +loop-[0-9]+ +100.0%'
check_match "and lists them by source" "$(cat ranking)" '^irq [0-9]+ arch_timer'
check_match "its page has a timeline" "$(cat page.html)" '<rect'
finish
