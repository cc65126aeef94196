#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# list and plan against a PMU: what the trial finds, and whether perf agrees.
# ci: --arch arm64
# ci: --arch x86 --pmu-model
. /tests/lib/tap.sh

# Whether perf runs the events of a list at once, on a CPU.
runs_together() {
	perf stat -x, -C 0 -e "{$1}:D" true 2>&1 | awk '/<not/ { bad = 1 } /100\.00/ { ran = 1 }
		END { exit bad || !ran }'
}

groups() {
	taskpmu plan --lists "$@" | wc -l
}

if [ "$GUEST_ARCH" = arm64 ]; then
	check_match "list has the keys" "$(taskpmu list)" '^  INSTR +r8 '
	check_eq "and only those that this PMU has" \
		"$(taskpmu list --names | grep -E '^[A-Z0-9_]+$' | head -n 3 | xargs)" \
		"CYCLES INSTR"
	check_fails "an event that would count zero is refused" "no such event" \
		taskpmu plan -e L1_MISSES
	check_match "libpfm4 has Arm's names" "$(taskpmu list --cpu neoverse-n1 ldrex)" \
		"^  LDREX_SPEC +r6c "
	check_match "a set's missing events are noted" "$(taskpmu plan -m standard)" \
		"^NA in CACHE_LOADS, .*BRANCH_MISSES: this CPU has no such event"
	general=6
	fitting=cycles:u,cycles:k,instructions:u,instructions:k,r0:u,r0:k,r0:uk
	extra=instructions:uk
else
	check_match "list has the keys" "$(taskpmu list)" '^  L1_MISSES +cache:0x10000 '
	check_empty "and leaves out what the driver refuses" "$(taskpmu list --names | grep iTLB)"
	check_fails "such an event is refused" "no such event" taskpmu plan -e iTLB-loads

	plan=$(taskpmu plan -m standard)
	check_match "the trial finds a restriction" "$plan" '^  L1_MISSES +counters 0-1$'
	check_match "and another" "$plan" '^  TLB_MISSES +counter 0$'
	check_match "and the fixed counters" "$plan" '^  INSTR +fixed counter or 0-3$'
	check_match "eight general events take two passes" "$plan" '^Pass 2 of 2'
	for group in $(taskpmu plan --lists -m standard); do
		check "perf runs $group" runs_together "$group"
	done
	check_eq "two events of one counter take two passes" "$(groups -e TLB_MISSES,TLB_MISSES_K)" 2
	check_eq "also of a fixed one" "$(groups -e ref-cycles,ref-cycles:k)" 2
	general=4
	fitting=cycles:u,instructions:u,ref-cycles:u,r1:u,r2:u,r3:u,r4:u
	extra=r5:u
fi

plan=$(taskpmu plan -e "$fitting")
check_match "the trial counts the counters" "$plan" ": $general general counters free"
check_match "and confirms the plan" "$plan" "^Confirmed"
check_eq "a full PMU is one group" "$(groups -e "$fitting")" 1
check "perf agrees" runs_together "$fitting"
check_eq "one event more makes two" "$(groups -e "$fitting,$extra")" 2
if runs_together "$fitting,$extra"; then fail "perf agrees again"; else pass "perf agrees again"; fi

plan=$(perf stat -o /dev/null -a -e r0:D,r0:kD taskpmu plan -e "$fitting")
check_match "counters that perf holds are seen" "$plan" ": $((general - 2)) general counters free"
check_match "and planned around" "$plan" "^Pass 2 of 2"
check_fails "with none free, the fix is named" "fix: end other users" \
	perf stat -o /dev/null -a -e r0:D,r0:D,r0:D,r0:D,r0:D,r0:D taskpmu plan -e r0

if [ "$GUEST_ARCH" = arm64 ]; then
	check_match "a user gets a plan from the tables" "$(as_user taskpmu plan -e "$fitting")" \
		"^Not confirmed: a trial needs root"
else
	check_fails "a user is told why there is no plan" "run as root" as_user taskpmu plan -e cycles
fi
check_match "a user can list" "$(as_user taskpmu list instr)" "^  INSTR "
finish
