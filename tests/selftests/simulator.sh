#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The worked example: the same programs under the module and under Valgrind.
# stress: --arch arm64 --extra valgrind
. /tests/lib/tap.sh

cd "$(mktemp -d)" || exit

/src/user/examples/simulator/validate run --tolerance INSTR=1 --strict >table 2>&1
check_eq "Valgrind is within 1% on every workload" $? 0
check_match "all three were compared" "$(cat table)" '^Within tolerance: 3 of 3'
note "$(cat table)"
taskpmu compare run/exact run/simulated --tolerance INSTR=0 >table 2>&1
check_eq "but it is not exact" $? 1
finish
