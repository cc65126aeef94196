#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# Clients with different lists of CPUs; and flags stay in the interval of their cause.
# ci: --arch arm64 --smp 4
. /tests/lib/tap.sh
. /tests/lib/csv.sh

task=$(is KIND task)

# aliases N...: events that differ from r0:k only in a field that the PMU ignores.
aliases() {
	printf ',armv8_pmuv3/config=0,config2=%s/k' "$@"
}

# A command that adds 100 on CPU 0, 20 on CPU 1 and 3 on CPU 2.
cat >work <<'END'
taskset 1 sh -c 'echo 100 >/proc/sw_incr'
taskset 2 sh -c 'echo 20 >/proc/sw_incr'
taskset 4 sh -c 'echo 3 >/proc/sw_incr'
END

total() {
	csv_sum "$1" r0:k "$task"
}

modprobe sw_incr
mkfifo gate
count first -C 0 -e "r0:k$(aliases 1 2 3 4 5)" -- sh -c 'touch up; read -r _ <gate' &
await test -e up || { fail "the first client starts" "$(cat first.log)"; finish; }
count second -C 1-2 -e "r0:k$(aliases 6 7 8 9 10)" -- sh work
check_eq "on other CPUs, a client has all the counters" "$(total second)" 23
count third -e r0:k -- sh work
check_eq "and on all, it shares an equal event" "$(total third)" 123
check_fails "a refusal names the holder's CPUs" 'holds .* on CPU 0' \
	taskpmu stat -C 0-1 -e r0:u -- true
check_match "so does status" "$(taskpmu status)" '^Holders: .* on CPU 0$'
echo >gate
wait
check_eq "the first client has its CPU alone" "$(total first)" 200

taskpmu start -e r0:k 2>err
count out -C 1 -- sh work
check_eq "the kept events are the default on any CPUs" "$(total out)" 20
if has_checkers; then
	skip "--correct calibrates the set that it uses" "the checkers leave no trial undisturbed"
else
	count out -C 1 -e r0:k,r0:u --correct -- sh work
	check_eq "--correct calibrates the set that it uses" "$? $(total out)" "0 20"
fi
count out -C 0 -e "r0:u$(aliases 1 2 3 4)" -- taskpmu status -o status
check_match "status counts the counters of the busiest CPU" "$(cat status)" ' has 0 general counters left'

# The shell suspends the machine and cycles a CPU, and adds 5 some intervals later.
echo 0 >/sys/module/suspend/parameters/pm_test_delay
echo freezer >/sys/power/pm_test
cat >sleeper <<'END'
rows() {
	grep -c "^task,[0-9]*,$$," intervals
}

echo $$ >pid
echo mem >/sys/power/state
echo 0 >/sys/devices/system/cpu/cpu3/online
echo 1 >/sys/devices/system/cpu/cpu3/online
later=$(($(rows) + 3))
until [ "$(rows)" -ge $later ]; do usleep 50000; done
echo 5 >/proc/sw_incr
END
taskpmu stat -f csv -I 100 -- sh sleeper >intervals 2>err
echo none >/sys/power/pm_test
sleeper="$task && $(is PID "$(cat pid)")"
check_match "the interval of a suspend is flagged" "$(csv_cells intervals FLAGS "$sleeper")" gap
check_eq "a later one is exact and unflagged" \
	"$(csv_cells intervals r0:k "$sleeper && $(is FLAGS "")" | grep -vx 0)" 5
taskpmu stop
finish
