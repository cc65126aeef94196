#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Metric sets, from Linux's x86 drivers to the output. The emulator's events are real counts or
# fixed multiples of the instructions (docs/emulator.md), so every ratio is known.
# ci: --arch x86 --pmu skylake
# ci: --arch x86 --pmu alderlake --smp 4
# ci: --arch x86 --pmu zen4 --smp 4
# stress: --arch x86 --pmu all --smp 4 --kernel all
. /tests/lib/tap.sh
. /tests/lib/csv.sh

# A multiple of 256, so that the made-up events are whole.
LENGTH=1024000

# The emulator rounds a made-up count whenever another program runs in between, so none may.
measure() {
	rm -f out
	/usr/bin/chrt -f 1 /usr/bin/taskset -c 0 \
		taskpmu stat -f csv -o out "$@" -- loop $LENGTH 2>out.log
}

cell() {
	csv_cells out "$1" "$(is KIND task)"
}

cells() {
	for column; do cell "$column"; done | xargs
}

# made_up CODE...: what the emulator counts of each in the loop.
made_up() {
	for code; do echo $((LENGTH * (1 + code % 31) / 256)); done | xargs
}

ratio() {
	awk "BEGIN { printf \"%.4f\", $1 }" | sed 's/0\{1,3\}$//'
}

# The codes of the keys from CACHE_LOADS on that are made up, and the top-down shares.
cache="0x4f2e 0x412e" l2="0xff24 0x3f24" l3=$cache l1_misses=0x151 walks=0xe08 mispredicts=0xc5
type=
case $GUEST_PMU in
skylake) shares="37.5 26.9531 25.0 10.5469" ;;
icelake) shares="29.2969 44.2969 20.0 6.4062" l2="0xef24 0x2f24" ;;
zen3) shares="NA NA NA NA" l3="0x5e44 0x5c44" ;;
zen4) shares="16.6667 41.6667 25.0 8.3333" l3="0xde44 0xdc44" ;;
*) shares="29.1016 40.0 20.0 10.8984" l1_misses=0xe124 walks=0xe12 ;;
esac
case $GUEST_PMU in
zen*) cache="0xff60 0x964" l2="0xff64 0x964" l1_misses=0xc860 walks=0xf045 mispredicts=0xc3 ;;
alderlake) type=_CPU_CORE ;;
esac

check "-m standard takes passes" measure -m standard --passes
check_eq "instructions, cycles, and no flag" "$(cells INSTR CYCLES FLAGS)" "$LENGTH $((2 * LENGTH))"
# Besides its loop, the program has 20 branches and 9 loads in 84 instructions.
check_eq "branches and loads" "$(cells BRANCH_INSTR L1_LOADS)" "$(((LENGTH - 84) / 2 + 20)) 9"
# shellcheck disable=SC2086
check_eq "each other key has its own event" \
	"$(cells CACHE_LOADS CACHE_MISS L1_MISSES L2_LOADS L2_MISSES L3_LOADS L3_MISSES TLB_MISSES \
		BRANCH_MISSES)" "$(made_up $cache $l1_misses $l2 $l3 $walks $mispredicts)"

measure -m cache,tlb,branch,bandwidth --passes
misses=$(made_up "${l3#* }")
check_eq "ratios" "$(cells LLC_MISS_PCT LLC_MPKI TLB_WALK_PKI BRANCH_MPKI)" \
	"$(for formula in "100 * $misses / $(made_up "${l3% *}")" "1000 * $misses / $LENGTH" \
		"1000 * $(made_up $walks) / $LENGTH" "1000 * $(made_up $mispredicts) / $LENGTH"; do
		ratio "$formula"
		echo
	done | xargs)"
check_eq "bandwidth is 64 bytes for each miss in the task's time" \
	"$(ratio "$(cell EST_BYTES_PER_S) * $(cell TIME_NS) / 1e9 / $misses")" 64.0
check_match "and is called an estimate" "$(cat out.log)" "bandwidth: an estimate"

topdown() {
	cells FRONTEND_BOUND$type BACKEND_BOUND$type RETIRING$type BAD_SPECULATION$type FLAGS
}

# On Skylake and Zen 4, top-down needs the counter that the watchdog holds.
measure -m topdown --passes
check_eq "top-down beside the watchdog" "$(topdown)" "$shares"
echo 0 >/proc/sys/kernel/nmi_watchdog
measure -m topdown
check_eq "and in one pass without it" "$(topdown)" "$shares"
echo 1 >/proc/sys/kernel/nmi_watchdog

LENGTH=20000000 measure -m branch:k
check_match "an interrupt's row has its own metrics" \
	"$(csv_cells out BRANCH_PKI_K "$(is KIND irq)")" '^[1-9][0-9]+\.'
finish
