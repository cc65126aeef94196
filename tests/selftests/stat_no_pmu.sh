#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# Without a PMU, tasks still get time, switches and interrupts.
# ci: --arch x86
. /tests/lib/tap.sh
. /tests/lib/csv.sh

head -c 100000 /usr/bin/perf >big
check "a pipeline is counted" count out -- sh -c '/usr/bin/gzip -c big | /usr/bin/xz -0 -T2 >/dev/null'
check_ge "gzip has time" "$(csv_sum out TIME_NS "$(is NAME gzip)")" 1
check_ge "and switches" "$(csv_sum out SWITCHES "$(is NAME gzip)")" 1
check_ge "xz has a row for each thread" "$(csv_count out "$(is NAME xz)")" 2
check_ge "interrupts have time of their own" "$(csv_sum out TIME_NS "$(is KIND irq)")" 1
check_eq "events are NA" "$(csv_cells out INSTR | sort -u)" NA
check_eq "one line says why" "$(wc -l <out.log) $(grep -c PMU out.log)" "1 1"
check_fails "an event asked for by name is an error" PMU taskpmu stat -e cycles -- touch ran
check "before the command starts" test ! -e ran

check "--correct works on time alone" count out --correct -- loop 1000
check_eq "and flags the row" "$(csv_cells out FLAGS "$(is KIND task)")" corrected
check "so does start" taskpmu start
check_match "and dump" "$(taskpmu dump -f csv 2>/dev/null)" '^task,.*,taskpmu,NA,exited,'
check "and stop" taskpmu stop
finish
