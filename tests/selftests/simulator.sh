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

seq 1 5000 >input
valgrind -q --tool=callgrind --toggle-collect=lzma_code --callgrind-out-file=xz.callgrind \
	xz -0 -c input >/dev/null
taskpmu stat -e instructions --function lzma_code -f json -o exact.json -- xz -0 -c input >/dev/null
check "the guide's region of interest" taskpmu compare exact.json xz.callgrind --tolerance INSTR=0.1
finish
