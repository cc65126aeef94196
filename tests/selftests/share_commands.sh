#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# Every command as an ordinary user, and as the root of that user's own namespaces.
# ci: --arch arm64
. /tests/lib/tap.sh
. /tests/lib/csv.sh

loop=$(is NAME loop)

as_nested_root() {
	as_user /usr/bin/unshare --user --map-root-user --net "$@"
}

echo '1234,,instructions:u,1,100.00,,' >perf.csv
for as in as_user as_nested_root; do
	check_match "$as: status needs no sharing" "$($as taskpmu status)" 'Counter set: none'
	for command in 'stat -- touch ran' 'record -d data --name x -- touch ran' calibrate \
		'compare --sample 100000 -- touch ran'; do
		# shellcheck disable=SC2086 # a command with its arguments
		check_fails "$as: $command is refused" 'start --share' $as taskpmu $command
	done
	check_fails "$as: start is refused" 'root|sudo' $as taskpmu start --share
	check_fails "$as: doctor gives the fix" 'start --share' $as taskpmu doctor
done
check "no refused command has run" test ! -e ran

taskpmu start --share >log 2>&1 || { note "$(cat log)"; fail "start --share"; finish; }
cp /usr/bin/loop others-program
as_other ./others-program 1000
mkfifo running
as_other sh -c 'echo $$ >&3; exec sleep 100000' 3>running &
read -r others <running

for as in as_user as_nested_root; do
	mkdir -m 777 $as
	cd $as || exit

	$as taskpmu stat -f csv -- loop 5000 >out
	check_eq "$as: stat is exact, in user mode alone" \
		"$(csv_count out) $(csv_cells out INSTR) $(csv_cells out INSTR_K)" "1 5000 NA"
	$as sh -c 'mkfifo go; (read -r _ <go; loop 600000; true) &
		taskpmu stat -f csv -p $! -- sh -c "echo >go; while [ -e /proc/$!/exe ]; do usleep 1000; done"' >out
	# The shell adds some thousands between its fork and the exec.
	forked=$(csv_cells out INSTR "$loop")
	check_match "$as: stat -p" "$forked" '^6[01][0-9]{4}$'
	for flag in -p -t; do
		check_fails "$as: stat $flag on another user's task" "another user" \
			$as taskpmu stat $flag "$others" -- true
	done
	check_fails "$as: stat -a" 'root|sudo' $as taskpmu stat -a -- true
	check_fails "$as: stat -C" 'root|sudo' $as taskpmu stat -C 0 -- true
	check_fails "$as: kernel mode" 'root|sudo' $as taskpmu stat -e instructions:k -- true
	check_fails "$as: an event that the set lacks" 'instructions:u' $as taskpmu stat -e r0 -- true

	$as taskpmu dump -f csv >out 2>err
	check_eq "$as: dump has the reader" "$(csv_count out "$(is STATE live) && $(is NAME taskpmu)")" 1
	check_empty "$as: and no rows of the machine" "$(csv_cells out KIND | grep -Ev 'task|overflow')"
	check_empty "$as: nor another user's" \
		"$(csv_cells out NAME | grep -E '^(others-program|sleep|kthreadd|init)$')"

	as_user taskpmu dump -f csv >out
	check_match "$as: from outside, their exited tasks" "$(csv_cells out INSTR "$loop")" "^$forked\$"

	check_match "$as: status" "$($as taskpmu status)" 'Shared: +yes'
	check_fails "$as: start" 'root|sudo' $as taskpmu start
	check_fails "$as: stop" 'root|sudo' $as taskpmu stop
	check_match "$as: calibrate" "$($as taskpmu calibrate)" '^INSTR '
	check_match "$as: doctor" "$($as taskpmu doctor 2>&1)" 'shared'
	check_match "$as: list" "$($as taskpmu list)" 'instructions'
	check_match "$as: plan" "$($as taskpmu plan -e cycles,instructions)" 'fit the counters'

	check "$as: record" $as taskpmu record -d data --name seven -- loop 7000
	$as taskpmu export data >out
	check_eq "$as: export" "$(csv_cells out INSTR "$loop")" 7000
	check_match "$as: report" "$($as taskpmu report data)" 'seven|loop'
	$as taskpmu import -f csv ../perf.csv >out
	check_eq "$as: import" "$(csv_cells out INSTR)" 1234
	check "$as: compare" $as taskpmu compare out ../perf.csv

	shown=$($as on_terminal on_terminal taskpmu top -I 100)
	check_match "$as: top has their tasks" "$shown" on_terminal
	check_empty "$as: and no others" "$(echo "$shown" | grep -E 'sleep|kworker|arch_timer|TIMER')"
	cd ..
done

as_nested_root /usr/bin/unshare --pid --fork sh -c 'loop 8000; taskpmu dump -f csv' >out
check_eq "in a pid namespace, a user sees only the tasks in it" \
	"$(csv_cells out PID | xargs)" "1 2"

as_nested_root sh -c 'loop 9000000; taskpmu dump -f csv' >out 2>err
check_eq "a user namespace without one is told that exited tasks are missing" \
	"$(loops out)/$(csv_cells out FLAGS "$(is NAME dropped)" | grep -c partial)" /1

check_match "the set is still shared" "$(taskpmu status)" 'Shared: +yes'
taskpmu stop >log 2>&1
check_fails "until root stops it" 'start --share' as_user taskpmu stat -- true
finish
