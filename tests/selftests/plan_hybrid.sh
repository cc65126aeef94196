#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# list, plan and doctor on two types of core, of which one then goes offline.
# ci: --arch x86 --pmu-model --smp 4
. /tests/lib/tap.sh

set_atoms() {
	echo "$1" >/sys/devices/system/cpu/cpu1/online
	echo "$1" >/sys/devices/system/cpu/cpu3/online
}

rmmod pmu_model
check "the model loads as a hybrid" insmod /modules/pmu_model.ko hybrid=1
check_match "each type has its encoding" "$(taskpmu list sw_incr)" "cpu_atom/r1fe/ cpu_core/r0/"
plan=$(taskpmu plan -m standard)
check_match "an event of one type takes a counter only there" "$plan" \
	'^  L1_MISSES +cpu_core: counters 0-1$'
check_match "and is said to be partial" "$plan" "^Not counted on cpu_atom, .*: L1_MISSES"
check_match "the plan is confirmed" "$plan" "^Confirmed"

# With several CPUs the model's counts follow the host's clock, which doctor must not pass.
report=$(taskpmu doctor -e INSTR,L1_MISSES)
check_match "doctor sees two types" "$report" "^  warn +core types +2 types"
check_eq "and grades what each has" \
	"$(echo "$report" | awk '/^Events on/ { pmu = $3 } pmu && /^  / { print pmu, $1 }' | xargs)" \
	"cpu_atom INSTR cpu_core INSTR cpu_core L1_MISSES"
check_match "the balance holds" "$report" "^  ok +balance"
check_match "counts that do not follow the loop fail" "$report" "^  FAIL +migration"

set_atoms 0
check_match "an offline type keeps its encoding" "$(taskpmu list sw_incr)" "cpu_atom/r1fe/"
plan=$(taskpmu plan -m standard)
check_match "and limits no plan" "$plan" "^PMU cpu_atom: offline"
check_match "which is confirmed on the others" "$plan" "^Confirmed"
check_match "doctor leaves it out" "$(taskpmu doctor -e INSTR)" "CPUs of cpu_atom are offline"
set_atoms 1
finish
