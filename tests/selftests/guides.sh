#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=tests/selftests/lib/tap.sh
# ci: --arch arm64
#
# Runs the ```sh blocks of each docs/guide-*.md, in one "sh -e" and an empty folder.
#
#   <!-- files: PATH... -->   first copies these files of the tree into the folder
#   <!-- expect: REGEX -->    some line of the previous block's output must match
. /tests/lib/cgroup.sh
. /tests/lib/tap.sh

# The guide as a script. Block n writes to $log/n, and is followed by its checks.
script_of() {
	awk '
	/^```sh$/ { printf "{\n"; block++; inside = 1; next }
	inside && /^```$/ { printf "} >\"$log/%d\" 2>&1\n", block; inside = 0; next }
	inside { print; next }
	sub(/^<!-- files: /, "") && sub(/ -->$/, "") { printf "fetch %s\n", $0 }
	sub(/^<!-- expect: /, "") && sub(/ -->$/, "") {
		gsub(/\047/, "\047\\\047\047")
		printf "expect %d \047%s\047\n", block, $0
	}' "$1"
}

# shellcheck disable=SC2016 # for the guide's shell
PRELUDE='
fetch() {
	for path; do
		case $path in
		tests/selftests/*) cp -r "/tests/${path#tests/selftests/}" . ;;
		*) cp -r "/src/$path" . ;;
		esac
	done
}
expect() {
	grep -Eq -- "$2" "$log/$1" || { echo "block $1 printed no match for: $2"; exit 1; }
}
'

# Prints the output of the block that failed, if one does.
run_guide() (
	scratch=$(mktemp -d)
	export log="$scratch/log"
	mkdir "$log" "$scratch/work"
	cd "$scratch/work" || exit
	sh -ec "$PRELUDE$(script_of "$1")" </dev/null
	status=$?
	last=$(find "$log" -type f | wc -l)
	[ $status = 0 ] || { echo "block $last:" && cat "$log/$last"; }
	taskpmu stop >/dev/null 2>&1
	cd / && rm -rf "$scratch"
	exit $status
)

# shellcheck disable=SC2016 # Markdown
printf '```sh\necho one\n```\n<!-- expect: two -->\n' >/tmp/wrong-output.md
check_fails "wrong output fails a guide" "no match for: two" run_guide /tmp/wrong-output.md
# shellcheck disable=SC2016
printf '```sh\nls /absent\necho on\n```\n' >/tmp/wrong-command.md
check_fails "a failing command fails a guide" "absent" run_guide /tmp/wrong-command.md

for guide in /src/docs/guide-*.md; do
	if grep -q '^```sh$' "$guide"; then
		check "${guide##*/}" run_guide "$guide"
	else
		fail "${guide##*/}" "the guide has no commands to run"
	fi
done
finish
