#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=tests/selftests/lib/tap.sh
# stress: --arch arm64 --qemu='-M virtualization=on'
#
# On a KVM host without VHE, CNTVCT is the guest's for as long as a vCPU is loaded.
. /tests/lib/tap.sh
. /tests/lib/csv.sh

[ -e /dev/kvm ] || skip_all "this kernel has no KVM"
vcpu &
guest=$!
sleep 1
count rows -a -- loop 100000000
kill $guest

time=$(csv_cells rows TIME_NS "$(is NAME loop)")
check_ge "the vCPU ran beside the loop" "$(csv_cells rows SWITCHES "$(is NAME vcpu)")" 5
check_ge "the loop has its time" "$time" 100000000
check_le "and none of the guest's offset" "$time" 105000000
check_empty "no row is flagged" "$(csv_cells rows NAME 'c["FLAGS"] != ""')"
finish
