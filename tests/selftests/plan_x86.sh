#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Plans, by trial and from the tables, against what Linux's x86 drivers schedule beside the watchdog.
# ci: --arch x86 --pmu skylake
# ci: --arch x86 --pmu alderlake --smp 4
# ci: --arch x86 --pmu zen4 --smp 4
# stress: --arch x86 --pmu all --smp 4 --kernel all
. /tests/lib/tap.sh

# The module pins each event, so the driver decides.
schedules() {
	taskpmu stat -o /dev/null -e "$1" -- loop 200
}

from_tables() {
	taskpmu plan --cpu "$GUEST_PMU" --held cycles "$@"
}

# takes PASSES NAME EVENTS
takes() {
	by_trial=$(taskpmu plan --lists -e "$3")
	by_tables=$(from_tables --lists -e "$3")
	check_eq "$2: passes by trial and from the tables" \
		"$(echo "$by_trial" | wc -l) $(echo "$by_tables" | wc -l)" "$1 $1"
	for group in $(printf '%s\n' "$by_trial" "$by_tables" | sort -u); do
		check "$2: the driver runs $group" schedules "$group"
	done
	[ "$1" = 1 ] || check_fails "$2: and not all at once" "no hardware counter is free" schedules "$3"
}

# variants PREFIX SUFFIX WORD...: a list of events.
variants() {
	prefix=$1 suffix=$2
	shift 2
	for word; do echo "$prefix$word$suffix"; done | xargs | tr ' ' ,
}

on_intel() {
	general=$(variants "$pmu/r" c4/ $(seq "$counters"))
	takes 1 "every counter" "$general,instructions,ref-cycles"
	takes 2 "the watchdog has the fixed cycles" "$general,cycles"
	takes 2 "five restricted events" "$(variants "$pmu/r" d1/ 1 2 4 8),$pmu/LLC-loads/"
	takes 1 "two offcore values" "$(variants "$pmu/$offcore,offcore_rsp=" / 1 2),$pmu/$offcore,config1=2/k"
	takes 2 "three offcore values" "$(variants "$pmu/$offcore,offcore_rsp=" / 1 2 4)"
	takes 2 "generic offcore events" LLC-loads,LLC-load-misses,LLC-stores
	takes 2 "two frontend values" "$(variants "$pmu/r1c6,frontend=" / 0x11 0x12)"
}

on_zen() {
	takes 1 "every counter" r1,r2,r4,r5,instructions
	takes 2 "the watchdog has one" r1,r2,r4,r5,r6,instructions
	takes 1 "two pairs" r1,r103,r203
	takes 2 "three pairs" r103,r203,r403
	takes 3 "pairs and others" r1,r2,r103,r203,r403,r803
}

pmu=cpu counters=8 offcore=r12a
case $GUEST_PMU in
skylake) counters=4 offcore=r1b7 ;;
icelake) offcore=r1b7 ;;
alderlake) pmu=cpu_core ;;
esac
case $GUEST_PMU in
zen*) on_zen ;;
*) on_intel ;;
esac

check_match "a user's plan allows for the watchdog" "$(as_user taskpmu plan -e cycles)" \
	"^Held by the NMI watchdog"
finish
