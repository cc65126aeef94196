# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# Reading the output of dump -f prometheus.

# value FILE SERIES, without its "taskpmu_".
value() {
	grep -F "taskpmu_$2 " "$1" | sed 's/.* //'
}

# The counters that fell or vanished from one of these files to the next.
fallen() {
	awk '
	FNR == 1 { file++ }
	/^[a-z_]*_total\{/ {
		value = $NF
		sub(/ [^ ]*$/, "")
		if ($0 in last && value < last[$0]) print FILENAME ": " $0 " fell to " value
		last[$0] = value
		seen[$0] = file
	}
	END {
		for (series in seen) if (seen[series] != file) print series " vanished"
		if (file < 2) print "too few files"
	}' "$@"
}
