#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# The residual fails when the rows hold counts that the counter never counted.
# ci: --arch x86 --pmu-model
. /tests/lib/tap.sh
. /tests/lib/csv.sh

fault=/sys/module/pmu_model/parameters/disagree
modprobe sw_incr

count out -a -e r0:k -- sh -c 'echo 500 >/proc/sw_incr'
check_match "a sound counter balances" "$(cat out.log)" 'residual 0:'

# For a while, rdpmc returns too much. That is over before any dump can check it.
for by in thread cpu; do
	count out -a --by $by -e r0:k -- sh -c \
		"echo 500 >/proc/sw_incr; echo 70000 >$fault; usleep 1000; echo 0 >$fault; usleep 1000"
	check_match "by $by: the rows hold too much" "$(cat out.log)" \
		'residual -70,000 for [^ ]*: the counter counted 500, the buckets hold 70,500'
	check_empty "by $by: the books are not said to balance" "$(grep 'residual 0' out.log)"
	check_eq "by $by: any row may have the excess, so all are flagged" \
		"$(csv_count out 'c["FLAGS"] !~ /gap/')" 0
done
finish
