#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# What a timer tick leaves in a spinning task, raw and with --correct.
# ci: --arch arm64
# stress: --arch arm64 --kernel 6.12
. /tests/lib/tap.sh
. /tests/lib/csv.sh

export XDG_CACHE_HOME="$PWD/cache"
task=$(is KIND task)

# per_tick [FLAG]: the growth of a spinning task's kernel count from a short window to a long
# one. Only this shell and its commands may preempt it, since a switch is the task's own work.
per_tick() {
	local run

	# Starting a set waits for kernel threads, which the loop would starve.
	taskpmu start 2>/dev/null
	/usr/bin/chrt -f -p 2 $$
	/usr/bin/chrt -f 1 loop 99999999999 &
	usleep 10000
	for run in short:8000 long:208000; do
		count "${run%:*}" --all-columns "$@" -t $! -- usleep "${run#*:}"
	done
	kill $!
	/usr/bin/chrt -o -p 0 $$
	taskpmu stop
	ticks=$(($(csv_sum long INTERRUPTS_IN_IRQ) - $(csv_sum short INTERRUPTS_IN_IRQ)))
	growth=$((($(csv_sum long INSTR_K "$task") - $(csv_sum short INSTR_K "$task")) / ticks))
	note "${1:-raw}: $growth kernel instructions per tick, over $ticks ticks"
}

per_tick
check_le "raw, a tick leaves at most 700 kernel instructions" "$growth" 700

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
