#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=tests/selftests/lib/tap.sh
# ci: --arch arm64 --extra tmux --extra python --extra german
#
# taskpmu top in a real terminal.
. /tests/lib/tap.sh

export LC_ALL=C.UTF-8
cd "$(mktemp -d)" || exit

screen() {
	tmux capture-pane -p -t top:
}

press() {
	tmux send-keys -t top: "$@"
}

# The names of the rows, in order, on one line.
names() {
	screen | sed '1,4d;$d' | cut -c 10- | awk 'NF { printf "%s ", $1 }'
}

# shows NAME PATTERN [VIEW]: waits until a line of the screen, or of VIEW, matches.
shows() {
	local text

	for _ in $(seq 50); do
		text=$("${3:-screen}")
		printf '%s\n' "$text" | grep -Eq -- "$2" && break
		sleep 0.1
	done
	check_match "$1" "$text" "$2"
}

check_fails "without a terminal it names the alternative" "stat -a -I" taskpmu top

tmux new-session -d -s top -x 120 -y 20 'PS1="> " sh'
press 'stty -g >before; taskpmu top -I 200; echo "status $?"; stty -g >after' Enter
shows "the heading has rates and IPC" 'PID +NAME +TIME%v +CYCLES/s +INSTR/s +IPC '
shows "interrupts have rows" '^ *irq [0-9]+ +arch_timer +[0-9.]+ '
shows "so has idle" '^ +idle +[0-9.]+ '
shows "the books balance" 'residual 0$'

# These come and go within an interval or two. Their times differ by more than an exec varies.
cp /usr/bin/loop job-a
cp /usr/bin/loop job-b
cp /usr/bin/loop job-c
./job-a 40000000
./job-b 60000000
./job-c 20000000
press c / JOB- Enter
shows "counts since the start are exact" '^ +[0-9]+ +job-b .* 60\.0M +60\.0M +1\.00 '
shows "the filter leaves only matches, largest first" '^job-b job-a job-c $' names
press r
shows "r reverses the order" '^job-c job-a job-b $' names
press r Left
shows "Left sorts by name" '^job-a job-b job-c $' names
press Right Right Right
shows "Right moves the sort" ' INSTRv '

mkfifo hold
threads 3 hold <hold >ready &
exec 3>hold
press / C-u $! Enter
shows "a process is one row, found by its pid" '^threads $' names
press t
shows "t lists its threads" '^threads short short short $' names
press / C-u short Enter n
shows "n merges them by name" '^short $' names
exec 3>&-
wait

sh -c 'printf "ü\033[2J\n%%s" >/proc/self/comm'
press t / C-u ü Enter
shows "a hostile name stays text" ' ü\\x1b\[2J\\x0a%s +[0-9]'

press Escape
shows "Esc clears the filter" 'Rows 1-15 of [0-9]+ \|'
press Down
shows "Down scrolls" 'Rows 2-16 of'
press / softirq Enter
shows "the filter knows kinds" '^softirq +TIMER '
press i
shows "i hides interrupts, and leaves the task of that name" '^ksoftirqd/0 $' names
press i Escape

tmux resize-window -t top: -x 50 -y 8
shows "a small window says what it hides" '^Rows 1-3 of .* more columns'
press '>>>>>>>>>'
shows "the sorted column comes into view" 'FAULTSv$'
tmux resize-window -t top: -x 5 -y 2
sleep 0.3
tmux resize-window -t top: -x 120 -y 20
shows "it survives a tiny window, and fills a large one" 'TIME +CYCLES .* FAULTSv$'

press u
shows "u shows users" '^ +0 +root +[0-9.]+ '
press g
shows "g shows cgroups" '^ +/ +[0-9.]+ '
press g
shows "and then processes again" '^ +PID +NAME .*FAULTSv$'

press Space
shows "Space holds the screen" '^HELD'
held=$(screen)
sleep 0.5
check_eq "and it stays as it is" "$(screen)" "$held"
press Space + '?'
shows "? lists the keys" 'reverse the order'
press x c
shows "+ doubles the delay" 'rates over .*every 400 ms'
press q
shows "q ends it" '^status 0'
press 'echo "then $?"' Enter
shows "the shell has its terminal back" '^then 0'
check "in the same modes" cmp before after

# A task that never sleeps has nearly all of the one CPU, at one instruction a nanosecond.
# shellcheck disable=SC2016 # for the terminal's shell
press clear Enter 'loop 9000000000 & taskpmu top -I 50 -p $! --sort instr; echo "end $?"' Enter
shows "rates are per second" '^ +[0-9]+ +loop +([3-9][0-9]|100)\.[0-9] +([3-9][0-9][0-9]M|1\.00G) '
kill "$(pidof loop)"
shows "with -p it ends with the process" 'process [0-9]+ ended'

# shellcheck disable=SC2016
press clear Enter 'TERM=dumb taskpmu top; taskpmu top --sort nope; taskpmu top -e nope' Enter
shows "a dumb terminal is refused" "terminal type 'dumb'"
shows "a bad column's error stays on the screen" "sort takes PID, NAME, TIME, .*not 'nope'"
shows "so does a bad event's" "event.*'nope'|'nope'.*event"

taskpmu start --share -e instructions 2>/dev/null
press clear Enter '/usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups taskpmu top' Enter
shows "an ordinary user of a shared set sees their own tasks alone" '^taskpmu $' names
press C-c
shows "Ctrl-C ends it" '^>'
taskpmu stop 2>/dev/null

taskpmu start -e instructions 2>/dev/null
press clear Enter 'taskpmu top -I 100 --filter sleeper' Enter
shows "it runs beside the kept set" 'residual 0$'
press c
echo 0 >/sys/module/suspend/parameters/pm_test_delay
echo freezer >/sys/power/pm_test
sh -c 'printf sleeper >/proc/self/comm; echo mem >/sys/power/state; while :; do usleep 20000; done' &
shows "the totals have the flag of a suspend" 'gap'
press c
row_and_flags() {
	echo "$(names)$(screen | grep -c 'gap')"
}
shows "the rates of later intervals do not" '^sleeper 0$' row_and_flags
kill $!
echo none >/sys/power/pm_test
press q
taskpmu stop 2>/dev/null

press clear Enter 'trap "" HUP; taskpmu top' Enter
shows "it starts again" 'residual 0$'
tmux kill-server
running() {
	pidof taskpmu || echo none
}
shows "it ends when its terminal is gone" '^none$' running
finish
