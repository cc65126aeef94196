#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=tests/selftests/lib/tap.sh
# ci: --arch arm64 --extra tmux --extra python --extra german
#
# Every format from real counts, for tasks with hostile names, in a German locale.
. /tests/lib/tap.sh

export LC_ALL=de_DE.UTF-8
cd "$(mktemp -d)" || exit

cat >names <<'END'
for name in 'a,"b";c' 'x\ny\033[2J' '=1+1' '\377\376' 'größe' '$(touch ran)'; do
	(printf "$name" >/proc/self/comm)
done
END
for format in csv json perf runs shell; do
	check "-f $format is written" taskpmu stat -f $format -o $format.out --trials 7 -- sh names
done

cat >read-back.py <<'END'
import csv, json, locale, re

locale.setlocale(locale.LC_ALL, "")
assert locale.localeconv()["decimal_point"] == ","
names = ["sh", 'a,"b";c', r"x\x0ay\x1b[2J", "=1+1", r"\xff\xfe", "größe", "$(touch ran)"]

def read(path):
    return list(csv.DictReader(open(path, newline="", encoding="utf-8"), strict=True))

rows = [row for row in read("csv.out") if row["KIND"] == "task"]
assert [row["NAME"] for row in rows] == [name.replace("=", "'=") for name in names], rows
assert {row["IPC"] for row in rows} == {"1.0"}, rows
result = json.load(open("json.out", encoding="utf-8"))
assert [row["NAME"] for row in result["rows"] if row["KIND"] == "task"] == names, result
assert all(event["encodings"] for event in result["events"]) and result["cpu_model"], result
lines = list(csv.reader(open("perf.out")))
assert [(len(line), line[2], line[4]) for line in lines] == [(7, event, "100.00") for event in (
    "cycles:u", "instructions:u", "cycles:k", "instructions:k")], lines
(run,) = read("runs.out")
assert float(run["Cycles/Trial"]) == round(int(run["Cycles"]) / 7, 4), run
assert re.fullmatch(r"(\w+=(NA|[0-9.]+)\s){17}", open("shell.out").read())
END
check "Python reads each back" python3 -S read-back.py

# shellcheck disable=SC2016
eval "$(taskpmu stat -f shell --trials 1000 -- sh -c 'echo touch ran; exec loop 123456' 2>said)"
check "eval gets none of the command's output" test ! -e ran -a -s said
eval "$(taskpmu stat -f shell --trials 1000 -- loop 123456)"
check_eq "eval sets the keys" "$INSTR $IPC $CYCLES_PER_TRIAL $L2_LOADS" "123456 1.0 123.456 NA"

# shellcheck disable=SC2016
echo 'read n <count; echo $((n * 7 % 11)) >count; exec loop ${n}000' >varies
echo 1 >count
# In thousands, since the shell adds a nearly constant amount.
check_eq "-r gives the median and range of loops of 1000, 7000 and 5000" \
	"$(taskpmu stat -r 3 -e instructions -f csv -- sh varies | awk -F , '
	NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
	$1 == "task" { printf "%.0f %.0f", ($at["INSTR"] - $at["INSTR_MIN"]) / 1000,
		($at["INSTR_MAX"] - $at["INSTR"]) / 1000 }')" "4 2"
check_match "-r says which events are identical" "$(taskpmu stat -r 3 -- loop 5000 2>&1)" \
	'^INSTR +5,000 +5,000 +5,000 +identical$'

mkfifo started
python3 -S -c 'import _thread, time
def work():
    open("/proc/thread-self/comm", "w").write("worker")
    time.sleep(0.01)
    open("started", "w").close()
    while True:
        time.sleep(0.01)
_thread.start_new_thread(work, ())
time.sleep(1000)' &
cat started
check_match "a process whose main thread sleeps keeps its name" \
	"$(taskpmu stat -a --by process -f csv -- sleep 0.05)" "^process,[0-9]+,$!,NA,$$,python3,"
kill $!

check_fails "an unwritable -o is refused" "create its folder" taskpmu stat -o no/file -- touch ran
check "before the command starts" test ! -e ran
echo earlier >kept
check_eq "the earlier file stays while the command runs" "$(taskpmu stat -o kept -- cat kept)" earlier
finish
