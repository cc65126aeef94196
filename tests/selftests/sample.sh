#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# compare --sample: the real perf record and the module over one run.
# ci: --arch arm64
. /tests/lib/tap.sh

cd "$(mktemp -d)" || exit
mkdir tmp
export TMPDIR="$PWD/tmp"

# cell KEY-COLUMN KEY COLUMN: from the rows of out.csv that have that key.
cell() {
	awk -F, -v key="$1" -v value="$2" -v wanted="$3" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		$at[key] == value { print $at[wanted] }' out.csv | xargs
}

# QEMU notices an overflow only at the next tick, so the period is longer than one.
check "an event is sampled" \
	taskpmu compare --sample 2e7 -e instructions -f csv -o out.csv -- loop 110000000
check_eq "the exact count is exact beside perf" "$(cell NAME loop EXACT)" 110000000
check_eq "the estimate is samples times period" \
	"$(cell NAME loop SAMPLES) $(cell NAME loop OTHER) $(cell NAME loop DIFF_PCT)" \
	"5 100000000 -9.0909"
check_eq "the expected error is 1/sqrt(samples)" "$(cell NAME loop EXPECTED_PCT)" 44.7214
check_eq "interrupts do no work in user mode" "$(cell NAME loop INTERRUPT_WORK)" 0

taskpmu compare --sample 2e7 --by name -f csv -- sh -c 'loop 50000000; threads 10; echo hi' \
	>out.csv 2>err
check_eq "the default event counts both modes" "$(cell SCOPE total METRIC)" CYCLES_UK
check_eq "short threads are counted" "$(cell NAME short THREADS)" 10
check_ge "and sampling misses them" "$(cell NAME short UNSEEN_THREADS)" 9
check_ge "interrupt work is set apart" "$(cell NAME loop INTERRUPT_WORK)" 10000
check_match "the command's output stays out of the CSV" "$(cat err)" '^hi$'

# Samples include their own interrupts.
tolerance=25
! has_checkers || tolerance=1000
check "a clock is sampled at several periods" taskpmu compare --sample 1e7,1e5 -e task-clock \
	--by total -f csv -o out.csv --html page.html --tolerance $tolerance loop 25000000
check_eq "each period has its run" "$(cell SCOPE total PERIOD)" "100000 10000000"
check_ge "a short period takes more samples" "$(cell PERIOD 100000 SAMPLES)" 240
check_ge "and charges its own interrupts to the task" \
	"$(cell PERIOD 100000 INTERRUPT_WORK)" "$((5 * $(cell PERIOD 10000000 INTERRUPT_WORK)))"
check_match "the page plots error against period" "$(cat page.html)" '<polyline'

taskpmu compare --sample 1e9 --tolerance 50 -o table -- sh -c 'sleep 1000 & echo $! >pid' 2>err
check_eq "a run without samples is outside tolerance, and an orphan is not waited for" $? 1
check_match "it was never sampled" "$(cat table)" '^total .* -100\.00% .*outside 50%; never sampled'
kill "$(cat pid)"

rate=/proc/sys/kernel/perf_event_max_sample_rate
old_rate=$(cat $rate)
echo 2000 >$rate
taskpmu compare --sample 1e5 -e task-clock -o table -- loop 10000000
echo "$old_rate" >$rate
check_match "throttling is told" "$(cat table)" 'the kernel throttled sampling'

check_fails "a failed command is reported" 'ended with status 3' \
	taskpmu compare --sample 1e7 -- sh -c 'exit 3'
check_fails "a missing command is reported" 'no-such' taskpmu compare --sample 1e7 -- no-such
check_fails "a missing perf is reported" 'install perf' \
	env PERF=no-such taskpmu compare --sample 1e7 -- touch ran
check_fails "a perf that fails is reported" 'perf record failed' \
	env PERF=false taskpmu compare --sample 1e7 -- touch ran
check "the command does not run without perf" test ! -e ran
check_empty "no temporary file stays" "$(ls tmp)"
finish
