#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# Repeats, passes and intervals are what they claim to be, whatever goes on around them.
# ci: --arch arm64
. /tests/lib/tap.sh
. /tests/lib/csv.sh

task=$(is KIND task)
loop=$(is NAME loop)
many=cycles,instructions,cycles:k,cycles:uk,instructions:k,instructions:uk,r0:u,r0:k,r0:uk,r8:u

quietly() {
	taskpmu stat -o /dev/null "$@"
}

seq 30000 >input
sum=$(md5sum <input)
check_eq "every repeat gets a piped input" "$(seq 30000 | quietly -r 3 -- md5sum | xargs)" \
	"$(echo "$sum" "$sum" "$sum" | xargs)"
check_eq "so does every pass" "$(seq 30000 | quietly -e $many --passes -- md5sum | uniq -c | xargs)" \
	"2 $(echo "$sum" | xargs)"
check_eq "and every recorded run" \
	"$(seq 3 | taskpmu record -d set --name wc -r 2 -- wc -l 2>/dev/null | xargs)" "3 3"
check_eq "and a pipe that an argument names" \
	"$(seq 3 | quietly -r 2 -- cat /proc/self/fd/7 7<&0 </dev/null | xargs)" "1 2 3 1 2 3"
check_eq "an endless input" "$(yes | quietly -r 2 -- sh -c 'head -c 200000 | wc -c' | xargs)" \
	"200000 200000"
check_eq "a run may read further than the first" \
	"$(seq 30000 | quietly -r 2 -- sh -c 'mkdir first 2>/dev/null && exec head -n 2000; cat' |
		tail -n +2001 | md5sum)" "$sum"
check_eq "a pipe that the command does not read keeps its data" \
	"$(seq 3 | while read -r line; do quietly -r 2 -- echo "$line"; done | xargs)" "1 1 2 2 3 3"
mkfifo silent
check "and a silent one delays nothing" quietly -r 2 -- true 0<>silent
check_fails "input that cannot be kept" "set TMPDIR" \
	sh -c 'seq 30000 | TMPDIR=/no/such taskpmu stat -r 2 -- md5sum'
screen=$(on_terminal never taskpmu stat -r 2 -- cat)
check_match "a terminal is refused to a command that reads it" "$screen" "may not read the terminal"
check "and is still one to the others" on_terminal never taskpmu stat -r 2 -- test -t 0

# The first run starts a client of its own, which may use the reserved counters, and leaves it running.
cat >intrude <<'END'
if mkdir came 2>/dev/null; then
	taskpmu stat -o /dev/null -e "$1" -- sh -c "touch joined; exec sleep 1000" 2>/dev/null &
	echo $! >intruder
	until [ -e joined ]; do usleep 10000; done
fi
loop 5000
true
END
count out -e $many --passes -- sh intrude instructions
check_eq "passes go on beside a client that joined" "$? $(csv_count out "$loop"' && c["r8:u"] > 0')" "0 1"
kill "$(cat intruder)"
await sh -c 'taskpmu status | grep -q "set: none"'
rm -r came joined
count out -e $many --passes -- sh intrude "$(taskpmu plan --lists -e $many | head -n 1)"
check_eq "if it holds up a pass, the finished ones are reported" \
	"$? $(csv_count out "$loop"' && c["INSTR"] >= 5000')" "1 1"
check_match "with a note" "$(cat out.log)" 'only 1 of 2 passes'
kill "$(cat intruder)"
await sh -c 'taskpmu status | grep -q "set: none"'

{
	taskpmu stat -f csv -I 10 -- sh -c 'sleep 1000 & echo $$ $! >pids; wait' 2>err
	echo $? >status
} | { await test -s pids && head -n 1 >/dev/null; }
for pid in $(xargs <pids); do
	check "a closed pipe ends the command's process" await test ! -e "/proc/$pid/exe"
done
check_eq "quietly" "$(cat status) $(grep -c -i pipe err)" "143 0"
check_eq "and ends a count of the machine" \
	"$({ { taskpmu stat -f csv -a -I 10 2>err; echo $? >&3; } | head -n 1 >/dev/null; } 3>&1)" 141

count out -I 50 -- sh -c 'kill -STOP $PPID; usleep 520000; kill -CONT $PPID; loop 3000000; true'
check_match "skipped intervals are counted" "$(cat out.log)" ' (9|1[0-2]) of 1[0-9] intervals were skipped'
count out -I 100 -- usleep 350000
check_empty "and only those" "$(grep interval out.log)"

mkfifo gate
sh -c 'sh -c "(touch waiting; read -r line <gate; loop 4000000; touch done); true"; true' &
target=$!
await test -e waiting
count out -p $target -- true
check_match "-p names the children that it leaves out" "$(cat out.log)" 'ran already.*--children'
count out -p $target --children -- sh -c 'echo >gate; until [ -e done ]; do usleep 1000; done'
check_eq "--children counts them, and theirs" "$(loops out) $(grep -c already out.log)" "4 0"
wait $target
count out -p $$ -- true
check_eq "taskpmu itself is no such child" "$(csv_count out "$task") $(grep -c already out.log)" "1 0"
check_fails "--children without -p" "needs -p" taskpmu stat --children -- true

check_match "the table names its mode" "$(taskpmu stat -e cycles,instructions -- true 2>&1)" \
	'^Modes: user only; :uk'
count out -e cycles:uk,instructions:uk -I 1000 --by total -- loop 5000
check_eq ":uk events have an IPC" "$(csv_cells out IPC_UK)" 1.0
check_match "which the keys do not hold" "$(taskpmu stat -e cycles:uk -f shell -- true 2>&1)" \
	'CYCLES is NA, since it counts user mode'
taskpmu start -e instructions >/dev/null 2>&1
for command in 'stat -f shell -- true' 'dump -f shell'; do
	check_match "$command explains what a kept set lacks" "$(sh -c "taskpmu $command" 2>&1)" \
		'NA in CYCLES: .* only instructions:u'
done
taskpmu stop >/dev/null 2>&1
finish
