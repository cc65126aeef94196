#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# What a timer tick leaves in a spinning task, raw and with --correct, and who preempts it.
# ci: --arch arm64
# stress: --arch arm64 --kernel 6.12
# stress: --arch arm64 --kernel rt
# stress: --arch arm64 --kernel latest
# timeout: 600
. /tests/lib/tap.sh
. /tests/lib/csv.sh

! has_checkers || skip_all "the checkers multiply what a tick costs"

export XDG_CACHE_HOME="$PWD/cache"
task=$(is KIND task)

# growth COLUMN: of the task's row, from the short loop to the long one.
growth() {
	echo $(($(csv_sum long "$1" "$task") - $(csv_sum short "$1" "$task")))
}

# Entry code differs: Linux 7.3 also runs add_interrupt_randomness(), which takes 99.
case $(uname -r) in
6.1.* | 6.12.*) ceiling=700 ;;
*) ceiling=860 ;;
esac

taskpmu calibrate >report
note "$(cat report)"
raw=$(awk '$1 == "INSTR_K" { print int($2) }' report)
check_ge "raw, a tick leaves some" "$raw" 100
check_le "raw, a tick leaves at most $ceiling kernel instructions" "$raw" "$ceiling"
case $(uname -v) in
*PREEMPT_RT*) measured='NA +0.0 +NA' ;;
*) measured='[0-9.]+ +0.0 +[1-9][0-9.]+' ;;
esac
check_match "calibrate measures softirqs, the hooks and preemptions" "$(cat report)" \
	"^INSTR_K +[0-9.]+ +$measured +[0-9.]+ +[1-9][0-9.]+\$"

# Newer kernels shrink a CPU's list of free pages during the long loop, whose exit then drains 63
# of them. That is the task's own work and no tick's, so the list is given a fixed length.
echo 8 >/proc/sys/vm/percpu_pagelist_high_fraction
count short --all-columns --correct -- loop 40000000
count long --all-columns --correct -- loop 1200000000
echo 0 >/proc/sys/vm/percpu_pagelist_high_fraction
left=$(($(growth INSTR_K) / $(growth INTERRUPTS_IN_IRQ)))
note "corrected: $left per tick, over $(growth INTERRUPTS_IN_IRQ) ticks and" \
	"$(growth PREEMPTIONS) preemptions, from $(csv_sum short INSTR_K "$task")"
check_le "corrected, a tick leaves at most 36" "$(distance "$left" 0)" 36
check_empty "the stored calibration was used" "$(cat long.log)"
check_eq "rows are flagged" "$(csv_cells long FLAGS | sort -u)" corrected
check_eq "the task's cost column follows what was moved" "$(csv_sum long INSTR_K_IN_IRQ)" \
	"$(csv_sum long INSTR_K "$(is KIND irq)")"
check_ge "preemptions have a row" "$(csv_sum long INSTR_K "$(is NAME preemptions)")" 1000

count out --all-columns --correct -- sh -c 'loop 20000000 & loop 20000000; wait'
check_ge "two loops preempt each other" "$(csv_sum out PREEMPTIONS "$(is NAME loop)")" 4

# The worker would come a second after the first exit. The command sleeps for most of that.
tracing=/sys/kernel/tracing
taskpmu start 2>/dev/null
echo >$tracing/trace
for event in sched/sched_switch workqueue/workqueue_execute_start; do
	echo 1 >$tracing/events/$event/enable
done
count out -- loop 20000000
/bin/true
usleep 20000
count out -- usleep 1200000
echo 0 >$tracing/events/enable
cp $tracing/trace trace
taskpmu stop
check_match "the trace has the loop's switches" "$(cat trace)" 'prev_comm=loop '
check_empty "the reader does not preempt the loop" \
	"$(grep 'prev_comm=loop .*prev_state=R.*next_comm=taskpmu' trace)"
check_empty "the worker does not run for tasks that a read has reaped" "$(grep reap_work trace)"

count out --correct -a -- sh -c 'storm udp 300; churn 20; usleep 20000'
check_match "corrected rows still balance" "$(cat out.log)" 'residual 0:'

stored=$(sed -n 's/^Stored in //p' report)
sed -i 's/"interrupt": /&-/' "$stored"
count out --correct -- loop 1000
check_match "a damaged calibration is not used" "$(cat out.log)" damaged
check_match "without one, it calibrates first" "$(cat out.log)" 'calibrating first'
check_eq "and then counts" "$(csv_cells out INSTR "$task")" 1000
finish
