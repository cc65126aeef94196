#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# doctor under Linux's x86 drivers, and the counters that it and status say are left for others.
# ci: --arch x86 --pmu skylake
# ci: --arch x86 --pmu alderlake --smp 4
# ci: --arch x86 --pmu zen4 --smp 4
# stress: --arch x86 --pmu all --smp 4 --kernel all
. /tests/lib/tap.sh

# The general counters that the default set and the watchdog leave on the type of CPU 0.
pmu=cpu
case $GUEST_PMU in
skylake | zen*) left=1 ;;
alderlake) left=5 pmu=cpu_core ;;
*) left=5 ;;
esac

says() {
	check_match "$1" "$report" "$1"
}

report=$(taskpmu doctor 2>&1)
check_eq "doctor passes" $? 0
says '^  ok +pmu .* has the table'
says "^  ok +counters +$pmu has [4-8] general counters free"
says "with the default set, $pmu has $left general counters? left for perf and KVM guests"
[ $left != 1 ] || says 'fix: .*TASKPMU_OPTIONS="-e cycles,instructions" in /etc/default/taskpmu'
says '^  warn +watchdog'
says 'fix: sudo sysctl kernel.nmi_watchdog=0'
says '^  ok +loop +instructions are exact'
says '^  ok +switching +instructions are exact'
[ "$GUEST_SMP" = 1 ] || says '^  ok +migration +instructions are exact'
says '^  ok +reads +direct, and equal to perf'
says '^  ok +self-read +without a system call'
says '^  ok +balance'
says '^  INSTR +exact +3 per iteration'
says '^  BRANCH_INSTR +exact +1 per iteration'
says '^  L1_LOADS +exact +1 per iteration'
check_empty "no event is wrong" "$(echo "$report" | grep -E ' wrong |^  [A-Za-z]+ +events ')"

# A trial pins events until the driver has no counter for the next.
free() {
	taskpmu plan -e branches | sed -n "s/^PMU $pmu .*: \([0-9]*\) general.*/\1/p"
}

taskpmu start 2>/dev/null
report=$(taskpmu status)
says " $pmu has $left general counters? left for perf and KVM guests"
says 'TASKPMU_OPTIONS="-e cycles,instructions"'
check_eq "so many can be taken" "$(free)" $left
check_match "a user is told the same" "$(as_user taskpmu status -f json)" "\"left\": $left\$"
taskpmu stop >/dev/null 2>&1

taskpmu start -e cycles,instructions 2>/dev/null
check_match "the two user-mode events leave two more" "$(taskpmu status)" \
	" $pmu has $((left + 2)) general counters left"
check_eq "which can be taken" "$(free)" $((left + 2))
taskpmu stop >/dev/null 2>&1
finish
