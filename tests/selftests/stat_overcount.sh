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
echo 0 >$overcount

check_ge "raw counts have the overcount" "$(csv_sum raw INSTR "$task")" 50000010
# Interrupts and faults in kernel mode are among the task's, but overcount nothing.
check_le "corrected ones do not" "$(distance "$(csv_sum out INSTR "$task")" 50000000)" 3
check_ge "interrupts got their part" "$(csv_sum out INSTR "$(is KIND irq)"' && c["ID"] != "NA"')" 10
check_eq "and page faults theirs" "$(csv_sum out INSTR "$(is NAME 'page faults')")" \
	"$(csv_sum out FAULTS)"
check_match "the books still balance" "$(cat all.log)" 'residual 0:'
finish
