#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=tests/selftests/lib/tap.sh
# ci: --arch arm64 --smp 4
#
# A CPU that a real-time task never leaves.
. /tests/lib/tap.sh
. /tests/lib/csv.sh

runs_of() {
	awk '/^voluntary_ctxt_switches/ { print $2 }' "/proc/$(ps -o pid,comm | awk -v name="$1" '$2 == name { print $1 }')/status"
}

/usr/bin/taskset -c 3 /usr/bin/chrt -f 50 sh -c 'while :; do :; done' &
poller=$!
sleep 1
before=$(runs_of cpuhp/3)
check "a set starts beside a real-time poller" taskpmu stat -e r0:k -t $poller -f csv -o rows -- sleep 0.2
check_eq "without its CPU's hotplug thread" "$(runs_of cpuhp/3)" "$before"
check_ge "and the poller is counted" "$(csv_cells rows TIME_NS "$(is KIND task)")" 1
kill $poller
finish
