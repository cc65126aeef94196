#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=tests/selftests/lib/tap.sh
# ci: --arch arm64
# ci: --arch x86 --pmu skylake
#
# taskpmu record, read back with taskpmu export.
. /tests/lib/tap.sh

cd "$(mktemp -d)" || exit

# cells 'COLUMN...' ARGUMENT...: those columns of an export, with ";" after each row.
cells() {
	local columns="$1"

	shift
	taskpmu export -x '|' "$@" | awk -F '|' -v columns="$columns" '
	NR == 1 { n = split(columns, wanted, " "); for (i = 1; i <= NF; i++) at[$i] = i; next }
	{ for (i = 1; i <= n; i++) printf "%s%s", $at[wanted[i]], i < n ? " " : ";" }'
}

record() {
	taskpmu record "$@" 2>>log
}

record -d a --name loop --tag size=small --trials 10 -- loop 1000
record -d a --name loop --tag size=large -r 2 -- loop 2000
check_eq "each run has its counts and tags" "$(cells 'WORKLOAD TAG_size INSTR TRIALS' a --by total)" \
	"loop small 1000 10;loop large 2000 NA;loop large 2000 NA;"
check_eq "--tag selects" "$(cells Instructions a -f runs --tag size=small)" "1000;"
check_match "the description names the machine and the encodings" \
	"$(cat a/loop/*/run.json | tr -d ' \n')" \
	"\"cpu_model\":\"[^\"].*\"kernel\":\"$(uname -r | sed 's|+|[+]|g')\".*\"command\":\"loop1000\".*\"config\":\"0x"

record -d f --name fails -- sh -c 'exit 3'
status=$?
# shellcheck disable=SC2016
record -d f --name fails -- sh -c 'kill -9 $$'
status="$status $?"
record -d f --name fails -- ./absent
check_eq "a failed command's status is passed on" "$status $?" "3 137 127"
check_eq "and it is recorded as failed" "$(cells 'FLAGS EXIT_STATUS' f --by total)" \
	"failed 3;failed 137;failed 127;"

for i in 1 2 3 4 5 6; do
	record -d many/at/once --name loop -- loop ${i}000 &
done
wait
check_eq "concurrent runs do not collide" \
	"$(cells INSTR many --by total | tr ';' '\n' | sort | xargs)" "1000 2000 3000 4000 5000 6000"

before=$(find a | sort)
# shellcheck disable=SC2016
record -d a --name loop -- sh -c 'kill -9 $PPID'
check_eq "a killed record leaves nothing" "$(find a | sort)" "$before"

cp -r many/at/once/. a
cp -r many a
check_eq "datasets merge by copying" "$(cells KIND a --by total | tr ';' '\n' | wc -l)" 9

mkdir small
mount -t tmpfs -o size=16k small small
record -d small --name loop -- loop 1000
TMPDIR=$PWD check_fails "a full disk is an error that says where the counts are" \
	"saved in $PWD/taskpmu-rescued" taskpmu record -d small --name loop -- threads 150
check_ge "they are all there" "$(cat taskpmu-rescued-* | grep -c '^task,')" 151
check_eq "and the dataset is as it was" "$(cells INSTR small --by total)" "1000;"
umount small

touch file
check_fails "an unwritable dataset is refused" "cannot add a run" \
	taskpmu record -d file --name x -- touch ran
check_fails "so is a tag that is given twice" "given twice" \
	taskpmu record -d a --name x --tag k=1 --tag k=2 -- touch ran
check_fails "and a run without a name" "--name" taskpmu record -d a -- touch ran
check "each before the command starts" test ! -e ran

record -d h --name '../../=x y' --tag 'k==a b' -- loop 1000
check_eq "a hostile name stays inside, and stays text" \
	"$(ls h) $(cells 'WORKLOAD TAG_k' h --by total)" "_._..__x_y ../../=x y '=a b;"

record -d i --name loop -I 1 -- loop 5000000
check_ge "-I keeps each interval" "$(cells T_NS i --by total | tr ';' '\n' | wc -l)" 2
check_eq "and they add up" "$(cells Instructions i -f runs)" "5000000;"

check_match "-f also prints the counts" "$(record -d p --name loop -f shell -- loop 1000)" " INSTR=1000 "

# A metric of two tasks together is that of their summed counts.
if [ -n "$GUEST_PMU" ]; then
	record -d m --name two -m branch,standard --passes -- sh -c 'loop 1000; true'
	check_eq "metrics survive merging" \
		"$(cells BRANCH_MISS_PCT m --by total | awk '$1 + 0 { printf "%.4f", $1 }')" \
		"$(cells 'BRANCH_MISSES BRANCH_INSTR' m --by total |
			awk '{ printf "%.4f", 100 * $1 / $2 }')"
	check_match "passes are described" "$(cat m/two/*/run.json)" '"pass": 2'
fi
finish
