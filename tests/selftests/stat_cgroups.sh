#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# --by cgroup, --by user, -G and -u, with known amounts of r0:k.
# ci: --arch arm64
. /tests/lib/cgroup.sh
. /tests/lib/tap.sh
. /tests/lib/csv.sh

modprobe sw_incr
modprobe irq_source
chmod 666 /proc/sw_incr
# perf finds no cgroup until the root's controllers have been set once.
if grep -qw pids $CG/cgroup.controllers; then
	echo +pids >$CG/cgroup.subtree_control
	echo -pids >$CG/cgroup.subtree_control
fi
mkdir -p $CG/a/b $CG/ab $CG/idle $CG/system.slice/db.service $CG/a/b/db.service

# amounts FILE [CONDITION]: "NAME=AMOUNT" for each row of tasks that has any.
amounts() {
	local rows="c[\"r0:k\"] + 0 > 0 && c[\"KIND\"] !~ /irq/ && (${2:-1})"

	csv_cells "$1" NAME "$rows" >names
	csv_cells "$1" r0:k "$rows" | paste -d = names - | sort | xargs
}

# One task: 1 in /, 20 + 7000 in /a, 300 in /a/b, 50000 in /ab; then as "user", 600000 there.
cat >mover <<'END'
#!/bin/sh
echo 1 >/proc/sw_incr
for step in a:20 a/b:300 a:7000 ab:50000; do
	echo $$ >"$CG/${step%:*}/cgroup.procs"
	echo "${step#*:}" >/proc/sw_incr
done
exec /usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups sh -c 'echo 600000 >/proc/sw_incr'
END
chmod +x mover
by_cgroup="/=1 /a/b=300 /a=7020 /ab=650000"
events=r0:k,instructions

count out -e $events --by cgroup -- ./mover
check_eq "a task is split at each move" "$(amounts out)" "$by_cgroup"
check_empty "exactly" "$(csv_cells out FLAGS | xargs)"
count out -e $events --by user -- ./mover
check_eq "and where it changes its user" "$(amounts out)" "root=57321 user=600000"
check_eq "whose ID is the uid" "$(csv_cells out ID "$(is KIND user)" | xargs)" "0 1000"
count out -e $events -a --by cgroup -- ./mover
check_eq "the whole machine" "$(amounts out)" "$by_cgroup"
check_match "balances" "$(cat out.log)" 'residual 0'
count out -e $events --by cgroup -r 3 -- ./mover
check_eq "-r" "$(amounts out) $(csv_cells out RUNS "$(is KIND cgroup)" | sort -u)" "$by_cgroup 3"
count out -e r0:k,r0:u,r0:uk,r8:u,r8:k,r8:uk,r11:u,r11:k,r11:uk --passes --by cgroup -- ./mover
check_eq "--passes" "$(amounts out)" "$by_cgroup"
check_match "the table has subtotals" "$(taskpmu stat -e r0:k --by cgroup -- ./mover 2>&1 | xargs)" \
	'/ .* 657,321 .*-a .* 7,320 .*itself.* 7,020 .*-b .* 300 .*-ab .* 650,000 '

count out -e $events -G /a -- ./mover
check_eq "-G has the parts of a task in one row" "$(amounts out) $(csv_count out "$(is KIND task)")" "sh=7320 1"
count out -e $events -G $CG/a/b/,ab --by cgroup -- ./mover
check_eq "a list, and a folder" "$(amounts out)" "/a/b=300 /ab=650000"
count out -e $events -G /ab -u root --by name -- ./mover
check_eq "-G with -u" "$(amounts out)" sh=50000
count out -e $events -u 1000 --by process -I 1 -- ./mover
check_eq "-u, in intervals" "$(csv_sum out r0:k "$(is KIND process)")" 600000
count out -e $events -G db --by cgroup -- sh -c \
	'echo $$ >$CG/system.slice/db.service/cgroup.procs; echo 9 >/proc/sw_incr'
check_eq "the unit that is nearest to the root" "$(amounts out)" /system.slice/db.service=9
count out -e $events -G /idle --by total -- false
check_eq "an idle cgroup counts 0" "$? $(csv_cells out INSTR)" "1 0"
check_fails "an unknown path" "no cgroup '/a/c'" taskpmu stat -G /a/c -- touch ran
check_fails "an unknown unit" "no cgroup or running systemd unit 'web'" taskpmu stat -G web -- touch ran
check "and the command is not run" test ! -e ran
mkdir $CG/a/db.service
check_fails "an ambiguous unit" "may be the cgroup" taskpmu stat -G db -- true
check_fails "cgroup v1" "uses cgroup v1" /usr/bin/unshare --mount sh -c \
	'umount $CG && mount -t cgroup -o none,name=old none $CG && taskpmu stat --by cgroup -- true'

# The handler adds 3, in whichever task it interrupts.
echo storm 2000 >/proc/irq_source
inside /ab storm udp 300 &
inside /a sh -c 'echo 5 >/proc/sw_incr; taskpmu stat -e r0:k -G /a --by cgroup -f csv -o out -- loop 20000000'
wait
echo storm 0 >/proc/irq_source
check_eq "a neighbour's interrupts are not in a cgroup's row" "$(csv_cells out r0:k "$(is KIND cgroup)")" 0
check_ge "but in their own" "$(csv_cells out r0:k "$(is KIND irq)")" 90
count out -e instructions:k -G /ab --by cgroup -- sh -c 'echo $$ >$CG/ab/cgroup.procs; storm udp 300'
check_ge "as is its own traffic" "$(csv_cells out INTERRUPTS "$(is KIND softirq)")" 300

