#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# In dump -f prometheus, a flag stays, and its stamp tells when there was a new cause.
# ci: --arch x86 --pmu-model
. /tests/lib/tap.sh
. /tests/lib/prometheus.sh

model=/sys/module/pmu_model/parameters
row='name="worker"'

# work STALLED FILE
work() {
	sh -c "printf worker >/proc/self/comm; echo $1 >$model/stall; usleep 1000
		echo 100 >/proc/sw_incr; usleep 1000; echo 0 >$model/stall; usleep 1000; :"
	taskpmu dump -f prometheus --by name -o "$2" 2>>log
}

stamp() {
	value "$1" "name_flag_stamp{$row}"
}

modprobe sw_incr
echo 1 >$model/odds
taskpmu start -e r0:k 2>log
work 0 out.1
work 1 out.2
work 0 out.3
work 1 out.4
taskpmu stop

check_eq "a sound counter gives no flag" "$(grep -c '_flag{' out.1) $(stamp out.1)" "0 0"
check_eq "a stopped one does, and that stays" \
	"$(value out.2 "name_flag{$row,flag=\"gap\"}") $(value out.3 "name_flag{$row,flag=\"gap\"}")" "1 1"
check "the stamp changes with it" test "$(stamp out.2)" -ne 0
check_eq "but not in an exact window" "$(stamp out.3)" "$(stamp out.2)"
total="name_events_total{$row,event=\"r0:k\"}"
check_eq "which has its known amount" $(($(value out.3 "$total") - $(value out.2 "$total"))) 100
check "it changes with the next cause" test "$(stamp out.4)" -ne "$(stamp out.3)"
check_empty "nothing went back" "$(fallen out.?)"
finish
