#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Regions and functions as rows of "taskpmu stat".
#
# ci: --arch arm64
# ci: --arch x86 --pmu skylake

. /tests/lib/tap.sh

# cell NAME COLUMN: from out.csv, for a name that needs no quotes
cell() {
	awk -F, -v name="$1" -v column="$2" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		$6 == name { print $at[column] }' out.csv
}

# count BY COMMAND...
count() {
	local by="$1"

	shift
	rm -f out.csv
	$as taskpmu stat -e instructions,cycles --by "$by" -f csv -o out.csv -- "$@" >out.txt 2>&1
}

# na_or_between VALUE LOW HIGH: an NA needs its note
# shellcheck disable=SC2317 # called through check
na_or_between() {
	if [ "$1" = NA ]; then
		grep -q "too small" out.txt
	else
		[ "$1" -ge "$2" ] && [ "$1" -le "$3" ]
	fi
}

as=
count region marked 3
check_eq "a region's row" "$(cell solve KIND),$(cell solve CALLS),$(cell solve FLAGS)" region,3,
check_eq "exclusive count" "$(cell solve INSTR)" 15000
check_eq "inclusive count" "$(cell solve INSTR_INCL)" 16800
check "a name stays text" grep -qF "\"'=step, \"\"one\"\"\"" out.csv
check_eq "only regions have rows" "$(grep -c . out.csv)" 4

count region sh -c 'marked; marked 2 & marked; wait'
check_eq "processes add up" "$(cell solve CALLS),$(cell solve INSTR)" 4,20000

count region-thread sh -c 'marked; marked 2'
check_eq "or have rows of their own" "$(cell solve INSTR | xargs),$(cell solve THREAD | xargs)" \
	"5000 10000,marked marked"

# shellcheck disable=SC2016 # for the inner shell
count region sh -c 'fd=${TASKPMU_REGIONS#*:}; eval "exec ${fd%%:*}>other"; marked'
check_eq "the descriptor may be reused" "$(cell solve INSTR)" 5000
check_empty "and its new file is left alone" "$(cat other)"

count region marked kill
check_eq "a killed command's status" $? 137
check_eq "its ended regions survive" "$(cell solve INSTR),$(cell solve FLAGS)" 5000,failed
check_eq "its open region is flagged" "$(cell last FLAGS)" gap+failed

count region marked exit
check_eq "exit() ends a region" "$(cell last CALLS),$(cell last FLAGS)" 1,failed
check_match "with a note" "$(cat out.txt)" "regions without an end"

count region true
check_match "no regions are explained" "$(cat out.txt)" "no region was counted"
check_fails "regions need a command" "needs a command" taskpmu stat --by region -p 1
check_fails "regions have no intervals" "cannot be .* -I" taskpmu stat --by region -I 10 -- marked
check_match "the table shows calls" "$(taskpmu stat --by region -- marked 2>&1)" "CALLS"

count function marked 5
check_eq "a function's row" "$(cell million KIND),$(cell million CALLS)" function,5
check_eq "functions differ by their loops" \
	$(($(cell million INSTR) - $(cell thousand INSTR))) $((5 * 999000))
check_ge "a function has all of its instructions" "$(cell thousand INSTR)" 5000
check_le "and little of the calls to its hooks" "$(cell thousand INSTR)" $((5 * 1010))
check_eq "main includes the others" "$(cell main INSTR_INCL)" \
	$(($(cell main INSTR) + $(cell million INSTR) + $(cell thousand INSTR)))

taskpmu stat -e instructions,instructions:k --by function -f csv -o out.csv -- sorting 2>out.txt
kernel=$(cell compare INSTR_K) time=$(cell compare TIME_NS) user=$(cell compare INSTR)
leak=2000
! has_checkers || leak=20000
check "a comparator has none of the markers' kernel work: $kernel, $(cell compare INTERRUPTS) interrupts" \
	na_or_between "$kernel" 0 $((500 + leak * $(cell compare INTERRUPTS)))
check "nor of their time: $time for $user instructions" \
	na_or_between "$time" $((user * 9 / 10)) $((user * 11 / 10 + ${kernel#NA} + 0))
check_eq "its user-mode count stands" "$(cell compare FLAGS)$(($(cell compare INSTR) % $(cell compare CALLS)))" 0
check_le "a longer function has its time" "$(cell step TIME_NS)" $(($(cell step INSTR) * 11 / 10))
check_ge "all of it" "$(cell step TIME_NS)" $(($(cell step INSTR) * 9 / 10))
check_ge "and a system call its kernel work" "$(cell ask INSTR_K)" $((600 * 50))

for by in region function; do
	count $by delegate
	check_eq "a $by that leaves out a thread, a program or a pool is flagged" \
		"$(cell thread FLAGS),$(cell program FLAGS),$(cell pool FLAGS)" partial,partial,partial
	check_eq "but not one before them, beside an idle pool, or that goes on in its child" \
		"$(cell before FLAGS),$(cell beside_idle FLAGS),$(cell forks FLAGS)" ,,
	check_match "a note says why" "$(cat out.txt)" "only its own thread"
	check_match "and another what is missing" "$(cat out.txt)" "without markers.*: [34]$"
done

count function marked exit
check_eq "exit() ends main" "$(cell main CALLS),$(cell main FLAGS)" 1,failed

count function marked jump
check_eq "longjmp() flags the functions that it confuses" \
	"$(cell jump FLAGS),$(cell land FLAGS),$(cell million FLAGS)" gap,gap,

cp /usr/bin/marked replaced
count function sh -c './replaced; rm replaced; cp /usr/bin/branches replaced'
check "a replaced program gives addresses, not wrong names" grep -q ',replaced+0x' out.csv

count function branches
check_ge "the example's large function" "$(cell filter_records INSTR)" \
	$((99 * $(cell check_sample INSTR)))
check_eq "report ranks it first" \
	"$(taskpmu report out.csv | grep -Eo 'filter_records|check_sample' | head -n 1)" filter_records

chmod 777 .
taskpmu start --share -e instructions,cycles >/dev/null 2>&1
as=as_user
count region marked
check_eq "an ordinary user's regions" "$(cell solve INSTR_INCL)" 5600
count function marked
check_eq "and functions" "$(cell million CALLS)" 1
taskpmu stop >/dev/null 2>&1

as=
count thread marked 1
once=$(cell marked INSTR)
count thread marked 3
check_le "eight markers that nobody collects cost little" \
	$((($(cell marked INSTR) - once) / 2 - 1006600)) $((8 * 25))

rmmod taskpmu
check "the program runs without the module" marked
modprobe taskpmu
finish
