# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# Reading taskpmu's CSV. A CONDITION is awk's, over c["COLUMN"]: 'c["KIND"] == "task"'.

# csv_cells FILE COLUMN [CONDITION]: one line for each matching row. Quoted cells read as "?".
csv_cells() {
	awk -F , -v column="$2" '
		{ gsub(/"[^"]*"/, "?") }
		NR == 1 { for (i = 1; i <= NF; i++) names[i] = $i; next }
		{ for (i = 1; i <= NF; i++) c[names[i]] = $i }
		(column in c) && ('"${3:-1}"') { print c[column] }' "$1"
}

# csv_sum FILE COLUMN [CONDITION]: prints nothing if no cell has a number.
csv_sum() {
	csv_cells "$@" | awk '$0 != "NA" { sum += $0; n++ } END { if (n) printf "%.0f\n", sum }'
}

# csv_count FILE [CONDITION]
csv_count() {
	csv_cells "$1" KIND "$2" | wc -l
}

# is COLUMN VALUE: the condition that a cell has this value.
is() {
	printf 'c["%s"] == "%s"' "$1" "$2"
}

# count FILE ARGUMENT...: "taskpmu stat" into FILE, with its messages in FILE.log.
count() {
	local file="$1"

	shift
	rm -f "$file"
	taskpmu stat -f csv -o "$file" "$@" 2>"$file.log"
}

# loops FILE: the length of each "loop" task in whole millions of instructions. One that a
# shell has forked also has the few thousand from before its exec.
loops() {
	csv_cells "$1" INSTR "$(is NAME loop)" | awk '{ print int($0 / 1000000) }' | xargs
}

# distance A B
distance() {
	echo $((${1:?} > ${2:?} ? $1 - $2 : $2 - $1))
}

# await COMMAND...: waits until the command succeeds, for at most 3,000 tries.
await() {
	local tries=0

	until "$@" >/dev/null 2>&1; do
		[ $((tries += 1)) -lt 3000 ] || return 1
		usleep 10000
	done
}
