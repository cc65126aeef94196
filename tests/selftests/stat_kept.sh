#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# start, status, dump and stop, and an ordinary user on a shared set.
# ci: --arch arm64
. /tests/lib/tap.sh
. /tests/lib/csv.sh

loop=$(is NAME loop)

check_match "no set at first" "$(taskpmu status)" 'Counter set: none'
check_fails "nothing to dump" "taskpmu start" taskpmu dump
check_fails "or to stop" "no counter set" taskpmu stop

check "start" taskpmu start -e instructions,instructions:k
check_match "status has the events" "$(taskpmu status)" 'instructions:u,instructions:k'
check_match "also as JSON" "$(taskpmu status -f json)" '"kept": true'
loop 3000000
for time in first second; do
	taskpmu dump -f csv -o out 2>err
	check_eq "the $time dump has an exited task" "$(loops out)" 3
done
check_match "and balances" "$(cat err)" 'residual 0'
check_eq "it has the tasks that were there before" "$(csv_count out "$(is NAME kthreadd)")" 1
count out -- loop 4000
check_eq "stat takes the set's events" "$(csv_cells out INSTR "$loop") $(csv_cells out CYCLES "$loop")" \
	"4000 NA"
check_fails "other events are refused" "taskpmu stop" taskpmu start -e cycles
check_fails "a user may not join" "start --share" as_user taskpmu stat -- true

check "the running set can be shared" taskpmu start --share
as_user taskpmu stat -f csv -- loop 5000 >out
check_eq "a user's command, with the set's events" "$(csv_cells out INSTR "$loop")" 5000
check_eq "without kernel counts" "$(csv_cells out INSTR_K | sort -u)" NA
as_user loop 2000000
as_user taskpmu dump -f csv >out
check_eq "a user's dump has only their loops" "$(loops out)" "0 2"
as_user sh -c 'sleep 1000 & taskpmu stat -f csv -p $! -- true; kill $!' >out
check_eq "a user's -p" "$(csv_count out "$(is KIND task)")" 1
as_user taskpmu stat -f csv --correct -- loop 5000 >out 2>err
check_eq "a user's --correct" "$(csv_cells out FLAGS "$loop")" corrected
check_fails "a user is told which events there are" "which are instructions:u$" \
	as_user taskpmu stat -e instructions:k -- true
check_fails "a user's -a" "whole machine" as_user taskpmu stat -a -- true
cp /usr/bin/loop /tmp/setuid
chmod 4755 /tmp/setuid
as_user taskpmu stat -f csv --by total -- sh -c '/tmp/setuid 1000; true' >out 2>err
check_match "a total without a setuid program is flagged" "$(csv_cells out FLAGS)" partial
check_match "and explained" "$(cat err)" setuid
rm /tmp/setuid

as_user taskpmu stat -f csv -o /tmp/intervals -I 5 -- sleep 1000 2>err &
await sh -c 'grep -q ^task /tmp/.taskpmu-*.tmp'
check_match "what the set lacks is explained" "$(cat err)" 'NA in CYCLES'
check "stop" taskpmu stop
await grep -q "waiting for 'sleep'" err
check_eq "a user's count keeps its intervals" "$(csv_cells /tmp/intervals NAME "$(is KIND task)" | tail -n 1)" sleep
kill "$(csv_cells /tmp/intervals PID "$(is KIND task)" | tail -n 1)"
wait $!
check_match "and ends with its command, with an error" "$? $(tr '\n' ' ' <err)" '^1 .*stopped.*waiting for'
rm /tmp/intervals
check_match "the set is gone" "$(taskpmu status)" 'Counter set: none'
finish
