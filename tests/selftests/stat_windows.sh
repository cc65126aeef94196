#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# -D, --timeout, --control and the like count what is inside their windows, and nothing else.
# ci: --arch arm64
# stress: --arch arm64 --smp 4
. /tests/lib/tap.sh
. /tests/lib/csv.sh

modprobe sw_incr
mkfifo ctl ack
task=$(is KIND task)
windows="-e r0:k -D -1 --control fifo:ctl,ack"

# Each amount has a decimal place of its own, so a sum tells which were counted.
cat >lib <<'END'
say() { echo "$1" >ctl; read -r _ <ack; }
add() { echo "$1" >/proc/sw_incr; }
END
cat >work <<'END'
. ./lib
add 1
(add 1)
mkfifo go
(add 1; echo >go; read -r _ <go; add 20; echo >go; read -r _ <go; add 1) &
read -r _ <go
say enable
add 300
echo >go; read -r _ <go
(add 4000)
say enable
say disable
add 1
echo >go; wait; rm go
usleep 30000
say disable
say enable
add 50000
say ping
say disable
add 1
END

amounts() {
	csv_cells "$1" "${2:-r0:k}" "$task" | grep -vx 0 | xargs
}

# shellcheck disable=SC2086
{
	count out $windows -- sh work
	check_eq "each task has what it did in the windows" "$? $(amounts out)" "0 50300 20 4000"
	check_eq "those that ended outside have exited, and none is flagged" \
		"$(csv_count out "$task"' && (c["STATE"] != "exited" || c["FLAGS"] != "")')" 0
	check_match "the windows are noted" "$(cat out.log)" "in 2 windows"
	count out -e r0:k --control fifo:ctl,ack -- sh work
	check_eq "without -D the first is open" "$(csv_sum out r0:k "$task")" 54323
	count out $windows -I 10 -- sh work
	check_eq "intervals add up to the same" "$(csv_sum out r0:k "$task")" 54320
	count out $windows -r 2 --warmup 1 -- sh work
	check_eq "every repeat has the same windows" "$(amounts out r0:k_MIN), $(amounts out r0:k_MAX)" \
		"50300 20 4000, 50300 20 4000"
	if [ "$GUEST_ICOUNT" = 1 ]; then
		count out $windows -e r8:u,r8:k,r8:uk,r11:u,r11:k,r11:uk,r0:u,r0:uk --passes -- sh work
		check_eq "and every pass" "$(amounts out), $(amounts out r0:uk)" "50300 20 4000, 50300 20 4000"
	else
		skip "and every pass" "only --icount gives enough events for two passes"
	fi
	count out $windows -a -- sh work
	check_eq "the whole machine" "$(csv_sum out r0:k)" 54320
	check_match "still balances" "$(taskpmu stat $windows -a -- sh work 2>&1)" "^residual 0"
	count out $windows -a --by cpu -- sh work
	check_eq "by CPU" "$(csv_sum out r0:k)" 54320
	count out $windows --by user -- sh work
	check_eq "by user" "$(csv_sum out r0:k)" 54320
	sh -c '. ./lib; say ping; . ./work' 3<>ctl 4<>ack &
	count out $windows -p $!
	check_eq "a running process" "$(amounts out)" "50300 20 4000"
	taskpmu record -d set --name w $windows --warmup 1 -- sh work 2>/dev/null
	taskpmu export set >out
	check_eq "record stores one run, and not its warm-up" "$(csv_sum out r0:k "$task")" 54320

	count out $windows -- sh -c '. ./lib; add 1'
	check_eq "a window that never opens is flagged" \
		"$(csv_cells out FLAGS "$task") $(grep -c 'nothing was counted' out.log)" "partial 1"
	count out $windows -- sh -c '. ./lib; say "enable cycles"; add 1; say enable; add 20'
	check_eq "an unknown command is answered, and noted" \
		"$(amounts out) $(grep -c "ignored 'enable cycles'" out.log)" "20 1"
}

count out -e r0:k -D -1 --control fd:7,8 -- sh -c '. ./lib
	add 1; printf enable >&7; head -c 5 <&8 >bytes; add 20
	printf "disable\n\0" >&7; read -r _ <&8; add 1' 7<>ctl 8<>ack
check_eq "descriptors, and commands that end in nothing or a NUL" "$(amounts out)" 20
check_eq "the acknowledgement is perf's" "$(od -An -tx1 bytes | xargs)" "61 63 6b 0a 00"
count out -e r0:k --control fd:7 -- sh -c '. ./lib; usleep 20000; add 20' 7</dev/null
check_eq "the end of the channel changes nothing" "$(amounts out)" 20

count out -e r0:k -D 100000 -- sh -c '. ./lib; add 1'
check_match "a command that ends before -D" "$(cat out.log)" "nothing was counted"
# The first interval's rows tell the command that the delay is over.
rm -f out
taskpmu stat -e r0:k -D 2000 -I 10 -f csv -- sh -c '. ./lib
	add 1; until [ -s out ]; do usleep 100000; done; add 20' >out 2>out.log
check_eq "-D leaves out the start" "$(amounts out)" 20
count out -e r0:k --timeout 2000 -- sh -c '. ./lib
	trap "add 1; touch ended; exit 3" TERM; add 20; sleep 1000 & wait'
check_eq "--timeout ends the command, and counts nothing afterwards" \
	"$? $(amounts out) $(csv_count out 'c["FLAGS"] != ""') $(ls ended)" "0 20 0 ended"
count out --timeout 100000 -- sh -c 'exit 3'
check_eq "an earlier failure stays one" "$? $(csv_cells out FLAGS "$task")" "3 failed"
count out --timeout 1 -- no-such-command
check_eq "so does a command that is not found" $? 127
sleep 1000 &
count out -p $! --timeout 10
check_eq "a running process is left alone" "$? $(kill $! && echo alive)" "0 alive"
count out -I 500 --interval-count 3 -- sleep 1000
check_eq "--interval-count with a command" "$? $(csv_cells out T_NS | uniq | wc -l)" "0 3"
count out -a -I 10 --interval-count 2
check_eq "and without" "$? $(csv_cells out T_NS | uniq | wc -l)" "0 2"

count out -a --by total -e r0:k -r 2 --warmup 1 --pre '. ./lib; add 1; echo pre; cat' \
	--post '. ./lib; add 1; echo post' -- sh -c '. ./lib; add 20; cat' >log <<'END'
run
END
check_eq "--pre and --post surround each run, and leave it the input" "$(xargs <log)" \
	"pre run post pre run post pre run post"
check_eq "they are not counted" "$(csv_sum out r0:k_MAX)" 20
count out --pre 'exit 3' -- touch ran
check_eq "a failure of --pre runs nothing" "$? $(ls ran out 2>/dev/null)$(head -n 1 out.log)" \
	"1 taskpmu: --pre 'exit 3' ended with status 3"
count out -e r0:k -r 3 --post false -- sh -c '. ./lib; add 1000'
check_eq "one of --post keeps the run" "$? $(csv_cells out r0:k "$task")" "1 1000"
count out --warmup 2 -- sh -c 'echo >>runs; exit 3'
check_eq "a warm-up that fails ends it all" "$? $(wc -l <runs)" "3 1"
taskpmu stat -a -D 5000 -f csv -o out -- false 2>out.log
check_eq "the whole machine's window that never opens is flagged" "$(csv_cells out FLAGS)" partial+failed
taskpmu stat -r 3 --post 'test ! -e once && touch once' -- true 2>out.log >&2
check_match "a run that --post fails after is whole" "$(cat out.log)" 'stopped after 2 of 3 runs'
finish
