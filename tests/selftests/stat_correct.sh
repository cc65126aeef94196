#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# What a timer tick leaves in a spinning task, raw and with --correct.
# ci: --arch arm64
. /tests/lib/tap.sh
. /tests/lib/csv.sh

! has_checkers || skip_all "the checkers multiply what a tick costs"

export XDG_CACHE_HOME="$PWD/cache"
task=$(is KIND task)
# The intervals in which only the reader preempted the task.
quiet="$task && $(is SWITCHES 1)"

# mean FILE COLUMN: in thousandths, over the quiet intervals.
mean() {
	echo $((1000 * $(csv_sum "$1" "$2" "$quiet") / $(csv_count "$1" "$quiet")))
}

# spin FILE MICROSECONDS FLAG...: count a real-time loop for that long.
spin() {
	local file="$1" duration="$2"

	shift 2
	# Kernel threads finish first: newer kernels preempt the loop for those that it starves.
	usleep 200000
	/usr/bin/chrt -f 1 loop 99999999999 &
	usleep 10000
	count "$file" --all-columns "$@" -t $! -- usleep "$duration"
	kill $!
	check_ge "$file has a quiet interval ($*)" "$(csv_count "$file" "$quiet")" 1
}

# per_tick [FLAG]: the growth of a spinning task's kernel count from short intervals to long ones.
# A switch is the task's own kernel work, so both must have equally many.
per_tick() {
	# Starting a set waits for kernel threads, which the loop would starve.
	taskpmu start 2>/dev/null
	/usr/bin/chrt -f -p 2 $$
	spin short 30000 "$@" -I 4
	spin long 195000 "$@" -I 50
	/usr/bin/chrt -o -p 0 $$
	taskpmu stop
	growth=$((($(mean long INSTR_K) - $(mean short INSTR_K)) /
		($(mean long INTERRUPTS_IN_IRQ) - $(mean short INTERRUPTS_IN_IRQ))))
	note "${1:-raw}: $growth kernel instructions per tick"
}

per_tick
check_ge "raw, a tick leaves some" "$growth" 100
name="raw, a tick leaves at most 700 kernel instructions"
case $(uname -r) in
6.1.* | 6.12.*) check_le "$name" "$growth" 700 ;;
*) skip "$name" "the limit is for the entry code of 6.1 and 6.12; here it is $growth" ;;
esac

taskpmu calibrate >report
note "$(cat report)"
check_match "calibrate measures the leak and the hooks" "$(cat report)" \
	'^INSTR_K +[1-9][0-9.]+ +[0-9.]+ +0.0 +[1-9][0-9.]+ '
per_tick --correct
check_le "corrected, at most 36" "$(distance "$growth" 0)" 36
check_empty "the stored calibration was used" "$(cat long.log)"
check_eq "rows are flagged" "$(csv_cells long FLAGS | sort -u)" corrected
check_eq "the task's cost column follows what was moved" "$(csv_sum long INSTR_K_IN_IRQ)" \
	"$(csv_sum long INSTR_K "$(is KIND irq)")"

count out --correct -a -- sh -c 'storm udp 300; churn 20; usleep 20000'
check_match "corrected rows still balance" "$(cat out.log)" 'residual 0:'

stored=$(sed -n 's/^Stored in //p' report)
sed -i 's/"interrupt": /&-/' "$stored"
count out --correct -- loop 1000
check_match "a damaged calibration is not used" "$(cat out.log)" damaged
check_match "without one, it calibrates first" "$(cat out.log)" 'calibrating first'
check_eq "and then counts" "$(csv_cells out INSTR "$task")" 1000
finish
