# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# TAP for shell tests. Make checks in the test's own shell, not in a pipeline or
# a subshell, and end with "finish": a test that does not reach it has failed.

tap_count=0
tap_failed=0
echo "TAP version 13"

# note TEXT...
note() {
	printf '%s\n' "$*" | sed 's/^/# /'
}

# pass NAME
pass() {
	tap_count=$((tap_count + 1))
	printf 'ok %d %s\n' "$tap_count" "$1"
}

# fail NAME [DETAIL]...
fail() {
	local name="$1"

	shift
	[ $# = 0 ] || note "$@"
	tap_count=$((tap_count + 1))
	tap_failed=1
	printf 'not ok %d %s\n' "$tap_count" "$name"
}

# skip NAME REASON
skip() {
	pass "$1 # SKIP ${2:?a skip needs a reason}"
}

# skip_all REASON
skip_all() {
	echo "1..0 # SKIP ${1:?a skip needs a reason}"
	exit 4
}

# check NAME COMMAND...: the command succeeds. Its output is shown if it does not.
check() {
	local name="$1" log="/tmp/tap.$$.$tap_count"

	shift
	if "$@" >"$log" 2>&1; then
		pass "$name"
	else
		fail "$name" "status $? from: $*
$(cat "$log")"
	fi
	rm -f "$log"
}

# check_fails NAME PATTERN COMMAND...: the command fails, with output that matches.
check_fails() {
	local name="$1" pattern="$2" output

	shift 2
	if output=$("$@" 2>&1); then
		fail "$name" "this should have failed: $*
$output"
	else
		check_match "$name" "$output" "$pattern"
	fi
}

# check_eq NAME GOT WANTED: equal strings. Two empty ones mean that nothing was
# measured, and fail; use check_empty where that is meant.
check_eq() {
	if [ -n "$2" ] && [ "$2" = "$3" ]; then
		pass "$1"
	else
		fail "$1" "got '$2', wanted '$3'"
	fi
}

# check_empty NAME TEXT
check_empty() {
	if [ -z "$2" ]; then pass "$1"; else fail "$1" "got '$2', wanted nothing"; fi
}

# check_le NAME GOT LIMIT and check_ge NAME GOT LIMIT, on integers
check_le() {
	if [ "$2" -le "$3" ]; then pass "$1"; else fail "$1" "got '$2', wanted at most '$3'"; fi
}

check_ge() {
	if [ "$2" -ge "$3" ]; then pass "$1"; else fail "$1" "got '$2', wanted at least '$3'"; fi
}

# check_match NAME TEXT PATTERN: some line matches the extended regular expression.
check_match() {
	if printf '%s\n' "$2" | grep -Eq -- "$3"; then
		pass "$1"
	else
		fail "$1" "no match for '$3' in:
$2"
	fi
}

# as_user COMMAND... and as_other COMMAND...: run as uid 1000 or 1001.
as_user() {
	HOME=/home/user USER=user /usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups "$@"
}

as_other() {
	HOME=/home/other USER=other /usr/bin/setpriv --reuid 1001 --regid 1001 --clear-groups "$@"
}

# The debug kernel, where interrupts and system calls cost many times more.
has_checkers() {
	[ -e /sys/kernel/debug/kmemleak ]
}

finish() {
	echo "1..$tap_count"
	exit "$tap_failed"
}
