#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# Events that do not fit together are refused, or counted exactly in passes.
# ci: --arch arm64
# ci: --arch x86 --pmu skylake
. /tests/lib/tap.sh
. /tests/lib/csv.sh

task=$(is KIND task)
loop=$(is NAME loop)

if [ "$GUEST_ARCH" = arm64 ]; then
	many=cycles,instructions,cycles:k,cycles:uk,instructions:k,instructions:uk,r0:u,r0:k,r0:uk,r8:u
	late=r8:u rate=1
else
	many=instructions,r1,r2,r3,r4,r5,r3c
	late=r3c:u rate=2
fi

check_fails "without --passes, a refusal" "add --passes" taskpmu stat -e $many -- touch ran
check "before the command starts" test ! -e ran

count out -e $many --passes -- sh -c 'loop 3000 & (loop 1000; loop 2000; true); wait'
check_eq "rows are joined by their place in the tree" \
	"$(csv_count out "$loop"' && c["'$late'"] == '$rate' * c["INSTR"] && c["FLAGS"] == ""')" 3

count out -e $many --passes -- loop 10000000
check_eq "a command that repeats itself has no drift" "$(csv_cells out FLAGS | sort -u | xargs)" window
check_eq "its interrupts are the first pass's" "$(csv_sum out INTERRUPTS "!($task)")" \
	"$(csv_sum out INTERRUPTS "$task")"

echo 1000 1 >plan
count out -e $many --passes -- \
	sh -c 'read -r length more <plan; echo 1500 2 >plan; loop $length; threads $more; true'
check_eq "a task that differs is flagged, with the drift" \
	"$(csv_cells out FLAGS "$loop") $(csv_cells out INSTR_DRIFT "$loop")" "drift 500"
check_match "one that a pass lacks is partial" "$(csv_cells out FLAGS "$(is NAME short)" | tail -n 1)" partial

count out -e $many --passes -- no-such-command
check_eq "a missing command is reported once" "$? $(grep -c 'not found' out.log)" "127 1"

count out -e $many --passes -a -- loop 4000
check_eq "with -a, rows name their window" "$(csv_cells out WINDOW "$loop" | head -n 2 | xargs)" "1 2"
check_eq "and are flagged" "$(csv_cells out FLAGS | sort -u)" window
check_match "each window balances" "$(cat out.log)" 'residual 0:'
count out -e $many --passes --window 5 -p $$ --by total
check_eq "with -p, the total is one row with all events" \
	"$(csv_count out 'c["INSTR"] != "NA" && c["'$late'"] != "NA" && c["FLAGS"] == "window"')" 1
finish
