#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# The subcommands that need the module print what tests/release/golden/guest says.
# ci: --arch arm64
. /tests/lib/tap.sh

[ "$GUEST_KERNEL" = 6.1 ] || skip_all "the golden output is that of Debian's 6.1"

for golden in /src/tests/release/golden/guest/*.txt; do
	name=$(basename "$golden" .txt)
	/src/tests/release/replay-guest "$golden" >today
	check "$name is as before; if a change is meant, run 'make golden T=$name'" \
		diff -U 1 "$golden" today
done
finish