# Both count from before the command enters the cgroup until it has left.
count ours -e instructions -G /a --by cgroup -- perf stat -x , -o theirs -a -e instructions:u -G a -- \
	sh -c '(echo 0 >$CG/a/b/cgroup.procs; exec loop 3000000); (echo 0 >$CG/a/cgroup.procs; exec loop 2000000)'
if grep -qw pids $CG/cgroup.controllers; then
	check_eq "perf stat -G agrees" "$(csv_sum ours INSTR "$(is KIND cgroup)")" \
		"$(awk -F , '/instructions/ { print $1 }' theirs)"
else
	skip "perf stat -G agrees" "perf needs the pids controller to have been set, and there is none"
fi
check_ge "on the loops" "$(csv_sum ours INSTR "$(is KIND cgroup)")" 5000000

check "a run is recorded by cgroup" taskpmu record -d runs --name mover -e $events --by cgroup -- ./mover
taskpmu export runs --by cgroup >out
check_eq "and exported so" "$(amounts out)" "$by_cgroup"
taskpmu export runs --by total >out
check_eq "or as a total" "$(csv_cells out r0:k)" 657321

# The history is shorter than the test, and the groups are not.
echo 16 >/sys/module/taskpmu/parameters/max_exited
taskpmu start -e $events --share 2>/dev/null
./mover
inside /gone/soon sh -c 'echo 80 >/proc/sw_incr'
rmdir $CG/gone/soon $CG/gone
dump() {
	taskpmu dump -f csv "$@" >out 2>err
}
dump -G /a
check_eq "a dump of one cgroup's tasks" "$(amounts out)" sh=7320
for _ in $(seq 24); do /usr/bin/loop 1000; done
dump
check_match "old tasks are forgotten" "$(cat err)" 'retains only the newest'
dump --by cgroup
check_eq "but not their cgroups, even if removed" "$(amounts out)" "$by_cgroup /gone/soon=80"
check_match "which balance" "$(cat err)" 'residual 0'
check_empty "unflagged" "$(csv_cells out FLAGS | xargs)"
dump --by user
check_eq "nor their users" "$(amounts out)" "root=57401 user=600000"
dump --by name
check_eq "nor their names" "$(amounts out) $(csv_cells out INSTR "$(is NAME loop)" | grep -c .)" "sh=657401 1"
check_eq "whose rows name no task" "$(grep -c '^name,NA,NA,NA,NA,sh,NA,NA,,' out)" 1
dump --by total
check_eq "the total" "$(csv_cells out r0:k)/$(csv_cells out FLAGS)" 657401/
dump --by cpu
check_eq "by CPU" "$(csv_cells out r0:k)" 657401
dump -G /gone --by total
check_eq "-G takes a removed cgroup" "$(csv_cells out r0:k)/$(csv_cells out FLAGS)" 80/
dump -G /a --by user
check_match "what needs forgotten tasks is flagged" "$(csv_cells out FLAGS | xargs)" partial

inside /a /usr/bin/unshare --cgroup taskpmu dump -f csv --by cgroup >out 2>err
check_eq "a container's dump" "$(amounts out)" "/=7020 /b=300"
check_empty "has no residual" "$(grep residual err)"
inside /a /usr/bin/unshare --cgroup taskpmu stat -f csv -a --by cgroup -- sh -c 'echo 4 >/proc/sw_incr' >out 2>err
check_eq "and its -a has only its own" "$(csv_cells out NAME "$(is KIND cgroup)") $(amounts out)" "/ /=4"

inside /a sh -c 'loop 900000 & exec /usr/bin/setpriv --reuid 1001 --regid 1001 --clear-groups \
	taskpmu stat -f csv -G /a --by user -- loop 2000000' >out 2>err
check_eq "an ordinary user's -G" "$(csv_cells out NAME "$(is KIND user)")" other
check_match "says what it has" "$(cat err)" 'only your own tasks'
as_other taskpmu dump -f csv --by cgroup >out 2>err
check_ge "their dump" "$(csv_cells out INSTR "$(is NAME /a)")" 2000000
check_fails "they may not choose another user" "another user" as_other taskpmu dump -u root
taskpmu stop

echo 16 >/sys/module/taskpmu/parameters/max_groups
taskpmu start -e r0:k 2>/dev/null
for i in $(seq 20); do inside "/many/$i" sh -c 'echo 1 >/proc/sw_incr'; done
dump --by cgroup
check_eq "what finds no room is one flagged row" "$(csv_cells out FLAGS "$(is NAME other)")" overflow
check_eq "and is not lost" "$(csv_sum out r0:k)" 20
check_eq "the others stay exact" "$(csv_cells out r0:k "$(is NAME /many/1)")/$(csv_cells out FLAGS "$(is NAME /many/1)")" 1/
taskpmu stop

await remove_cgroups
finish
