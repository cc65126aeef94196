#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# x86 counts one user instruction more for each interrupt and page fault; --correct removes it.
# ci: --arch x86 --pmu-model
. /tests/lib/tap.sh
. /tests/lib/csv.sh

export XDG_CACHE_HOME="$PWD/cache"
task=$(is KIND task)
overcount=/sys/module/pmu_model/parameters/overcount

echo 1 >$overcount
count raw -e instructions -- loop 50000000
count out -e instructions --correct -- loop 50000000
count all -e instructions --correct -a -- loop 10000000
check_match "calibrate finds it" "$(taskpmu calibrate -e instructions)" '^INSTR +1.0 +0.0 +1.0 '
# Half of this is in system calls, where an interrupt overcounts nothing.
busy='dd if=/dev/zero of=/dev/null bs=64k count=3000 status=none'
# shellcheck disable=SC2086
count stable -e instructions --stable --all-columns -r 4 --warmup 1 -- $busy
taskpmu diff -e instructions --stable -r 2 -f csv -o same "$busy" "$busy" 2>same.log
echo 0 >$overcount

check_ge "raw counts have the overcount" "$(csv_sum raw INSTR "$task")" 50000010
# Faults in kernel mode are among the task's, but overcount nothing.
check_le "corrected ones do not" "$(distance "$(csv_sum out INSTR "$task")" 50000000)" 3
check_ge "interrupts got their part" "$(csv_sum out INSTR "$(is KIND irq)"' && c["ID"] != "NA"')" 10
check_eq "and page faults theirs" "$(csv_sum out INSTR "$(is NAME 'page faults')")" \
	"$(csv_sum out FAULTS)"
check_match "the books still balance" "$(cat all.log)" 'residual 0:'
check_ge "interrupts in kernel mode are known" \
	$(($(csv_sum stable INTERRUPTS_IN_IRQ "$task") - $(csv_sum stable USER_INTERRUPTS "$task"))) 1
check_eq "so --stable repeats exactly" "$(csv_sum stable INSTR_MIN "$task")" "$(csv_sum stable INSTR_MAX "$task")"
check_eq "also in diff" "$(csv_cells same DIFF "$(is METRIC INSTR)" | xargs)" "0 0"
finish
