#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Metric sets from the counters to the output. Each of the model's events is a multiple of the
# instructions (docs/model.md), so every ratio is known.
# ci: --arch x86 --pmu-model
. /tests/lib/tap.sh

# field COLUMN [KIND]: from the first such row of /tmp/metrics.csv.
field() {
	awk -F, -v name="$1" -v kind="${2:-task}" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i }
		column && $1 == kind { print $column; exit }' /tmp/metrics.csv
}

taskpmu stat -m cache,tlb,branch,bandwidth,topdown --passes -f csv -o /tmp/metrics.csv \
	-- loop 1000000 2>/tmp/notes
for pair in L1_MISS_PCT=90.0 L1_MPKI=9000.0 LLC_MISS_PCT=92.8571 LLC_MPKI=13000.0 \
	TLB_MISS_PCT=91.6667 TLB_MPKI=11000.0 TLB_WALK_PKI=11000.0 BRANCH_PKI=6000.0 \
	BRANCH_MISS_PCT=83.3333 BRANCH_MPKI=5000.0 L2_MPKI=NA ITLB_MPKI=NA RETIRING=NA; do
	check_eq "$pair" "$(field "${pair%=*}")" "${pair#*=}"
done
check_eq "a reason is given once" "$(grep -c 'no CPU table covers' /tmp/notes)" 1
check_eq "bandwidth is 64 bytes for each miss in the task's time" \
	"$(awk -v got="$(field EST_BYTES_PER_S)" -v ns="$(field TIME_NS)" \
		'BEGIN { printf "%.6f", got * ns / 1e9 / 13e6 }')" 64.000000
check_match "and is called an estimate" "$(cat /tmp/notes)" "bandwidth: an estimate"

taskpmu stat -m branch:k -f csv -o /tmp/metrics.csv -- loop 20000000
check_match "an interrupt's row has its own metrics" "$(field BRANCH_MISS_PCT_K irq)" '^8[0-9]\.'

# A code that the model does not know counts its own value for each instruction.
cat >/tmp/model.cpus <<EOF
version 1
cpu model
	like skylake
	match .*
	event idq_uops_not_delivered.core event=1
	event uops_retired.retire_slots event=3
	event uops_issued.any event=4
	event int_misc.recovery_cycles event=2
	define slots 20 * {CYCLES}
EOF
TASKPMU_CPUS=/tmp/model.cpus taskpmu stat -m topdown -f csv -o /tmp/metrics.csv -- loop 1000000
for pair in FRONTEND_BOUND=2.5 RETIRING=7.5 BAD_SPECULATION=22.5 BACKEND_BOUND=67.5; do
	check_eq "a user's table: $pair" "$(field "${pair%=*}")" "${pair#*=}"
done
finish
