#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A PMU as a hypervisor may offer it: with three counters, and with cache-misses filtered.
# ci: --arch x86 --pmu zen4,counters=3,filter=0x964
. /tests/lib/tap.sh
. /tests/lib/csv.sh

task=$(is KIND task)

# The default events that have a count in a file.
counted() {
	for key in CYCLES INSTR CYCLES_K INSTR_K; do
		[ -z "$(csv_sum "$1" $key)" ] || echo $key
	done | xargs
}

check "the default set runs beside the watchdog" count out -- loop 1000
check_eq "with the user-mode events" "$(counted out)" "CYCLES INSTR"
check_eq "which are exact" "$(csv_cells out INSTR "$task")" 1000
check_match "and a note" "$(cat out.log)" "too few counters .* only CYCLES, INSTR;"
count out --passes -- loop 1000
check_eq "--passes counts all four" "$(counted out)" "CYCLES INSTR CYCLES_K INSTR_K"
check_match "start shrinks it too" "$(taskpmu start 2>&1)" "too few counters"
check_match "and leaves nothing" "$(taskpmu status)" " 0 general counters left"
taskpmu stop >/dev/null 2>&1
check_fails "events that were asked for are not dropped" "add --passes" \
	taskpmu stat -e cycles,instructions,branches -- true

echo 0 >/proc/sys/kernel/nmi_watchdog
count out -- loop 1000
check_eq "three counters take three events" "$(counted out)" "CYCLES INSTR INSTR_K"

report=$(taskpmu doctor -e INSTR,CACHE_LOADS,CACHE_MISS)
check_eq "doctor fails" $? 1
check_match "for the filtered event alone" "$report" '^  FAIL +events .*: CACHE_MISS$'
check_match "and names the likely cause" "$report" 'fix: a hypervisor may filter'

check "stat goes on" count out -e instructions,cache-misses,cache-misses:k -- loop 1000
check_match "with a warning" "$(cat out.log)" "warning: CACHE_MISS stays at 0"
check_eq "and NA for the filtered event in both modes" \
	"$(for key in INSTR CACHE_MISS CACHE_MISS_K; do csv_cells out $key "$task"; done | xargs)" \
	"1000 NA NA"
count out -I 10 -e cache-misses -- sh -c 'loop 1000; usleep 50000; loop 1000'
check_eq "and in every interval with work" \
	"$(csv_cells out CACHE_MISS 'c["TIME_NS"] > 0' | sort -u)" NA
taskpmu start -e L2_MISSES 2>/dev/null
check_match "dump warns too" "$(taskpmu dump 2>&1)" "warning: L2_MISSES stays at 0"
taskpmu stop >/dev/null 2>&1

sleep 1000 &
count out -p $! -e instructions -- usleep 20000
kill $!
check_empty "a task that sleeps gets no warning" "$(grep warning out.log)"
cat >stores.cpus <<END
version 1
cpu zen
	alias L1-dcache-stores r229
END
TASKPMU_CPUS=$PWD/stores.cpus count out -e L1-dcache-stores -- loop 1000
check_eq "a true zero stays 0" "$(csv_cells out L1-dcache-stores:u "$task")$(cat out.log)" 0
echo 1 >/proc/sys/kernel/nmi_watchdog
finish
