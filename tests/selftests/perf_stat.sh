#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# "taskpmu perf stat" on tasks writes what the real perf writes, with the right counts.
# ci: --arch arm64
# timeout: 200
. /tests/lib/cgroup.sh
. /tests/lib/tap.sh
. /tests/lib/csv.sh
. /tests/lib/perf.sh

modprobe sw_incr
user="-e instructions:u"

alike loop 1000
check_eq "events count both modes" "$(awk '$2 == "instructions" { print ($1 > 5000) }' ours)" 1
alike -x, -ddd loop 1000
alike -j -r 2 -e task-clock,cycles,instructions,branches loop 1000
alike -r 2 -e cs,instructions:u,cycles:u loop 1000

pmu=$(basename /sys/bus/event_source/devices/armv8*)
both -x, -e "{cpu-cycles,faults}:Du,instructions:u,$pmu/event=8,name=Mine/u" -e instructions:pu,cs:u \
	loop 1000
check_eq "names and their order are as typed" "$(fields 3)" "$(fields 3 theirs)"
check_eq "a mode of faults is not guessed" "$(fields 1)" "1000 <not supported> 1000 1000 1000 0"
both -x, -e instructions:u,faults,migrations loop 12000000
agree "instructions, faults and migrations equal perf's" 1 "12000000 1 0"
taskpmu perf stat -x, -e cs,duration_time sleep 0.01 2>ours
check_match "a sleep is a switch, and takes time" "$(fields 1,2)" '^[1-9], 1[0-9]{7},ns$'
taskpmu perf stat -x, -e instructions:k loop 100000000 2>ours
check_le "25 ticks leave less than half of their work in the task" \
	"$(($(fields 1) * 2))" "$(perf stat -x, -e instructions:k loop 100000000 2>&1 | cut -d, -f1)"

# Three runs of 1000, 2000 and 6000 have the mean 3000, with a standard error of 1527.5.
cat >next <<'END'
read -r amount rest <amounts
echo "$rest $amount" >amounts
echo "$amount" >/proc/sw_incr
END
echo 1000 2000 6000 >amounts
both -x, -r 3 -e r0:k sh next
check_eq "-r gives the mean and its error" "$(fields 1,4)" 3000,50.92%
both -x, -e r0:k --pre 'echo pre; echo 1 >/proc/sw_incr' --post 'echo post' sh -c \
	'echo run; echo 20 >/proc/sw_incr' >out
agree "--pre and --post are not counted" 1 20
check_eq "and run around the command, whose output stays its own" "$(xargs <out)" \
	"pre run post pre run post"

mkfifo ctl ack
both -x, -e r0:k -D -1 --control fifo:ctl,ack sh -c 'echo 1 >/proc/sw_incr
	echo enable >ctl; read -r _ <ack; echo 20 >/proc/sw_incr
	echo disable >ctl; read -r _ <ack; echo 300 >/proc/sw_incr'
sed -i /^Events/d theirs
agree "--control" 1 20
both -x, -e r0:k -D 200 sh -c 'echo 1 >/proc/sw_incr; sleep 0.4; echo 20 >/proc/sw_incr'
sed -i /^Events/d theirs
agree "-D" 1 20
both -x, -e r0:k --timeout 200 sh -c 'echo 7 >/proc/sw_incr; exec sleep 60'
check_eq "--timeout ends the command with status 0" "$? $(fields 1,3,7)" "0 7,r0:k,"

taskpmu perf stat -x, $user -I 5 loop 12000000 2>ours
check_eq "intervals add up" "$(awk -F, '{ sum += $2 } END { print sum, (NR > 2) }' ours)" "12000000 1"
sleep 60 &
sleeper=$!
alike $user -p $sleeper --per-thread -I 100 --interval-count 2
alike $user -t $sleeper -x ' | ' --timeout 100
alike $user -p $sleeper --per-thread -j true
kill $sleeper

