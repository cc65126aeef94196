#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Two types of core, of which one is left out by the task, by -C, or by going offline.
# ci: --arch x86 --pmu alderlake --smp 4
# stress: --arch x86 --pmu alderlake --smp 4 --kernel all
. /tests/lib/tap.sh
. /tests/lib/csv.sh

set_atoms() {
	echo "$1" >/sys/devices/system/cpu/cpu1/online
	echo "$1" >/sys/devices/system/cpu/cpu3/online
}

# on CPU ARGUMENT...: counts a loop that runs there alone.
on() {
	cpu=$1
	shift
	rm -f out
	/usr/bin/taskset -c "$cpu" taskpmu stat -f csv -o out "$@" -- loop 1000000 2>out.log
}

cell() {
	csv_cells out "$1" "$(is NAME loop)"
}

retiring() {
	echo "$(cell RETIRING_CPU_CORE) $(cell RETIRING_CPU_ATOM) [$(cell FLAGS)]"
}

check_match "each type has its encoding" "$(taskpmu list L2_MISSES)" "cpu_atom/r124/ cpu_core/r3f24/"
plan=$(taskpmu plan -e topdown.slots_p)
check_match "an event of one type takes a counter only there" "$plan" \
	'^  topdown.slots_p:u +cpu_core: counters 0-7$'
check_match "and is said to be partial" "$plan" "^Not counted on cpu_atom, .*: topdown.slots_p"
on 1 -e topdown.slots_p
check_eq "as it is on the other type" "$(cell FLAGS)" partial
on 1 -e cpu_core/instructions/
check_eq "also if it is named for its own" "$(cell FLAGS)" partial

on 0 -m topdown
check_eq "top-down of a task on a P-core" "$(retiring)" "20.0 NA []"
check_empty "needs no note" "$(cat out.log)"
on 1 -m topdown
check_eq "on an E-core" "$(retiring)" "NA 20.0 []"
count out -m topdown -- /usr/bin/taskset -c 0 /usr/bin/taskset -c 1 loop 1000000
check_eq "on both" "$(retiring)" "20.0 20.0 []"
on 1 -m topdown,cache --passes
check_eq "and in passes" "$(retiring)" "NA 20.0 []"

on 0 -m topdown -C 0,2
check_eq "-C with P-cores" "$(retiring)" "20.0 NA []"
check_match "says what is left out" "$(cat out.log)" "NA in .*: -C has no CPU of cpu_atom"
on 1 -m topdown -C 1
check_eq "-C with an E-core" "$(retiring)" "NA 20.0 []"
check_fails "an event of the other type is refused" "-C has no CPU of cpu_core" \
	taskpmu stat -C 1 -e cpu_core/cycles/ -- true
on 0 -C 0 --passes -e r1c4,r2c4,r3c4,r4c4,r5c4,r6c4,r7c4,r8c4,r9c4,rac4,rbc4,rcc4,rdc4 -f json
check_match "the E-cores' six counters limit no plan without them" "$(cat out)" '"passes": ?2'

set_atoms 0
on 0 -m topdown
check_eq "with the E-cores offline" "$(retiring)" "20.0 NA []"
check_match "a note says so" "$(cat out.log)" "NA in .*: the CPUs of cpu_atom are offline"
plan=$(taskpmu plan -m standard)
check_match "they limit no plan" "$plan" "^PMU cpu_atom .*: offline"
check_match "which is confirmed on the others" "$plan" "^Confirmed"
check_match "doctor leaves them out" "$(taskpmu doctor -e INSTR)" "CPUs of cpu_atom are offline"
count out -m topdown -- sh -c 'echo 1 >/sys/devices/system/cpu/cpu1/online
	exec /usr/bin/taskset -c 1 loop 1000'
check_eq "one that returns during a count flags what runs there" "$(cell FLAGS)" partial
set_atoms 1
finish
