#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# A calibration that release d2e265d stored is found, and moves the same counts.
# ci: --arch arm64
. /tests/lib/tap.sh
. /tests/lib/csv.sh

stored=/src/tests/release/stored/calibration
export XDG_CACHE_HOME="$PWD/cache"
mkdir -p cache/taskpmu
cp "$stored"/*.json cache/taskpmu

taskpmu start 2>/dev/null
loop 30000000
usleep 100000
taskpmu dump -f csv --all-columns -o raw 2>/dev/null
# A calibration belongs to one kernel and its command line.
mount --bind $stored/cmdline /proc/cmdline
LD_PRELOAD=/usr/bin/old_kernel.so taskpmu dump --correct -f csv -o corrected 2>log
umount /proc/cmdline
taskpmu stop 2>/dev/null

check_empty "it is accepted" "$(grep -E 'damaged|calibrating first' log)"
check_eq "and stays as it is" "$(cat cache/taskpmu/*)" "$(cat "$stored"/*.json)"

cell() {
	csv_cells "$1" "$2" "$(is NAME loop)"
}

moved() {
	echo $(($(cell raw "$1") - $(cell corrected "$1")))
}

hard=$(cell raw INTERRUPTS_IN_IRQ) soft=$(cell raw INTERRUPTS_IN_SOFTIRQ)
check_ge "the loop was interrupted" "$hard" 1
check_eq "each interrupt moves 593 kernel instructions, and each softirq 231.5" \
	"$(moved INSTR_K)" $((593 * hard + (463 * soft + 1) / 2))
check_eq "and 592 and 232 ns" "$(moved TIME_NS)" $((592 * hard + 232 * soft))
check_eq "and no user instruction" "$(moved INSTR)" 0
finish
