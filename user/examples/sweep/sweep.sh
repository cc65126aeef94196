#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Builds wordfreq.c with two compiler flags, records each build on each input in
# the dataset DIR, and prints one line of CSV for each run. To sweep your own
# program, change the "cc" line and what follows "--".
set -eu

if [ $# -lt 2 ]; then
	echo "Usage: $0 DIR TEXT-FILE..." >&2
	exit 2
fi
dataset=$1
shift
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT

for cflags in -O0 -O2; do
	${CC:-cc} $cflags -o "$build/wordfreq" "$(dirname "$0")/wordfreq.c"
	for input; do
		taskpmu record -d "$dataset" --name wordfreq \
			--tag cflags=$cflags --tag "input=${input##*/}" \
			-- "$build/wordfreq" <"$input" >/dev/null
	done
done
taskpmu export "$dataset" --name wordfreq --by total
