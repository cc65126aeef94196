#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# "taskpmu stat --function" on programs that were not built for it.
#
# ci: --arch arm64
# ci: --arch x86 --pmu skylake
# stress: --arch arm64 --kernel latest
# timeout: 180

. /tests/lib/tap.sh
. /tests/lib/csv.sh

# probe ARGUMENT...: into the file "out", with messages in "out.log".
probe() {
	count out -e instructions "$@"
}

# cells NAME COLUMN...: those of each row with that name, joined by commas.
cells() {
	local name="$1" column

	shift
	for column; do
		csv_cells out "$column" "$(is NAME "$name")" | tr '\n' ,
	done | sed 's/,$//'
}

# whole COMMAND...: its instructions without any probe.
whole() {
	count plain -e instructions --stable --by total -- "$@"
	csv_cells plain INSTR
}

probe --function work --function calls --function tiny -- unchanged calls 100
check_eq "100 calls of 2,001 instructions" "$(cells work KIND CALLS INSTR INSTR_INCL FLAGS)" \
	function,100,200100,200100,
check_eq "a caller includes them" "$(cells calls INSTR_INCL)" $(($(cells calls INSTR) + 200100))
check_eq "a function that was not called has a row" "$(cells tiny CALLS INSTR)" 0,0
check_match "and a note" "$(cat out.log)" "'tiny' in /usr/bin/unchanged was not called"
check_eq "there are no other rows" "$(csv_count out)" 3

check_match "the total is the functions', and --f is still --format" \
	"$(taskpmu stat -e instructions --f shell --function work -- unchanged calls 100)" ' INSTR=200100 '

probe --function work --by thread -r 2 -- unchanged threads 50
check_eq "each thread has its row, in every run" "$(cells work ID CALLS INSTR_MIN INSTR_MAX)" \
	2,3,50,100,100050,200100,100050,200100
check_eq "and its TID" "$(csv_cells out TID | sort -u | grep -c '^[0-9]')" 2
cp out threads.csv
taskpmu import threads.csv --by function -f csv -o out
check_eq "they add up" "$(cells work CALLS INSTR TID)" 150,300150,NA
check_match "the table names the threads" "$(taskpmu import threads.csv)" '^work +[0-9]+ .* unchanged'

taskpmu record -d set --name fork -e instructions --function 'wor?' -- unchanged fork 50 2>out.log
taskpmu export set -f csv -o out
check_eq "a glob, a fork and a dataset" "$(cells work CALLS INSTR)" 100,200100

probe --function descend --function work -- unchanged descend 200
check_eq "deep recursion" "$(cells descend CALLS FLAGS)" 201,
check_eq "is included once" "$(cells descend INSTR_INCL)" $(($(cells descend INSTR) + 2001))
deep=$(cells descend INSTR_INCL)
probe --function descend -- unchanged descend 100
check_eq "and grows as the whole program does" $((deep - $(cells descend INSTR))) \
	$(($(whole unchanged descend 200) - $(whole unchanged descend 100)))

probe --function spin --function 'to_*' --function choose --function strtol -- unchanged shapes 14
check_eq "a loop from the first instruction is one call" "$(cells spin CALLS INSTR FLAGS)" 14,1414,
check_eq "a tail call is followed" "$(cells to_work CALLS INSTR FLAGS)" 14,$((14 * 2002)),
check_eq "also through a pointer" "$(cells to_pointer CALLS FLAGS)" 14,
check_ge "to its end" "$(cells to_pointer INSTR)" $((14 * 6))
check_ge "and into a library" "$(cells to_library INSTR_INCL)" $((14 * 50))
check_eq "whose functions need no @" "$(cells strtol CALLS FLAGS)" 15,
check_eq "each case of a switch returns" "$(cells choose CALLS FLAGS)" 14,

probe --function plugin_work@unchanged.so --function plugin_work@/usr/bin/libunchanged.so \
	--function load -- unchanged-host
check_eq "probes leave dlopen() its caller" $? 0
check_eq "a library that is loaded later" "$(cells plugin_work CALLS INSTR FLAGS)" 10,10010,
check_eq "a call that cannot be followed is flagged" "$(cells load CALLS FLAGS)" 2,partial

