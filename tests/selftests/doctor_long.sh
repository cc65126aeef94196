#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# doctor's loops that need a guest of their own, or much time.
# stress: --arch arm64
# stress: --arch arm64 --smp 2 --icount
. /tests/lib/tap.sh

# runs CHECK: "ITERATIONS ERROR" for each run of a check in /tmp/doctor.json.
runs() {
	tr -d '",' </tmp/doctor.json | awk -v check="$1" '
		$1 == "name:" { inside = $2 == check }
		inside && $1 == "iterations:" { iterations = $2 }
		inside && $1 == "count:" { printf "%.0f %.0f\n", iterations, $2 - 3 * iterations }'
}

if [ "$GUEST_SMP" = 1 ]; then
	taskpmu doctor --long -e INSTR -f json >/tmp/doctor.json
	check_eq "doctor passes" $? 0
	check_eq "one run is past 32 bits, and exact" \
		"$(runs loop | awk '3 * $1 > 4294967296 { print $2 }')" 0
else
	# QEMU adds the other CPU's timer interrupts to some runs, so doctor may rightly fail.
	taskpmu doctor -e INSTR -f json >/tmp/doctor.json
	check_ge "migrating runs are exact" "$(runs migration | grep -c ' 0$')" 1
	check_empty "and none loses a count" "$(runs migration | grep -- -)"
fi
finish
