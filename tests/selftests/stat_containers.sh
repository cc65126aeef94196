#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# Containers under crun, one of them beside a neighbour's network traffic, and a systemd service.
# stress: --arch arm64 --extra crun --extra iproute2 --extra systemd --driver sch_netem
# timeout: 600
. /tests/lib/cgroup.sh
. /tests/lib/tap.sh
. /tests/lib/csv.sh

modprobe sw_incr
mkdir -p root/usr root/proc root/dev root/sys root/etc
ln -s usr/bin usr/sbin usr/lib root/

# contain NAME SCRIPT: runs it in /pods/NAME, with namespaces of its own.
contain() {
	local caps='["CAP_PERFMON", "CAP_NET_ADMIN"]'

	mkdir -p "$1"
	cat >"$1/config.json" <<END
{ "ociVersion": "1.0.0", "root": { "path": "$PWD/root" },
  "process": { "args": ["/bin/sh", "-c", "$2"], "cwd": "/", "env": ["PATH=/usr/bin:/usr/sbin"],
    "user": { "uid": 0, "gid": 0 },
    "capabilities": { "bounding": $caps, "effective": $caps, "permitted": $caps } },
  "mounts": [ { "destination": "/proc", "type": "proc", "source": "proc" },
    { "destination": "/dev", "type": "tmpfs", "source": "tmpfs" },
    { "destination": "/sys", "type": "sysfs", "source": "sysfs" },
    { "destination": "/sys/fs/cgroup", "type": "cgroup", "source": "cgroup" },
    { "destination": "/usr", "type": "bind", "source": "/usr", "options": ["rbind", "ro"] } ],
  "linux": { "cgroupsPath": "/pods/$1", "namespaces": [ { "type": "pid" }, { "type": "mount" },
    { "type": "network" }, { "type": "cgroup" }, { "type": "uts" } ] } }
END
	crun --root /tmp/crun --cgroup-manager cgroupfs run --no-pivot --bundle "$1" "$1" </dev/null
}

taskpmu start -e r0:k,instructions,instructions:k 2>/dev/null
check "a container runs" contain job 'echo 40 >/proc/sw_incr; (echo 2 >/proc/sw_incr)'
check "and its cgroup is removed" test ! -e $CG/pods/job
taskpmu dump -f csv --by cgroup >out 2>err
check_eq "it keeps its counts" "$(csv_cells out r0:k "$(is NAME /pods/job)")" 42
contain reader 'echo 7 >/proc/sw_incr; taskpmu dump -f csv --by cgroup' >out
check_eq "a reader in a container sees only itself" \
	"$(csv_cells out NAME "$(is KIND cgroup)") $(csv_sum out r0:k)" "/ 7"

# Delayed packets arrive from a timer, as from a network card: in whichever task runs then.
contain web 'tc qdisc add dev lo root netem delay 100us && exec storm udp 100000000' &
contain batch 'exec loop 100000000000' &
await pidof storm
await pidof loop
perf stat -x , -o theirs -a -e instructions:k -G pods/batch -- \
	taskpmu stat -f csv -o out -G /pods/batch --by cgroup -- sleep 0.2
own=$(csv_cells out INSTR_K "$(is KIND cgroup)")
apart=$(csv_sum out INSTR_K 'c["KIND"] ~ /irq/')
charged=$(awk -F , '/instructions/ { print $1 }' theirs)
note "batch in the kernel: $own of its own, $apart in interrupts; perf charges it $charged"
check_ge "the neighbour's packets arrive during the batch job" "$(csv_cells out INTERRUPTS "$(is KIND softirq)")" 200
check_ge "perf charges it for them" "$charged" $((own + apart * 9 / 10))
check_le "and taskpmu does not" "$own" $((charged / 2))
note "$(taskpmu stat -e instructions,instructions:k -G /pods --by cgroup -- sleep 0.2 2>&1)"
for name in web batch; do
	crun --root /tmp/crun kill $name KILL
done
wait

mkdir -p /etc/systemd/system
cat >/etc/systemd/system/db.service <<'END'
[Unit]
DefaultDependencies=no
SuccessAction=exit-force
FailureAction=exit-force
[Service]
Type=oneshot
ExecStart=/bin/sh -c 'echo 500 >/proc/sw_incr; read word </db.go; (echo 60 >/proc/sw_incr)'
ExecStart=/bin/sh -c 'echo 3 >/proc/sw_incr'
END
mkfifo /db.go
inside /host /usr/bin/unshare --pid --mount --cgroup --fork --mount-proc sh -c \
	'umount $CG && container=test exec /lib/systemd/systemd --unit=db.service --log-target=null' \
	>systemd.log 2>&1 </dev/null &
exec 3>/db.go
count out -G db --by cgroup -- sh -c "echo >&3; while [ -d /proc/$! ] && ! grep -q zombie /proc/$!/status; do usleep 10000; done"
exec 3>&-
wait
check_eq "a service is found by its name" "$(csv_cells out NAME "$(is KIND cgroup)")" /host/system.slice/db.service
check_eq "and counted from then on" "$(csv_cells out r0:k "$(is KIND cgroup)")" 63
await remove_cgroups
taskpmu dump -f csv -G db.service --by total >out 2>err
check_eq "once stopped, it still has its totals" "$(csv_cells out r0:k)" 563
taskpmu stop
rm /db.go /etc/systemd/system/db.service
finish
