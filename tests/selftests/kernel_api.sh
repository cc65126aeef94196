#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=tests/selftests/lib/tap.sh
# ci: --arch arm64
# ci: --arch x86 --pmu skylake
#
# The interface for other modules, and its example.
. /tests/lib/tap.sh

check "the example loads" insmod /modules/slice_ipc.ko
check_match "status names the module as a user" "$(taskpmu status)" slice_ipc
loop 30000000 &
first=$!
loop 20000000 &
second=$!
wait
cat /proc/slice_ipc >log

# slices TID prints their number and the sum of their instructions.
slices() {
	awk -v tid="$1" '$4 == tid && $11 == "exact" { n++; sum += $8 } END { print n, sum }' log
}

check_ge "a task has several slices" "$(slices $first | cut -d' ' -f1)" 3
check_empty "no slice is lost or flagged" "$(grep -E ' (lost|flagged) ' log)"
check_match "each has its IPC" "$(cat log)" "tid $second .* ipc (1\.00|0\.50) exact loop$"

check "a client adds an event beside the module" taskpmu stat -e instructions:k -- true
rmmod slice_ipc
check_match "the set ends with its holder" "$(taskpmu status)" "Counter set: none"

# A kept set counts from a task's birth, as the slices do.
taskpmu start -e cycles,instructions 2>/dev/null
insmod /modules/slice_ipc.ko
loop 30000000 &
first=$!
loop 20000000
wait
cat /proc/slice_ipc >log
check_eq "a task's slices add up to its row exactly" "$(slices $first | cut -d' ' -f2)" \
	"$(taskpmu dump -f csv | awk -F, -v tid=$first '$1 == "task" && $4 == tid { print $15 }')"
taskpmu stat -e cycles,instructions -f csv -o rows -- loop 12345678
check_eq "stat counts beside the module" "$(awk -F, '$1 == "task" { print $15 }' rows)" 12345678
check_fails "a name that no event has is refused" "busy" insmod /modules/holder.ko
rmmod slice_ipc
taskpmu stop 2>/dev/null

# That is how insmod words ESRCH.
check_fails "names alone start no set" "wrong symbol version" insmod /modules/holder.ko
taskpmu start 2>/dev/null
insmod /modules/holder.ko
cat /proc/holder >counts
read -r task interrupt switch other before after <counts
check_ge "a task reads its own totals" "$task" 1000
check_eq "an interrupt reads the same" "$interrupt" "$task"
check_eq "and so does a switch" "$switch" "$task"
check_eq "and taskpmu_read_task()" "$other" "$task"
check_ge "events keep the holder's order" "$after" $((before + 1000))

sleep 1000 &
sleeper=$!
sleep 1
echo $sleeper >/sys/module/holder/parameters/tid
check_eq "another task's totals are those of its row" "$(cut -d' ' -f4 /proc/holder)" \
	"$(taskpmu dump -f csv | awk -F, -v tid=$sleeper '$1 == "task" && $4 == tid { print $15 }')"
kill $sleeper
taskpmu stop 2>/dev/null
check_match "a holder outlasts stop" "$(taskpmu status)" holder
check "the last holder unloads" rmmod holder
finish
