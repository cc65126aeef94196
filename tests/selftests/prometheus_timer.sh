#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# The timer's units, under a systemd that knows no others.
# stress: --arch arm64 --no-icount --extra systemd
. /tests/lib/tap.sh

export SYSTEMD_UNIT_PATH=/etc/units
timer=taskpmu-prometheus.timer
file=/var/lib/prometheus/node-exporter/taskpmu-cgroup.prom

# Each try may start several programs, so these are fewer than await's.
soon() {
	for _ in $(seq 60); do
		! "$@" >/dev/null 2>&1 || return 0
		sleep 0.5
	done
	return 1
}

control() {
	/usr/bin/nsenter --mount="/proc/$init/ns/mnt" --pid="/proc/$init/ns/pid_for_children" systemctl "$@"
}

mkdir -p $SYSTEMD_UNIT_PATH /etc/default /var/tmp ${file%/*}
for unit in /src/user/packaging/*.service.in /src/user/packaging/*.timer.in; do
	sed 's,@BINDIR@,/usr/bin,; s,@LIBEXECDIR@,/src/user/packaging,; s/=15s/=2s/; /^Condition/d' \
		"$unit" >"$SYSTEMD_UNIT_PATH/$(basename "$unit" .in)"
done
for target in sysinit basic shutdown timers; do
	printf '[Unit]\nDefaultDependencies=no\n' >$SYSTEMD_UNIT_PATH/$target.target
done
check_eq "systemd finds no fault" "$(systemd-analyze verify --man=no $SYSTEMD_UNIT_PATH/taskpmu* 2>&1; echo $?)" 0

chown user ${file%/*}
echo 'TASKPMU_OPTIONS="-e r0:k"' >/etc/default/taskpmu
/usr/bin/unshare --pid --mount --kill-child --mount-proc env container=test \
	/lib/systemd/systemd --unit=basic.target --log-target=null >log 2>&1 </dev/null &
init=$!
soon control is-active basic.target || { fail "systemd starts" "$(cat log)" && finish; }

check "the service and the timer start" control start taskpmu.service $timer
check "the file is written" soon test -e $file
check "anyone may read it" as_user grep -q 'cgroup="/init.scope",event="r0:k"' $file
cp $file first
check "and it is renewed" soon sh -c "! cmp first $file"

control stop $timer
check "it goes with the timer" soon test ! -e $file
echo 'TASKPMU_TEXTFILE_BY="cgroup user"' >>/etc/default/taskpmu
control start $timer
check "the settings are read" soon grep 'user="root"' ${file%-*}-user.prom

control stop taskpmu.service
check "it goes with the service" soon test ! -e $file
check "whose absence is a failure" soon control is-failed taskpmu-prometheus.service
control start taskpmu.service
check "and it comes back with it" soon test -e $file
taskpmu stop
check "it goes after 'taskpmu stop'" soon test ! -e $file

kill -KILL $init
wait
rm -r $SYSTEMD_UNIT_PATH /etc/default/taskpmu /var/lib/prometheus
finish
