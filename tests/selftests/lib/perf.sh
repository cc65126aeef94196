# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# "taskpmu perf stat" beside the real perf.

# both ARGUMENT...: leaves what each wrote to standard error in "ours" and "theirs".
both() {
	perf stat "$@" 2>theirs
	taskpmu perf stat "$@" 2>ours
}

# shape FILE: its words, without the numbers, padding and types that vary by run or version.
shape() {
	sed -E 's/[0-9]+(\.[0-9]+)?/N/g; s,[KMG]/sec,/sec,; s/( +\( \+-.*)? *$//; s/ +/ /g; s/^ //
		s/"metric-value" : "?N"?/value/; s/\(null\)|Ghz//; /^Events (en|dis)abled/d' "$1" | xargs -0 echo
}

# alike ARGUMENT...: both write the same lines, but for the numbers.
alike() {
	both "$@"
	check_eq "as perf: $*" "$(shape ours)" "$(shape theirs)"
}

# fields LIST [FILE]: those fields of each line of -x, on one line.
fields() {
	cut -d, -f"$1" "${2:-ours}" | tr '\n' ' ' | sed 's/ $//'
}

# agree NAME LIST WANTED: both have these fields.
agree() {
	check_eq "$1" "$(fields "$2"); $(fields "$2" theirs)" "$3; $3"
}
