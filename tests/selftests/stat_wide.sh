#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# A count above 2^32, on counters that may be 32 bits wide.
# stress: --arch arm64
# stress: --arch x86 --pmu skylake
. /tests/lib/tap.sh
. /tests/lib/csv.sh

count wide -- loop 4400000001
check_eq "a loop of 4,400,000,001" "$(csv_cells wide INSTR "$(is KIND task)")" 4400000001
check_eq "is not flagged" "$(csv_count wide 'c["FLAGS"] != ""')" 0
finish
