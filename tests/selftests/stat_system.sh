#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# stat -a: the books balance under load, per CPU and over intervals.
# ci: --arch arm64
# ci: --arch arm64 --smp 4
# stress: --arch x86 --pmu zen4 --smp 4
. /tests/lib/tap.sh
. /tests/lib/csv.sh

cpus=$(nproc)
events=cycles:u,cycles:k,cycles:uk

# balanced NAME ARGUMENT...
balanced() {
	local name="$1"

	shift
	count out -e $events -a "$@"
	check_eq "residual 0 $name" "$? $(grep -c 'residual 0:' out.log) $(csv_count out 'c["FLAGS"] != ""')" \
		"0 1 0"
	grep -v 'residual 0:' out.log | sed 's/^/# /'
}

balanced "under fork churn" -- sh -c 'churn 60 & churn 60 & wait'
check_eq "with every task once" "$(csv_cells out ID "$(is NAME churn)" | sort | uniq -u | wc -l)" 122
balanced "under a UDP flood" -- sh -c 'storm udp 500 & storm udp 500 & wait'
check_ge "which was one" "$(csv_sum out INTERRUPTS "$(is NAME NET_RX)")" 500
balanced "under an IPI storm" -- storm ipi 150
check_ge "which was one" "$(csv_sum out INTERRUPTS "$(is KIND irq)"' && c["NAME"] ~ /[Ww]ork/')" 100

churn &
balanced "over intervals, while tasks come and go" -I 20 -- usleep 100000
kill $!
check_eq "no task is twice in one" \
	"$(grep ^task out | awk -F , '{ print $2, $NF }' | sort | uniq -d | wc -l)" 0

balanced "by CPU" --by cpu -- usleep 10000
check_eq "a row for each" "$(csv_cells out CPU)" "$(seq 0 $((cpus - 1)))"
last=$((cpus - 1))
balanced "on one CPU" -C $last -- /usr/bin/taskset -c $last loop 10000000
check_eq "no other has rows" "$(csv_cells out CPU 'c["CPU"] != "NA"' | sort -u)" $last
check_eq "its task is there" "$(csv_count out "$(is NAME loop)")" 1

if [ "$cpus" -gt 1 ]; then
	/usr/bin/taskset -c 1 taskpmu stat -e $events -C 0 -f csv -o out -- loop 100000
	check_eq "a task on another CPU is not" "$(csv_count out "$(is NAME loop)")" 0
	/usr/bin/taskset -c 1 loop 99999999999 &
	await grep -q loop /proc/$!/comm
	/usr/bin/taskset -c 0 taskpmu stat -e $events -a --no-ipi -f csv -o out -- true 2>/dev/null
	check_match "--no-ipi flags a task that runs elsewhere" "$(csv_cells out FLAGS "$(is TID $!)")" stale
	kill $!
	finish
fi

count whole -- sh -c 'loop 1000; loop 20000000; true'
count out -I 2 -- sh -c 'loop 1000; loop 20000000; true'
check_ge "a command has intervals" "$(csv_cells out T_NS | uniq | wc -l)" 5
# An interval that ends before its exec has a loop under the shell's name.
loops=$(csv_cells out TID "$(is NAME loop)" | sort -u | xargs | tr ' ' '|')
check_eq "they sum exactly, with a task born and dead in one" \
	"$(csv_sum out INSTR "c[\"TID\"] ~ /^($loops)\$/")" "$(csv_sum whole INSTR "$(is NAME loop)")"

# perf's window lies inside ours, so our sum is larger by perf's start and stop: what the same
# run leaves over without the work. That varies a little with the state of the kernel's caches.
against_perf() {
	count out -a --by total -e instructions:uk -- \
		perf stat -a -x , -e instructions -o theirs -- sh -c "storm udp $1; loop $2"
	gap=$(($(csv_sum out INSTR_UK) - $(grep instructions theirs | cut -d , -f 1)))
}
# The first run also fills those caches.
against_perf 1 200
against_perf 1 200
fixed=$gap
against_perf 1000 50000000
note "perf stat -a counts $fixed less around no work, and $gap less of $(csv_sum out INSTR_UK)"
check_le "the sum agrees with perf stat -a" "$(distance "$gap" "$fixed")" $((fixed / 40))
finish
