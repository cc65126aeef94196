#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# Clients with their own events, on a PMU with seven counters: beside each other, in the queue,
# and in passes.
# ci: --arch arm64
. /tests/lib/tap.sh
. /tests/lib/csv.sh

loop=$(is NAME loop)
six=instructions,instructions:k,instructions:uk,r0:u,r0:k,r0:uk
nine=$six,cycles,cycles:k,cycles:uk
# Another event, though the PMU ignores the field.
alias=armv8_pmuv3/config=8,config2=1,name=alias/

# hold EVENTS: a client that counts into "held" until "release", and then runs a loop.
hold() {
	count held -e "$1" -- sh -c 'echo $PPID >up; read -r _ <gate; loop 3000000; true' &
	job=$!
	read -r holder <up
}

release() {
	echo >gate
	wait $job
}

status_has() {
	taskpmu status | grep -Eq "$1"
}

# cells FILE COLUMN...: of the loop
cells() {
	local file="$1" column

	shift
	for column; do csv_cells "$file" "$column" "$loop"; done | xargs
}

mkfifo -m 666 up gate
chmod 777 .

hold instructions,r0:u,r0:k
count out -e cycles,instructions:uk -- loop 5000
check_eq "a client has its own events" "$(cells out CYCLES INSTR)/$(cells out FLAGS)" "5000 NA/"
count out -- loop 5000
check_eq "and without -e the default set" "$(cells out CYCLES INSTR)$(cat out.log)" "5000 5000"
check_match "doctor grades its own" "$(taskpmu doctor)" '^  CYCLES +exact'
check_match "calibrate measures its own" "$(taskpmu calibrate -e cycles)" '^CYCLES '
count out -e cycles --correct -- loop 5000
# Under the checkers, a calibration may find no clean preemption, and says so.
! has_checkers || sed -i '/no figure for preemptions/d' out.log
check_eq "which --correct finds" "$(cells out CYCLES FLAGS)$(cat out.log)" "5000 corrected"
count out -e cycles --by region -- marked
check_eq "regions have the client's events" "$(csv_cells out CYCLES_INCL "$(is NAME solve)")" 5600
count out -e cycles --correct -- sh -c 'echo >gate; while taskpmu status | grep -q r0; do :; done'
check_match "--correct notes that another has left" "$(cat out.log)" 'since the calibration'
wait $job
check_eq "the first client was exact and unflagged" "$(loops held)/$(cells held FLAGS)" 3/

hold r0:u,r0:k,r0:uk,instructions:k,instructions:uk,cycles:k,cycles:uk
count out -- loop 5000
check_match "with no counter free, the default is what runs" \
	"$(cells out INSTR) $(cells out INSTR_UK) $(cat out.log)" '^NA [0-9]{4,} .*already running'
release

hold $six
count out -- loop 5000
check_match "the default set shrinks" "$(cells out CYCLES CYCLES_K) $(cat out.log)" '^5000 NA .*too few'
refusal=$(taskpmu stat -e cycles,cycles:k -- touch ran 2>&1)
check_match "a refusal names the holder" "$refusal" "taskpmu \(pid $holder, user root\) holds .*r0:k"
check_match "and both ways out" "$refusal" 'fix: add --wait .* --passes'
check_fails "--wait gives up" 'gave up after .*holds' \
	taskpmu stat --wait=0.2 -e cycles,cycles:k -- touch ran
check_fails "and refuses what never fits" 'never fit together' taskpmu stat --wait -e $nine -- touch ran
check_fails "its seconds follow an equals sign" 'write --wait=5' taskpmu stat --wait 5 -- touch ran
check_fails "and are a number" "not 'soon'" taskpmu stat --wait=soon -- touch ran
taskpmu stat --wait -e cycles,cycles:k -o out.csv -- touch ran 2>err &
await grep -q waiting err
kill -INT $!
wait $!
check_eq "Ctrl-C ends a wait, and leaves no file" "$? $(find . -name '*.tmp' -o -name out.csv)" "130 "
check "none of these ran its command" test ! -e ran

count first --wait -r 2 -e cycles,cycles:k,r0:u,r0:k,r0:uk,instructions -- \
	sh -c 'echo first >>order; loop 2000000; true' &
