#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# A Python program written for release d2e265d.
# ci: --arch arm64 --extra python
. /tests/lib/tap.sh
. /tests/lib/csv.sh

check "its blocks are counted" python3 -S /tests/python/release.py

count regions --by region -e instructions -- python3 -S -c '
import taskpmu
@taskpmu.region("decorated")
def work():
    with taskpmu.region(name="block"):
        pass
work()
work()'
check_eq "a region is a decorator or a block" \
	"$(csv_cells regions NAME "$(is KIND region) && $(is CALLS 2)" | sort | xargs)" "block decorated"
finish