probe --function work -- unchanged-stripped calls 3
check_eq "a debug link" "$(cells work INSTR)" 6003
cp /usr/bin/unchanged-stripped stripped
check_fails "a stripped program is explained" "is stripped" \
	taskpmu stat --function work -- ./stripped calls 3
mkdir -p /usr/lib/debug/.build-id/01
cp /usr/bin/unchanged.debug /usr/lib/debug/.build-id/01/23456789abcdef.debug
probe --function work -- ./stripped calls 3
check_eq "a build ID" "$(cells work INSTR)" 6003
rm -r /usr/lib/debug/.build-id/01

printf '#!/bin/sh\nunchanged calls 1\nunchanged calls 2\n' >script
chmod +x script
probe --function work -- env A=1 ./script
check_eq "a wrapper and a script" "$(cells work CALLS INSTR)" 3,6003

probe --function 'demo::work' --function risky --function through --function catcher \
	--function release -- unchanged-cxx
check_eq "exceptions are still caught" $? 0
check_eq "overloads" "$(cells 'demo::work(int)' INSTR FLAGS),$(cells 'demo::work(double)' INSTR)" \
	20010,,10010
check_eq "a function that throws is flagged" "$(cells 'demo::risky(int)' CALLS FLAGS)" 10,gap
check_eq "a tail call to the C++ library" "$(cells 'demo::release(int*)' CALLS FLAGS)" 10,
probe --function catcher -- unchanged-cxx
check_eq "one that catches is exact" "$(cells 'demo::catcher(int)' CALLS FLAGS)" 10,

probe --function leap --function work --function _setjmp --function longjmp -- unchanged longjmp 5
check_eq "longjmp() still lands" $? 0
check_eq "a function that it leaves is flagged" "$(cells leap CALLS FLAGS)" 5,gap
check_eq "the next is exact" "$(cells work CALLS INSTR FLAGS)" 5,10005,

probe --function tiny -- unchanged hot 10000
check_eq "a hot function is exact" "$(cells tiny INSTR)" 50000
check_match "and its cost is told" "$(cat out.log)" "warning: 'tiny' is very hot.* 10,000 calls.* each"

check_match "diff compares them" \
	"$(taskpmu diff -r 2 -e instructions --function work 'unchanged calls 1' 'unchanged calls 2' 2>&1)" \
	'work .*2,001 +4,002'

check_fails "an unknown name" "near names: 'work'" taskpmu stat --function wrok -- unchanged calls 1
check_fails "an inlined one" "inlined everywhere" taskpmu stat --function vanished -- unchanged calls 1
check_fails "no such command" "command not found" taskpmu stat --function work -- absent
check_fails "the whole machine" "needs a command, -p or -t" taskpmu stat -a --function work -- true
check_fails "intervals" "cannot be used with -I" taskpmu stat -I 10 --function work -- true
check_fails "other rows" "not by name" taskpmu stat --by name --function work -- true

events=r0:u,r0:k,r0:uk,instructions,instructions:k,instructions:uk,cycles,cycles:k,cycles:uk
[ "$GUEST_ARCH" = arm64 ] || events=instructions,branches,branches:k,branches:uk,r1,r2,r3,r4,r5,r6
count out -e $events --passes --function work --by thread -- unchanged threads 5
check_eq "passes" "$(cells work CALLS INSTR INSTR_DRIFT FLAGS)" 5,10,10005,20010,0,0,,

# ask: has the server make its calls, and prints whether it saw a probe.
ask() {
	echo >&3
	head -n 1 <&4
}

# shellcheck disable=SC2317 # called through await
answers() {
	[ "$(ask)" = "$1" ]
}

mkfifo requests replies
cp /usr/bin/unchanged server
./server serve 10 <requests >replies &
server=$!
exec 3>requests 4<replies
head -n 1 <&4 >/dev/null
rm server
probe --function work -p $server -- sh -c 'echo >&3; head -n 1 <&4' >seen
check_eq "a running process, whose file is gone" "$(cat seen),$(cells work CALLS INSTR)" probe,10,20010
check_eq "the probes go at the end" "$(ask)" plain

taskpmu stat -e instructions --function work -p $server &
reader=$!
check "a reader has probes" await answers probe
kill -KILL $reader
wait $reader 2>/dev/null
check "which go when it is killed" await answers plain
exec 3>&-
wait $server
check_eq "and the program goes on" $? 0
finish
