#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# doctor passes a PMU that counts rightly, catches one that does not, and helps without either.
# ci: --arch arm64
# ci: --arch arm64 --smp 4
# ci: --arch x86
# ci: --arch x86 --pmu-model
# stress: --arch arm64 --kernel rt
. /tests/lib/tap.sh

PARAMETERS=/sys/module/pmu_model/parameters

# examine NAME STATUS COMMAND...: keep the output for "says".
examine() {
	case_name=$1 wanted=$2
	shift 2
	report=$("$@" 2>&1)
	status=$?
	[ "$status" = "$wanted" ] || note "$report"
	check_eq "$case_name: the status is $wanted" "$status" "$wanted"
}

says() {
	check_match "$case_name: $1" "$report" "$1"
}

# miscount PARAMETER VALUE STATUS
miscount() {
	echo "$2" >"$PARAMETERS/$1"
	examine "$1=$2" "$3" taskpmu doctor -e INSTR
	echo 0 >"$PARAMETERS/$1"
}

passes() {
	says '^  ok +loop +instructions are exact in 12 runs with [1-9]'
	says '^  ok +switching +instructions are exact over'
	says '^  ok +reads +direct, and equal to perf'
	says '^  ok +balance'
	says ' cost +4 events add [0-9]+ ns'
	says '^  INSTR +exact +3 per iteration'
	says '^Passed'
}

on_arm64() {
	examine "arm64" 0 taskpmu doctor
	passes
	says '^  ok +counters .* 6 general counters free'
	says '^  ok +counters +with the default set, .* 3 general counters left for perf'
	says '^  warn +hypervisor'
	says '^  ok +self-read +by ioctl, .*sudo sysctl kernel.perf_user_access=1'

	echo 1 >/proc/sys/kernel/perf_user_access
	examine "with user access" 0 taskpmu doctor -e INSTR
	echo 0 >/proc/sys/kernel/perf_user_access
	says '^  ok +self-read +without a system call'

	examine "a user" 1 as_user taskpmu doctor
	says '^  FAIL +permission +counting needs root'
	says "fix: run 'sudo taskpmu doctor'"

	examine "root of a user namespace" 1 /usr/bin/unshare -Ur taskpmu doctor
	says '^  FAIL +permission +capabilities inside a user namespace'

	mv /dev/taskpmu /dev/taskpmu.away
	examine "no device" 1 taskpmu doctor
	mv /dev/taskpmu.away /dev/taskpmu
	says '^  FAIL +module .*/dev/taskpmu cannot be read'

	taskpmu start --share 2>/dev/null
	examine "a user of a shared set" 0 as_user taskpmu doctor
	says '^  ok +loop +instructions are exact'
	says '^  skip +cost +a set is running'
	check_match "the set goes on" "$(taskpmu status)" "running for"
	taskpmu stop >/dev/null 2>&1

	examine "beside perf" 0 perf stat -o /dev/null -a -e r0:D,r0:D,r0:D,r0:D,r0:D taskpmu doctor
	says '^  warn +counters .* only 1 general .* perf \(pid'
	says '^  ok +loop'

	echo "version 9" >/tmp/bad.cpus
	examine "a faulty table" 1 env TASKPMU_CPUS=/tmp/bad.cpus taskpmu doctor
	says '^  FAIL +pmu +/tmp/bad.cpus:1: '

	check_fails "kernel mode is not graded" "runs in user mode" taskpmu doctor -e INSTR_K
	check_match "no set is left" "$(taskpmu status)" "Counter set: +none"
}

on_the_model() {
	examine "the model" 0 taskpmu doctor -e INSTR
	passes

	miscount overcount 1 0
	says '^  warn +loop +instructions are exact after correction .*: 1 too many per interrupt'
	says 'fix: .*--correct'
	says '^  INSTR +exact after correction'
	miscount skew 1 1
	says '^  FAIL +loop +instructions are wrong .*: 3.003 per iteration'
	miscount noise 3 0
	says '^  INSTR +noisy'
	miscount noise 5000 1
	says '^  FAIL +switching'
	says '^  FAIL +reads .* off perf'
	miscount disagree 5 0
	says '^  warn +reads .*disagree with perf'
	says '^  ok +loop'
	miscount stall 1 1
	says '^  FAIL +loop .*a counter stopped'

	for parameter in reload move restart; do echo 1 >"$PARAMETERS/$parameter"; done
	examine "a driver that moves and reloads counters" 0 taskpmu doctor -e INSTR
	passes
	for parameter in reload move restart; do echo 0 >"$PARAMETERS/$parameter"; done
}

without_a_pmu() {
	examine "no PMU" 0 taskpmu doctor
	says '^  warn +pmu +this virtual machine has no PMU, so only time'
	says "fix: enable the hypervisor's virtual PMU"
	says "^  ok +switching +switches agree"
	says ' cost +0 events'
	says "no event could be tested"

	rmmod taskpmu
	mv /modules/modules.dep /modules/taskpmu.ko /tmp
	examine "no module" 1 taskpmu doctor -f json
	mv /tmp/modules.dep /tmp/taskpmu.ko /modules/
	insmod /modules/taskpmu.ko
	says '"verdict": "fail"'
	says '"detail": "the taskpmu module is not loaded, and not installed'
	says '"fix": "install taskpmu-dkms'
	says '"name": "hypervisor"'
}

# Here QEMU has no instruction event, and its cycles follow the host's clock.
on_several_cpus() {
	examine "four CPUs" 0 taskpmu doctor
	says '^  ok +migration +switches agree .* 192 moves among 4 CPUs'
	says '^  ok +balance'
	says '^  CYCLES +noisy'
}

if [ "$GUEST_SMP" != 1 ]; then
	on_several_cpus
elif [ "$GUEST_ARCH" = arm64 ]; then
	on_arm64
elif [ "$GUEST_PMU_MODEL" = 1 ]; then
	on_the_model
else
	without_a_pmu
fi
finish
