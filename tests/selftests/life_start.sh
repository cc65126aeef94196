#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# "taskpmu start" counts from zero while another client already runs the set.
# ci: --arch arm64
. /tests/lib/tap.sh
. /tests/lib/csv.sh

# millions FILE PID: that task's instructions, in whole millions
millions() {
	echo $(($(csv_cells "$1" INSTR "$(is PID "$2")") / 1000000))
}

mkfifo -m 666 ready go end
count first -a -- sh -c 'echo >ready; read -r _ <end' &
first=$!
read -r _ <ready

loop 9000000
# It works before the start, and again after it.
as_user sh -c 'i=0; while [ $((i += 1)) -lt 2000 ]; do :; done
	echo $$ >ready; read -r _ <go; exec loop 2000000' &
second=$!
read -r pid <ready

check "start joins the set" taskpmu start --share
echo >go
wait $second
loop 3000000

taskpmu dump -f csv -o out 2>err
check_eq "a dump has only what came after it" "$(loops out)" "2 3"
check_eq "and no earlier exits" "$(csv_count out "$(is KIND overflow)")" 0
check_match "it balances" "$(cat err)" 'residual 0'
as_user taskpmu dump -f csv >users
check_eq "a user's dump too" "$(loops users)" 2
check_eq "with nothing said to be missing" "$(csv_count users "$(is KIND overflow)")" 0
check_eq "to the instruction" "$(csv_cells users INSTR "$(is PID "$pid")")" \
	"$(csv_cells out INSTR "$(is PID "$pid")")"
check_match "a second start says that the totals go on" "$(taskpmu start 2>&1)" 'earlier'

taskpmu stop >log 2>&1
taskpmu start >log 2>&1
loop 4000000
taskpmu dump -f csv -o out 2>err
check_eq "stop and start begin again" "$(loops out)" 4
taskpmu stop >log 2>&1

echo >end
wait $first
check_eq "the first client has lost nothing" "$(loops first | awk '{ print $1, $3, $4 }')" "9 3 4"
check_ge "nor the early work of a task that lived on" "$(millions first "$pid")" 4
finish
