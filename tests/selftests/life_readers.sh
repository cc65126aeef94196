#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# The command when it is killed, stopped, slow or in namespaces, and past the limits.
# ci: --arch arm64
# stress: --arch arm64 --kernel rt
. /tests/lib/tap.sh
. /tests/lib/csv.sh

parameters=/sys/module/taskpmu/parameters
task=$(is KIND task)
loop=$(is NAME loop)
loops='for i in $(seq 30); do loop 100000; done'

no_set() {
	taskpmu status | grep -q 'Counter set: none'
}

# Pinned events that find no counter are not counted.
perf_counts_all() {
	local events=r0:D

	for _ in $(seq 2 "$1"); do events=$events,r0:D; done
	perf stat -x , -a -e "$events" true 2>perf.out && ! grep -q '<not' perf.out
}

mkfifo running
taskpmu stat -e r0:u,r0:k -o killed -- sh -c 'echo >running; exec sleep 100000' &
read -r _ <running
perf_counts_all 6
check_eq "a reader holds counters" $? 1
check_fails "and the module" "" rmmod taskpmu
kill -KILL $!
wait $! 2>/dev/null
check "a killed reader's set ends, though its command lives" no_set
check "no counter is left claimed" perf_counts_all 6
check "nor half a file" test -z "$(find . -name '*killed*')"

stopped="kill -STOP \$PPID; $loops; kill -CONT \$PPID"
count out -- sh -c "$stopped"
check_eq "a stopped reader loses nothing" "$(csv_count out "$loop"' && c["INSTR"] >= 100000')" 30

mkfifo slow
taskpmu stat -f csv -- threads 600 >slow &
exec 3<slow
count out -- loop 2000
check_eq "a reader whose output is not read holds up nobody" "$(csv_cells out INSTR "$loop")" 2000
cat <&3 >out
exec 3<&-
wait $!
check_eq "and loses nothing" "$? $(csv_count out "$task")" "0 601"

for i in 1 2 3 4 5 6 7 8; do
	count out$i -- loop ${i}00000 &
	readers="$readers $!"
done
# shellcheck disable=SC2086 # a list of pids
wait $readers
check_eq "eight at once" "$(for i in 1 2 3 4 5 6 7 8; do csv_sum out$i INSTR "$task"; done | xargs)" \
	"$(seq 100000 100000 800000 | xargs)"

/usr/bin/unshare --pid --net --fork --mount-proc taskpmu stat -f csv -- loop 3000 >out
check_eq "in a pid and a network namespace" \
	"$(csv_cells out INSTR "$loop") $(csv_cells out PID "$loop") $(csv_cells out PPID "$loop")" \
	"3000 2 1"
/usr/bin/unshare --pid --fork taskpmu stat -a -f csv -- loop 3000 >out 2>err
check_eq "tasks outside it have no pid" "$(csv_cells out PID "$task" | sort -u | grep -c '^[0-9]')" 2
check_match "and the books balance" "$(cat err)" 'residual 0'

echo 8 >$parameters/max_exited
count out -- sh -c "$stopped"
overflow=$(is KIND overflow)
check_eq "a full queue gives an overflow row" "$(csv_cells out FLAGS "$overflow")" overflow
check_match "and names the parameter" "$(cat out.log)" max_exited
check_ge "the row has what the others lack" "$(csv_sum out INSTR "$loop || $overflow")" 3000000
count out -a -- sh -c "$stopped"
check_match "the machine's books balance" "$(cat out.log)" 'residual 0'
echo 65536 >$parameters/max_exited

echo $(($(find /proc -maxdepth 1 -name '[0-9]*' | wc -l) + 20)) >$parameters/max_tasks
count out -- threads 60 60
check_match "a full pool gives an overflow row" "$(csv_cells out NAME "$overflow")" untracked
check_match "and names the parameter" "$(cat out.log)" max_tasks
count out --by total -- threads 60 60
check_match "the total is flagged" "$(csv_cells out FLAGS)" 'partial|overflow'
count out -a -- threads 60 60
check_match "the machine's books still balance" "$(cat out.log)" 'residual 0'
echo 1 >$parameters/max_tasks
check_fails "a command with no record is refused" max_tasks taskpmu stat -- touch ran
check "before it runs" test ! -e ran
finish