mkfifo go
sh -c 'printf "=a,b\"" >/proc/self/comm; while read -r n; do echo $n >/proc/sw_incr; done' <>go &
worker=$!
await grep -q = /proc/$worker/comm
both -x, -e r0:k -p $worker --per-thread sh -c 'echo 5 >go; sleep 0.1'
check_eq "a running thread's name stays one field of text" "$(fields 1,2); $(fields 3 theirs)" \
	"'=a_b\"-$worker,5; 5"
taskpmu perf stat -j -e r0:k -a --per-thread sh -c 'echo 6 >go; sleep 0.1' 2>ours
check_eq "of all threads, only those that counted" "$(cut -d, -f1-3 ours)" \
	"{\"thread\" : \"=a,b\\\"-$worker\", \"counter-value\" : \"6.000000\""
kill $worker

# Until a controller has been enabled once, new cgroups lack perf's.
echo +pids >$CG/cgroup.subtree_control
mkdir -p $CG/a/inner $CG/b $CG/c
both -x, -a -e r0:k,r0:k,r0:k -G a,b sh -c 'add() { echo $$ >$CG/$1/cgroup.procs; sleep 0.01
	echo $2 >/proc/sw_incr; }; add a 1; add a/inner 20; add b 300; add . 4000'
agree "-G gives each event a cgroup, with those below it" 1,4 "21,a 300,b 4321,"
taskpmu perf stat -x, -a -e cs,cycles -G c true 2>ours
check_eq "a lone cgroup is for all events" "$(fields 1,4)" "<not counted>,c <not counted>,c"
remove_cgroups
echo -pids >$CG/cgroup.subtree_control

echo earlier >file
exec 3<file
taskpmu perf stat -x, $user -o file loop 1000
taskpmu perf stat -x, $user -o file --append loop 2000
check_eq "-o writes in place, and --append adds" "$(cut -d, -f1 <&3 | cut -c-12 | xargs)" \
	"# started on 1000 # started on 2000"
taskpmu perf stat -x, $user --log-fd 4 loop 3000 4>ours
check_eq "--log-fd" "$(fields 1)" 3000
check_fails "a closed one is refused" "descriptor 9 is not open" taskpmu perf stat --log-fd 9 true

taskpmu perf stat -x, $user -M IPC,CPI loop 1000 2>ours
check_match "-M adds its events, and metrics in the same fields" "$(fields 3,6,7)" \
	'^instructions:u,, instructions,1.0[0-9],IPC ,1.0[0-9],insn per cycle cycles,(1.00|0.9[0-9]),CPI$'
check_fails "a metric that this CPU lacks" "cannot give topdown on this machine" \
	taskpmu perf stat --topdown true

for style in '-x,' -j ''; do
	taskpmu perf stat $style -e instructions:u,cycles:u sh -c 'exit 3' 2>ours
	check_eq "the status is the command's, and its flag survives an import: $style" \
		"$? $(taskpmu import ours -f csv 2>/dev/null | csv_cells - FLAGS)" "3 failed"
done
taskpmu perf stat -x, $user -D 60000 true 2>ours
check_eq "a flag adds no field and no line" "$(cat ours)" \
	"<not counted>,,instructions:u,0,100.00,,[flagged=partial]"
check_match "and is explained where that disturbs no reader" \
	"$(taskpmu perf stat -o file -D 60000 true 2>&1)" "nothing was counted"
check_eq "a missing command gives no counts" \
	"$(taskpmu perf stat -x, nonesuch 2>&1 | grep -c ,,)" 0

taskpmu start --share -e cycles,instructions 2>/dev/null
as_user taskpmu perf stat -x, loop 1000 2>ours
check_match "an ordinary user counts user mode, and the names say so" "$(fields 1,3)" \
	' 1000,cycles:u 1000,instructions:u '
taskpmu stop 2>/dev/null
finish
