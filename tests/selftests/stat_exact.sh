#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# A command's counts are exact, and every thread has a row.
# ci: --arch arm64
# ci: --arch arm64 --kernel 6.12
# stress: --arch x86 --pmu skylake
. /tests/lib/tap.sh
. /tests/lib/csv.sh

task=$(is KIND task)

count alone -- loop 20000001
check_eq "a loop alone" "$(csv_cells alone INSTR "$task")" 20000001
check_eq "has exited" "$(csv_cells alone STATE "$task")" exited
check_eq "and nothing is flagged" "$(csv_count alone 'c["FLAGS"] != ""')" 0
check_ge "its interrupts have rows" "$(csv_sum alone INTERRUPTS "!($task)")" 1
check_eq "which hold those that hit it" "$(csv_sum alone INTERRUPTS "!($task)")" \
	"$(csv_sum alone INTERRUPTS "$task")"

lengths=$(seq 9000001 200003 12000046)
for length in $lengths; do
	count "many.$length" -- loop "$length" &
done
wait
check_eq "16 competing loops" \
	"$(for length in $lengths; do csv_cells "many.$length" INSTR "$task"; done)" "$lengths"
check_ge "which were preempted" \
	"$(for file in many.*[0-9]; do csv_cells "$file" ID 'c["SWITCHES"] + 0 > 2'; done | wc -l)" 12

# A wake-up must cost less than the period, or the storm never sleeps.
rate=20000
! has_checkers || rate=2000
storm timer $rate &
count noisy -- loop 20000001
kill $!
check_eq "a loop under $rate interrupts a second" "$(csv_cells noisy INSTR "$task")" 20000001
check_ge "which did hit it" "$(csv_sum noisy INTERRUPTS "$task")" $((rate * 19 / 1000))

(ulimit -n 64 && count short -- threads 2000)
check_eq "2,000 short threads with 64 descriptors" \
	"$(csv_count short "$(is NAME short) && $(is STATE exited)"' && c["INSTR"] > 0')" 2000
check_eq "each once" "$(csv_cells short ID "$task" | sort -u | wc -l)" 2001

count uring -- uring
check_eq "io_uring's threads" "$(csv_count uring 'c["NAME"] ~ /^iou-(sqp|wrk)/')" 2

count process --by process -- threads 5
check_eq "--by process joins threads" "$(csv_count process "$(is KIND process)")" 1

# Both tools must give the program the same addresses and environment, and perf adds to that.
echo 0 >/proc/sys/kernel/randomize_va_space
head -c 20000 /usr/bin/perf >input
for program in "gzip -c input" "xz -0 -c input"; do
	# shellcheck disable=SC2086 # a command line
	set -- /usr/bin/$program
	env -i /usr/bin/perf stat -x , -e instructions:u -o theirs -- /usr/bin/busybox env >variables
	rm -f our_counts their_counts
	# A tick can make a program repeat an atomic or a clock read, so take the lesser of two runs.
	for _ in 1 2; do
		env -i /usr/bin/perf stat -x , -e instructions:u -o theirs -- "$@" >/dev/null
		grep instructions theirs | cut -d , -f 1 >>their_counts
		# shellcheck disable=SC2046 # one word for each variable
		env -i $(cat variables) /usr/bin/taskpmu stat -f csv --by total -o ours -- "$@" >/dev/null
		csv_sum ours INSTR >>our_counts
	done
	check_eq "$program equals perf stat" "$(sort -n our_counts | head -n 1)" \
		"$(sort -n their_counts | head -n 1)"
done
echo 2 >/proc/sys/kernel/randomize_va_space
finish
