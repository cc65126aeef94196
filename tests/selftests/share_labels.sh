#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# One user's tasks under different AppArmor profiles.
# stress: --arch arm64 --extra apparmor
. /tests/lib/tap.sh
. /tests/lib/csv.sh

[ -d /sys/module/apparmor ] || skip_all "this kernel has no AppArmor"
mount -t securityfs none /sys/kernel/security
echo 'profile box { file, network, signal, unix, }' >profile
check "a profile loads" /sbin/apparmor_parser --config-file /dev/null -K -r profile
printf '#!/bin/sh\necho -n "exec box" >/proc/$$/attr/exec && exec "$@"\n' >boxed
chmod 755 boxed

taskpmu start --share >log 2>&1
mkfifo -m 666 running
as_user sh -c 'echo $$ >running; exec sleep 100000' &
read -r outside <running
as_user loop 2000000
as_user ./boxed loop 3000000

check "a task outside is counted from outside" as_user taskpmu stat -p "$outside" -- true
check_fails "but not from the box" sandbox as_user ./boxed taskpmu stat -p "$outside" -- true
as_user ./boxed taskpmu dump -f csv >out
check_eq "a dump in the box has the exited tasks of the box" "$(loops out)" 3
check_eq "and no live one from outside" "$(csv_count out "$(is PID "$outside")")" 0
as_user taskpmu stat -f csv -- ./boxed loop 50000000 >out
check_match "a command is followed into the box" "$(loops out) $(csv_cells out FLAGS | xargs)" '^5[0-9] $'
taskpmu stop >log 2>&1
finish
