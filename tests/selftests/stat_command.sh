#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# How stat treats its command, signals, output and bad requests.
# ci: --arch arm64
. /tests/lib/tap.sh
. /tests/lib/csv.sh

task=$(is KIND task)

status_of() {
	"$@" >/dev/null 2>&1
	echo $?
}

# refused NAME PATTERN ARGUMENT...
refused() {
	local name="$1" pattern="$2"

	shift 2
	check_fails "$name" "$pattern" taskpmu stat "$@" -- touch /tmp/ran
}

is_counting() {
	taskpmu status | grep -q "taskpmu (pid $1)"
}

check_eq "the status is passed on" "$(status_of taskpmu stat -- sh -c 'exit 7')" 7
check_eq "a signal is 128 more" "$(status_of taskpmu stat -- sh -c 'kill -9 $$')" 137
count out -- sh -c 'loop 1000; kill -SEGV $$'
check_eq "a crash flags every row" "$(csv_cells out FLAGS | sort -u)" failed
count out -I 1 --by total -- sh -c 'loop 9000000; exit 1'
check_eq "and the last interval" "$(csv_cells out FLAGS | tail -n 1)" failed
count out -r 3 -- sh -c 'mkdir once || exit 3; loop 1000; true'
check_eq "so does one among repeats" "$? $(csv_cells out FLAGS | sort -u)" "3 failed"
check_match "which are counted" "$(cat out.log)" '2 of 3 runs failed, first run 2 with status 3'
echo earlier >kept
check_eq "no such command" "$(status_of taskpmu stat -o kept -- no-such-command)" 127
check_eq "not executable" "$(status_of taskpmu stat -o kept -- ./kept)" 126
check_eq "and an earlier file stays" "$(cat kept)" earlier

taskpmu stat -- echo hello >out 2>err
check_eq "the table leaves stdout to the command" "$(cat out)" hello
check_match "and goes to stderr" "$(cat err)" '^Counts for echo hello'
taskpmu stat -f csv -- echo hello >out 2>err
check_eq "CSV takes stdout" "$(head -c 5 out) $(cat err)" "KIND, hello"
check_eq "the command inherits no descriptor" "$(taskpmu stat -o /dev/null -- ls /proc/self/fd)" \
	"$(ls /proc/self/fd)"
check_eq "and the same signals" "$(taskpmu stat -o /dev/null -- grep '^Sig[BI]' /proc/self/status)" \
	"$(env grep '^Sig[BI]' /proc/self/status)"

for signal in INT TERM; do
	rm -f started out
	taskpmu stat -f csv -o out -- sh -c 'loop 5000000; touch started; exec sleep 1000' &
	await test -e started
	kill -$signal $!
	wait $!
	check_ge "SIG$signal ends the command" $? 129
	check_eq "and still reports" "$(loops out)" 5
done
count out -- sh -c 'loop 6000000; kill -INT $PPID; sleep 1000'
check_eq "so does Ctrl-C in the foreground" "$? $(loops out)" "130 6"

mkfifo gate
count out -- sh -c '(loop 7000000; echo >gate; exec sleep 1000) & read -r line <gate'
check_eq "an orphan's finished work is there" "$(loops out)" 7
check_eq "it is live" "$(csv_count out "$(is STATE live)")" 1
check_match "and pointed out" "$(cat out.log)" '1 task was still running'
kill "$(csv_cells out PID "$(is STATE live)")"

sh -c 'loop 1000; touch waiting; read -r line <gate; loop 8000000; true' &
target=$!
await test -e waiting
count out -p $target -- sh -c "echo >gate; while [ -e /proc/$target/exe ]; do usleep 1000; done"
check_eq "-p counts from now on, with new children" "$(loops out)" 8
check_eq "and nothing else" "$(csv_count out "$task")" 2
for flag in -p -t; do
	sh -c 'read -r line <gate' &
	target=$!
	taskpmu stat -f csv -o out $flag $target &
	await is_counting $!
	usleep 100000
	echo >gate
	wait $!
	check_eq "$flag ends with its task" "$? $(csv_cells out STATE "$(is TID $target)")" "0 exited"
done

count out -r 3 -- loop 9000
check_eq "-r gives the median and bounds" \
	"$(for column in INSTR INSTR_MIN INSTR_MAX RUNS; do csv_cells out $column "$task"; done | xargs)" \
	"9000 9000 9000 3"
check_match "and names identical events" "$(cat out.log)" 'identical in all 3 runs: .*INSTR'
echo line >input
check_eq "each run reads a file on stdin anew" "$(taskpmu stat -r 2 -o /dev/null -- cat <input | xargs)" \
	"line line"
count out -- taskpmu stat -o /dev/null -- loop 4000000
check_eq "two runs share a set" "$(loops out)" 4

refused "an unknown event" "instructions" -e instrutcions
refused "an unwritable file" "create its folder" -o /no/such/file
refused "no such process" "no task 4000000" -p 4000000
refused "no such CPU" "no CPU 77" -C 77
refused "--by cpu without -a" "needs -a" --by cpu
refused "-a with -p" "together" -a -p 1
refused "-r with -I" "cannot be used" -r 2 -I 10
check_fails "nothing to count" "nothing to count" taskpmu stat
check_fails "no permission" "start --share" as_user taskpmu stat -- touch /tmp/ran
check_fails "counters that perf holds" "perf \(pid [0-9]+\)" \
	perf stat -a -o /dev/null -e r8:D,r8:D,r8:D,r8:D,r8:D,r8:D -- \
	taskpmu stat -e instructions -- touch /tmp/ran
check "no refused command was started" test ! -e /tmp/ran

mkdir small
mount -t tmpfs -o size=8k small small
echo earlier >small/out
taskpmu stat -f csv -o small/out -- threads 100 2>err
check_eq "a full disk fails, and the earlier file survives" "$? $(ls -A small) $(cat small/out)" \
	"1 out earlier"
check_eq "the result is rescued" "$(csv_count "$(sed -n 's/.* saved in //p' err)" "$task")" 101
umount small
finish
