#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# list and plan against a PMU: what the trial finds, and whether perf agrees.
# ci: --arch arm64
. /tests/lib/tap.sh

# Whether perf runs the events of a list at once, on a CPU.
runs_together() {
	perf stat -x, -C 0 -e "{$1}:D" true 2>&1 | awk '/<not/ { bad = 1 } /100\.00/ { ran = 1 }
		END { exit bad || !ran }'
}

groups() {
	taskpmu plan --lists "$@" | wc -l
}

check_match "list has the keys" "$(taskpmu list)" '^  INSTR +r8 '
check_eq "and only those that this PMU has" \
	"$(taskpmu list --names | grep -E '^[A-Z0-9_]+$' | head -n 3 | xargs)" \
	"CYCLES INSTR"
check_fails "an event that would count zero is refused" "no such event" \
	taskpmu plan -e L1_MISSES
check_match "perf has Arm's names" "$(taskpmu list --cpu cortex-a76 ldrex)" "^  ldrex_spec +r6c "
check_match "and without it libpfm4" "$(TASKPMU_PERF='' taskpmu list --cpu neoverse-n1 ldrex)" \
	"^  LDREX_SPEC +r6c "
check_fails "one of perf's that this PMU lacks is refused" "no such event" taskpmu plan -e ldrex_spec
check_match "a set's missing events are noted" "$(taskpmu plan -m standard)" \
	"^NA in CACHE_LOADS, .*BRANCH_MISSES: this CPU has no such event"
general=6
fitting=cycles:u,cycles:k,instructions:u,instructions:k,r0:u,r0:k,r0:uk
extra=instructions:uk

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

check_match "a user gets a plan from the tables" "$(as_user taskpmu plan -e "$fitting")" \
	"^Not confirmed: a trial needs root"
check_match "a user can list" "$(as_user taskpmu list instr)" "^  INSTR "
finish
