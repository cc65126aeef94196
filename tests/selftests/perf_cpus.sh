#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# Counts by CPU, core and socket, software events, passes and metrics, in "taskpmu perf stat"
# beside the real perf and in our own stat.
# ci: --arch x86 --pmu zen4 --smp 4
# timeout: 200
CPUS=/sys/devices/system/cpu

# A made-up topology: CPUs 0 and 2 share core 0, CPU 1 is core 10, and CPU 3 has another socket.
if [ -z "$PLACED" ]; then
	PLACED=1 exec /usr/bin/unshare --mount sh "$0"
fi
for place in 0:core_id:0 1:core_id:10 2:core_id:0 3:core_id:2 3:physical_package_id:1; do
	echo "${place##*:}" >"$place"
	mount -o bind "./$place" "$CPUS/cpu$(echo "${place%:*}" | sed 's,:,/topology/,')"
done

. /tests/lib/tap.sh
. /tests/lib/csv.sh
. /tests/lib/perf.sh

modprobe sw_incr
# CPU n counts 10^n.
cat >spread <<'END'
for place in 0:1 1:10 2:100 3:1000; do
	/usr/bin/taskset -c ${place%:*} sh -c "echo ${place#*:} >/proc/sw_incr"
done
END

both -x, -e r0:k -a -A sh spread
agree "-A" 1,2 "CPU0,1 CPU1,10 CPU2,100 CPU3,1000"
both -x, -e r0:k -C 1-2 sh spread
agree "-C" 1 110
both -x, -e r0:k -a --per-core sh spread
agree "--per-core" 1-3 "S0-D0-C0,2,101 S0-D0-C10,1,10 S1-D0-C2,1,1000"
both -x, -e r0:k -C 1-3 --per-socket sh spread
agree "--per-socket" 1-3 "S0,2,110 S1,1,1000"
alike -a --per-core -e cs,instructions -I 60000 true
taskpmu perf stat -x, -e r0:k -a --per-socket -r 2 sh spread 2>ours
check_eq "repeats by socket" "$(fields 1-3,6)" "S0,3,111,0.00% S1,1,1000,0.00%"

count cores -a --by core -e r0:k -- sh spread
check_eq "stat --by core" "$(for column in KIND NAME r0:k; do csv_cells cores $column; done | xargs)" \
	"core core core S0-D0-C0 S0-D0-C10 S1-D0-C2 101 10 1000"
check_match "with the CPUs of each" "$(cat cores)" '^core,.*S0-D0-C0,.*"0,2"'
check_eq "which imports again" "$(taskpmu import cores --by core -f csv 2>/dev/null)" "$(cat cores)"
check_fails "but not by socket" "has no sockets" taskpmu import cores --by socket
taskpmu stat -a --by socket -x, -e r0:k -o ours -- sh spread 2>/dev/null
check_eq "stat --by socket" "$(fields 1-3)" "S0,3,111 S1,1,1000"

# Each taskset moves itself, and then the loop faults once.
hops="/usr/bin/taskset -c 3 /usr/bin/taskset -c 2 /usr/bin/taskset -c 3 loop 1000"
/usr/bin/taskset -pc 0 $$ >/dev/null
both -x, -e migrations $hops
agree "migrations" 1 3
count task -e 'task-clock,{cs,instructions},faults,migrations' -- $hops
check_eq "in our own stat" "$(csv_cells task MIGRATIONS "$(is KIND task)")" 3
taskpmu stat -x, -e task-clock,faults -o ours -- loop 1000
check_match "whose -x has them" "$(fields 1-3)" '^[0-9]+\.[0-9]{2},msec,task-clock [12],,page-faults$'
both -x, -C 2 -e faults,cs,migrations $hops
check_le "a CPU's faults are perf's" \
	"$(distance "$(head -1 ours | cut -d, -f1)" "$(head -1 theirs | cut -d, -f1)")" 10
check_match "beside its switches and migrations" "$(fields 1)" '^[1-9][0-9]+ [1-9][0-9]* [1-9][0-9]*$'
count cpus -C 1,3 --by cpu -e faults -- $hops
check_eq "and in our own stat only the CPU that worked has some" \
	"$(csv_cells cpus FAULTS | awk '{ print ($1 > 50) }' | xargs)" "0 1"

# The emulator rounds a made-up count whenever another program runs in between, so none may.
alone="/usr/bin/chrt -f 1 taskpmu perf stat"
check_fails "where perf would multiplex" "add --passes" taskpmu perf stat -d true
$alone -x, --passes -e '{instructions,cycles}:u,r1:u,r2:u,r3:u,r4:u,r5:u,r6:u' loop 256000 2>ours
check_eq "--passes" "$(fields 1)" "256000 512000 2000 3000 4000 5000 6000 7000"
$alone -x, --passes -a -A -e r0:k,r1,r2,r3,r4,r5,r6,cs sh spread 2>ours
check_eq "for the machine, each event is read in its own pass, and flagged" \
	"$(head -4 ours | fields 1,2,8 -)" \
	"CPU0,1,[flagged=window] CPU1,10,[flagged=window] CPU2,100,[flagged=window] CPU3,1000,[flagged=window]"

$alone -x, --passes -M branch_pki:u,retiring:u loop 1024000 2>ours
taskpmu stat -f csv -o task -m retiring -- loop 1024000
retiring=$(csv_cells task RETIRING "$(is KIND task)" | awk '{ printf "%.1f", $1 }')
check_match "-M takes our metrics" "$(fields 6,7)" \
	"(499|500)\.[0-9]{2},branch_pki.* $retiring,%  retiring"
$alone -x, --passes --topdown loop 10240000 2>ours
check_match "--topdown has a line of names and one of values" "$(fields 1-)" \
	'^%  frontend_bound,%  backend_bound,%  retiring,.*, ([0-9]+\.[0-9],){5}(\[flagged=drift\])?$'
finish
