#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=tests/selftests/lib/tap.sh
# stress: --arch arm64 --qemu='-M virtualization=on'
#
# On a KVM host without VHE, CNTVCT is the guest's for as long as a vCPU is loaded.
. /tests/lib/tap.sh

[ -e /dev/kvm ] || skip_all "this kernel has no KVM"
vcpu &
guest=$!
sleep 1
taskpmu stat -a -f csv -o rows -- loop 100000000 2>/dev/null
kill $guest

# field NAME COLUMN
field() {
	awk -F, -v name="$1" -v column="$2" '$6 == name { print $column }' rows
}

check_ge "the vCPU ran beside the loop" "$(field vcpu 11)" 5
check_ge "the loop has its time" "$(field loop 10)" 100000000
check_le "and none of the guest's offset" "$(field loop 10)" 105000000
check_empty "no row is flagged" "$(awk -F, 'NR > 1 && $9 != ""' rows)"
finish