first=$!
await status_has '^Waiting: .* waits for cycles:u,cycles:k'
count second --wait -e cycles:uk,instructions:k,instructions:uk -- sh -c 'echo second >>order' &
second=$!
await status_has 'waits for cycles:uk'
check_match "status lists the queue" "$(taskpmu status -f csv)" '^waiters.1.events.0,cycles:uk$'
check_match "and the holders" "$(taskpmu status -f csv)" "^holders.0.pid,$holder$"
check_match "but not their names to others" "$(as_user taskpmu status)" \
	"^Holders: +another user's program holds"
check_fails "nobody overtakes the queue" 'waits for' taskpmu stat -e cycles -- true
release
wait $first $second
check_eq "waiters come in turn, and keep their counters across runs" "$(xargs <order)" \
	"first first second"
check_eq "with exact counts" "$(loops first)" 2
check_eq "and one note" "$(grep -c "waiting for counters: .*pid $holder" first.log)" 1

hold $six,cycles:uk
check_fails "--passes names who has taken all" "pid $holder" taskpmu stat --passes -e $nine -- true
taskpmu stat --wait --passes -e $nine -f csv -o out -- loop 5000 2>passes.log &
await grep -q waiting passes.log
release
wait $!
check_eq "--passes waits if an event fits in no pass" "$? $(cells out CYCLES INSTR)" "0 5000 5000"

taskpmu start -e instructions,instructions:k,instructions:uk,r0:u,r0:k 2>err
plan=$(taskpmu plan -e $nine)
check_match "plan says what is held" "$plan" "^Held: 'taskpmu start' keeps instructions:u,"
check_match "and shares it" "$plan" '^  INSTR +the counter that has it already'
check_eq "by trial and from the tables" \
	"$(taskpmu plan --lists -e $nine | wc -l) $(as_user taskpmu plan --lists -e $nine | wc -l)" "2 2"
check_fails "--wait refuses what never fits beside kept events" 'never fit beside the kept' \
	taskpmu stat --wait -e cycles,cycles:k,cycles:uk -- true
count out -e $nine --passes -- sh -c 'echo >up; read -r _ <gate; loop 3000000; true' &
job=$!
read -r _ <up
check_fails "passes keep the free counters" 'reserved' taskpmu stat -e cycles:uk -- true
check "and leave the kept events to all" count beside -- true
taskpmu stat --wait -e cycles -o /dev/null -- sh -c 'echo waiter >>turns' 2>waiter.log &
await grep -q waiting waiter.log
echo >gate
read -r _ <up
echo passes >>turns
release
wait
check_eq "from the first pass to the last" "$(xargs <turns)" "passes waiter"
check_eq "around the kept events" "$(cells out CYCLES)" "$(cells out INSTR)"
hold cycles
check_match "stop says that others go on" "$(taskpmu stop 2>&1)" 'others go on'
release
check_eq "and they do" "$(($(cells held CYCLES) / 1000000))" 3

check_fails "--allow needs --share" 'needs --share' taskpmu start --allow cycles
check_fails "and user mode" "cannot allow 'cycles:k'" taskpmu start --share --allow cycles:k
check_match "start names what it allows" \
	"$(taskpmu start --share -e instructions,instructions:k,instructions:uk,r0:k,r0:uk \
		--allow cycles,r0,$alias 2>&1)" 'may add cycles:u,r0:u,'
check_match "so does status" "$(as_user taskpmu status)" '^Allowed: +cycles:u'
as_user taskpmu stat -f csv -e cycles -- loop 5000 >out
check_eq "a user adds an allowed event" "$(cells out CYCLES)" 5000
check_match "and has it graded" "$(as_user taskpmu doctor -e cycles)" '^  CYCLES +exact'
as_user taskpmu stat -f csv -e cycles,r0,$alias --passes -- loop 5000 >out
check_eq "and counts in passes" "$(cells out CYCLES r0:u alias:u INSTR_DRIFT)" "5000 0 5000 0"
taskpmu start --share --allow r0 2>err
check_fails "but no other" "may not add 'cycles:u'.* allows instructions:u,r0:u$" \
	as_user taskpmu stat -e cycles -- true
taskpmu stop
finish
