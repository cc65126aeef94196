#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# dump -f prometheus: known amounts, counters that never go back, and the timer's script.
# ci: --arch arm64
# stress: --arch arm64 --smp 4
. /tests/lib/tap.sh
. /tests/lib/prometheus.sh

groups=$PWD/groups
textfile=/src/user/packaging/taskpmu-textfile
step=0

# amount BY LABELS [FILE]: the increments of that row in the latest dump.
amount() {
	value "${3:-$1}.$step" "$1_events_total{$2,event=\"r0:k\"}"
}

dump() {
	step=$((step + 1))
	for by in cgroup user name cpu; do
		taskpmu dump -f prometheus --by $by -o $by.$step 2>>log
	done
	taskpmu dump -f prometheus --rows 3 -o few.$step 2>>log
}

# inside CGROUP SCRIPT
inside() {
	mkdir -p "$groups/$1"
	sh -c "echo 0 >$groups/$1/cgroup.procs; $2"
}

mkdir "$groups"
mount -t cgroup2 none "$groups"
modprobe sw_incr
modprobe irq_source
chmod 666 /proc/sw_incr
echo 64 >/sys/module/taskpmu/parameters/max_exited
taskpmu start --share -e r0:k 2>log
dump

# One task does a known amount under each name and in each cgroup, and waits for a dump after it.
mkdir "$groups/old" "$groups/young"
mkfifo go reached
cat >last <<'END'
echo 4000 >/proc/sw_incr
echo >reached
read -r _ <go
END
sh -c 'pause() { echo "$1" >/proc/sw_incr; echo >reached; read -r _ <go; }
	echo 0 >groups/old/cgroup.procs; printf first >/proc/self/comm; pause 1
	printf second >/proc/self/comm; pause 20
	echo 0 >groups/young/cgroup.procs; pause 300
	exec ash last' &
for _ in start rename move exec; do
	read -r _ <reached
	dump
	echo >go
done
wait $!
rmdir "$groups/old" "$groups/young"
churn 100
check_match "old tasks were evicted" "$(taskpmu dump -f csv 2>log)" '^overflow,.*,dropped,'
dump
check_eq "each name keeps its work" \
	"$(amount name 'name="first"') $(amount name 'name="second"') $(amount name 'name="ash"')" "1 320 4000"
check_eq "and each removed cgroup" \
	"$(amount cgroup 'cgroup="/old"') $(amount cgroup 'cgroup="/young"')" "21 4300"

# These come first in the alphabet, and one is the largest. /old is made again.
inside a 'echo 50000 >/proc/sw_incr; echo "nested 10" >/proc/irq_source'
inside b 'echo 600 >/proc/sw_incr'
inside old 'echo 100 >/proc/sw_incr'
as_user sh -c 'echo 7 >/proc/sw_incr'
dump
check_eq "a cgroup that is made again goes on" "$(amount cgroup 'cgroup="/old"')" 121
check_eq "a user" "$(amount user 'uid="1000",user="user"')" 7
hit='cgroup_interrupt_events_total{cgroup="/a",class='
check_eq "interrupts are apart, by class" "$(amount cgroup 'cgroup="/a"') $(
	value cgroup.$step "$hit\"irq\",event=\"r0:k\"}") $(
	value cgroup.$step "$hit\"softirq\",event=\"r0:k\"}")" "50000 30 360"
for by in cgroup user name cpu few; do
	check_eq "$by: the series add up to all that was done" \
		"$(awk '/_events_total.*r0:k/ { sum += $NF } END { print sum }' $by.$step)" 55418
	check_empty "$by: nothing went back" "$(fallen $by.[1-9])"
done
check_match "a fall would be seen" "$(fallen name.$step name.2)" 'fell to'
check_eq "the oldest rows keep their series" \
	"$(sed -n 's/^taskpmu_cgroup_switches_total{\(.*\)}.*/\1/p' few.$step | grep -v idle | xargs)" \
	"cgroup=/ cgroup=/old cgroup=/young kind=overflow"
check_eq "the rest are one flagged row" "$(amount cgroup 'kind="overflow"' few) $(
	value few.$step 'cgroup_flag{kind="overflow",flag="overflow"}')" "50600 1"
check_empty "nothing else is flagged" "$(grep '_flag{' cgroup.$step user.$step name.$step cpu.$step)"
check_eq "the start never moves" "$(cat cgroup.[0-9]* | grep ^taskpmu_start_time | uniq | wc -l)" 1
check_eq "-G" "$(taskpmu dump -f prometheus -G /b 2>log | grep ^taskpmu_cgroup_events)" \
	'taskpmu_cgroup_events_total{cgroup="/b",event="r0:k"} 600'

check_fails "an ordinary user is refused" "never go back" as_user taskpmu dump -f prometheus
check_fails "so is --correct" "could go back" taskpmu dump -f prometheus --correct
check_fails "and a filter that needs tasks" "could go back" taskpmu dump -f prometheus -u user

# Tasks move, exec and exit on other CPUs in the middle of these dumps.
if [ "$GUEST_SMP" -gt 1 ]; then
	for worker in 1 2 3; do
		inside "w$worker" 'until [ -e enough ]; do
			(echo 0 >groups/a/cgroup.procs; printf a >/proc/self/comm; echo 5 >/proc/sw_incr
			echo 0 >groups/b/cgroup.procs; exec loop 100000); done' &
	done
	for step in $(seq 100 129); do dump; done
	touch enough
	wait
	for by in cgroup user name cpu few; do
		check_empty "$by: nothing goes back under load" "$(fallen $by.1??)"
	done
fi

mkdir folder
export TASKPMU_TEXTFILE_DIR="$PWD/folder"
echo mine >victim
ln -s ../victim folder/taskpmu-cpu.prom
(umask 077 && TASKPMU_TEXTFILE_BY=cgroup,cpu $textfile taskpmu 2>log)
check_eq "the timer's script writes files for all to read, and follows no link" \
	"$? $(stat -c '%a %n' folder/* | xargs) $(cat victim)" \
	"0 644 folder/taskpmu-cgroup.prom 644 folder/taskpmu-cpu.prom mine"
TASKPMU_TEXTFILE_OPTIONS="--rows 1" $textfile taskpmu 2>log
check_eq "it removes a grouping that is no longer wanted" "$(ls -A folder)" taskpmu-cgroup.prom
check "and passes options on" grep -q overflow folder/taskpmu-cgroup.prom
taskpmu stop
check_fails "it fails without a set" "taskpmu start" $textfile taskpmu
check_empty "and leaves no stale file" "$(ls -A folder)"
check_fails "a missing folder is explained" TASKPMU_TEXTFILE_DIR \
	env TASKPMU_TEXTFILE_DIR=/absent $textfile taskpmu

echo 4 >/sys/module/taskpmu/parameters/max_groups
taskpmu start -e r0:k 2>log
$textfile taskpmu 2>log
check "a new start is visible" test "$(grep ^taskpmu_start_time folder/taskpmu-cgroup.prom)" \
	'>' "$(grep ^taskpmu_start_time cgroup.1)"
$textfile --remove
check_empty "--remove" "$(ls -A folder)"
for name in 1 2 3 4 5; do
	inside "c$name" 'echo 10 >/proc/sw_incr'
	taskpmu dump -f prometheus --rows 2 -o full.$name 2>log
done
step=5
check_eq "what the module has no room for joins the overflow" \
	"$(amount cgroup 'kind="overflow"' full)" 40
check_empty "and nothing goes back" "$(fallen full.[1-5])"

taskpmu stop
rmdir "$groups"/*/
umount "$groups"
rmmod irq_source
finish
