#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# diff runs two commands and gates on known counts; --stable makes a program repeat exactly.
# ci: --arch arm64
. /tests/lib/tap.sh
. /tests/lib/csv.sh

instr=$(is METRIC INSTR)
total="$instr && $(is KIND total)"

# versus ARGUMENT...: prints the status.
versus() {
	rm -f out
	taskpmu diff -f csv -o out -r 2 "$@" >out.log 2>&1
	echo $?
}

gate() {
	versus --max-increase instructions=1 "$@"
}

check_eq "a rise of 1% passes" "$(gate 'loop 10000' 'loop 10100') $(csv_cells out DIFF "$total")" "0 100"
check_eq "one instruction more fails" "$(gate 'loop 10000' 'loop 10101')" 1
check_eq "a fall passes" "$(gate 'loop 10000' 'loop 200') $(csv_cells out DIFF "$total")" "0 -9800"
check_match "five runs each, which agree" "$(taskpmu diff 'loop 1000' 'loop 2000' | xargs)" \
	"OLD: loop 1000 \(5 runs\).*Identical in every run: [A-Z_, ]*INSTR"
check_eq "a failed command" "$(gate 'loop 1000' 'loop 1') $(grep -c "'loop 1' ended with status 2" out.log)" "2 1"
check_eq "a failed warm-up" "$(gate --warmup 1 'loop 1000' 'loop 1')" 2
check_eq "a window that never opened" "$(gate -D 100000 'loop 1000' 'loop 1000')" 2

seq 2 | taskpmu diff -r 2 --warmup 1 --pre 'printf "<" >>log' -o /dev/null \
	'echo a $(cat) >>log; echo noise' 'echo b $(cat) >>log' >screen 2>&1
check_eq "they take turns, on the same input" "$(xargs <log)" \
	"<a 1 2 <b 1 2 <a 1 2 <b 1 2 <a 1 2 <b 1 2"
check_empty "and their output is discarded" "$(cat screen)"

cp "$(which loop)" 'new loop'
versus 'loop 2000; :' "'./new loop' 900000; :" >/dev/null
check_eq "by process, also if one is renamed" "$(csv_cells out SCOPE "$instr" | xargs)" \
	"total loop -> new loop sh"
check_eq "by region" "$(versus --by region 'marked 1' 'marked 2') $(csv_cells out DIFF \
	"$instr && $(is SCOPE solve)")" "0 $(csv_cells out OLD "$instr && $(is SCOPE solve)")"
taskpmu stat --by region -f csv -o regions.csv -- marked
check_eq "a saved run says how to count the command" \
	"$(gate regions.csv marked) $(csv_cells out DIFF "$total")" "0 0"
check_eq "by function" "$(gate --function work 'unchanged calls 100' 'unchanged calls 110') $(
	csv_cells out DIFF "$instr && $(is SCOPE work)") $(csv_cells out GATE "$instr" | xargs)" "1 20010 fail fail"

check_eq "a command that --timeout ends is no fall" \
	"$(gate -r 1 --timeout 50 'loop 9000000' 'sleep 60')" 2
check_eq "nor is one whose variable --stable has removed" \
	"$(export NEW=true && gate -r 1 --stable 'loop 1000' '$NEW')" 2
printf '#!/bin/sh\n' >'a;b (1)' && chmod +x 'a;b (1)'
check_eq "a program's name is not for the shell" "$(gate -r 1 'loop 9000000 | cat' './a;b (1)')" 0

modprobe sw_incr
check_eq "the event of a limit is counted" "$(versus --max-increase r0:k=1 \
	'echo 50 >/proc/sw_incr' 'echo 70 >/proc/sw_incr') $(csv_cells out DIFF "$(is METRIC r0:k)" | xargs)" "1 20 20"

stable() {
	taskpmu stat --stable -o /dev/null "$@"
}

check_eq "--stable fixes the addresses" \
	"$(stable -r 3 -- grep -F '[stack]' /proc/self/maps | uniq | wc -l)" 1
check_eq "and the stack's depth" "$(stable -- cut -d ' ' -f 28 /proc/self/stat)" \
	"$(HOME=/a/much/longer/path/than/the/other/one stable -- cut -d ' ' -f 28 /proc/self/stat)"
check_eq "it keeps the variables that are named" \
	"$(A1=1 A2=2 B=3 C=4 stable --stable='A*,C' -- env | grep '^[ABC]' | xargs)" "A1=1 A2=2 C=4"
seq 3000 >input
taskpmu stat -f json -o plain.json -- gzip -c input >/dev/null 2>&1
taskpmu stat --stable -f json -o stable.json -- gzip -c input >/dev/null 2>&1
export ONE=1 MORE=variables
versus plain.json 'gzip -c input' >/dev/null
check_ge "the environment changes a count" "$(csv_cells out DIFF "$total")" 1
check_eq "but not with --stable" \
	"$(versus --stable stable.json 'gzip -c input') $(csv_cells out DIFF "$total")" "0 0"
versus --stable plain.json 'gzip -c input' >/dev/null
check_match "which both sides need" "$(cat out.log)" "only one side was counted with --stable"
finish
