#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=tests/selftests/lib/tap.sh
# stress: --arch arm64 --extra gcc --extra libc6-dev
#
# The example of a sweep, with a real compiler.
. /tests/lib/tap.sh

cd "$(mktemp -d)" || exit
cp /src/docs/schema.md small
cat small small small >large

instructions() {
	taskpmu export results -f runs --tag "cflags=$1" --tag "input=$2" | sed 1d | cut -d , -f 6
}

CC=gcc check "the sweep runs" /src/user/examples/sweep/sweep.sh results small large
check_eq "it records four runs" "$(find results -name run.json | wc -l)" 4
for input in small large; do
	note "$input: $(instructions -O0 $input) with -O0, $(instructions -O2 $input) with -O2"
	check "-O2 takes fewer instructions on $input" \
		test "$(instructions -O2 $input)" -lt "$(instructions -O0 $input)"
done
check "more input takes more" test "$(instructions -O2 large)" -gt "$(instructions -O2 small)"
finish
