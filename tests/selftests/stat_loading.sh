#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# The module loads on first use, and each reason why it cannot is explained.
# ci: --arch arm64
. /tests/lib/tap.sh

modules=/lib/modules/$(uname -r)
enforce=/sys/module/module/parameters/sig_enforce

rmmod taskpmu
check "it loads on first use" taskpmu stat -- true
check "and stays" test -d /sys/module/taskpmu

rmmod taskpmu
mount -t tmpfs modules "$modules"
check_fails "not installed" "not installed for kernel" taskpmu stat -- touch ran
check "and the command did not start" test ! -e ran

echo "taskpmu.ko:" >"$modules/modules.dep"
check_fails "installed, but it does not load" "modprobe taskpmu" taskpmu status
# Signatures cannot be made optional again once they are enforced, so only the file says so.
if [ -e $enforce ]; then
	echo Y >yes
	mount --bind yes $enforce
	check_fails "Secure Boot" "mokutil" taskpmu status
	umount $enforce
else
	skip "Secure Boot" "this kernel does not check modules' signatures"
fi
umount "$modules"
load-taskpmu
finish
