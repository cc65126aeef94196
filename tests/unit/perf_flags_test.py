# SPDX-License-Identifier: GPL-2.0-only
"""perf's command lines: what is refused before anything is counted, and with which advice."""
import cli_case


class PerfFlags(cli_case.FolderCase):
    def test_perf_stat_refuses_by_name(self):
        for argv, message in [
            ("", "only 'taskpmu perf stat'"),
            ("record true", "only 'taskpmu perf stat', not 'record'"),
            ("stat record true", "'perf stat record' is not supported"),
            ("stat --metric-only true", "'--metric-only'; this flag of perf's is not supported"),
            ("stat -aS true", "'-S'; .* use --pre sync"),
            ("stat --iostat=list", "'--iostat=list'; .* use perf itself"),
            ("stat --by cpu -a", "unknown option '--by'"),
            ("stat --per-cor --per-socket", "both per core and per socket"),
            ("stat --per-cache=L9", "--per-cache takes L1, L2, L3 or L4"),
            ("stat -A true", "per cpu need -a or -C"),
            ("stat --per-thread true", "--per-thread needs -p, -t or -a"),
            ("stat -a -G a true", "give -e first"),
            ("stat -a -e cs -G a,b true", "more cgroups than there are events"),
            ("stat -e cs -G a true", "-G needs -a"),
            ("stat -aA -e cs -G a true", "-G cannot be used with lines per cpu"),
            ("stat -C 0 -p 1", "-C cannot be used with -p"),
            ("stat -o a --log-fd 3 true", "-o and --log-fd"),
            ("stat -j -x, true", "-x and -j"),
            ("stat -r 0 true", "-r needs a whole number from 1"),
            ("stat -e cs, true", "cannot read the events 'cs,'"),
            ("stat -e {cs,{faults}} true", "cannot read the events"),
            ("stat -e {cs true", "cannot read the events"),
        ]:
            with self.subTest(argv):
                self.refused(message, "perf", *argv.split())

    def test_our_stat_says_what_to_use(self):
        for flag, advice in [
            ("-d", "use -m cache; or run 'taskpmu perf stat'"),
            ("-j", "use -f json"),
            ("-aA", "'-A'; .* use --by cpu"),
            ("-M", "use -m;"),
            ("--per-core", "use --by core"),
            ("--per-socket", "use --by socket"),
            ("--interval-print=5", "use -I"),
            ("--all-user", "user mode is the default\n"),
        ]:
            with self.subTest(flag):
                self.refused(advice, "stat", flag, "true")

    def test_software_events_take_no_counter_and_leave_groups_whole(self):
        events = "{cs,cycles,faults,cpu/event=0x24,umask=1/}:k,{migrations},task-clock,branches"
        rows = self.rows("plan", "--cpu", "skylake", "-e", events)
        self.assertEqual([row["EVENT"] for row in rows],
                         ["cycles:k", "cpu/event=0x24,umask=1/k", "branch-instructions:u"])

    def test_one_metric_needs_only_its_own_events(self):
        rows = self.rows("plan", "--cpu", "skylake", "-m", "l1_mpki")
        self.assertEqual({row["COLUMN"] for row in rows}, {"L1_MISSES", "INSTR"})

    def test_a_list_of_cpus_stays_text(self):
        self.write("cores.csv", 'KIND,ID,NAME,INSTR,CPU_LIST\ncore,NA,S0-D0-C0,5,"0,2"\n')
        self.check(self.rows("import", "cores.csv", "--by", "core")[0], INSTR=5, CPU_LIST="0,2")

    def test_an_import_keeps_marked_flags(self):
        for mark, flags in [("partial+drift", "partial+drift"), ("of+tomorrow", "gap")]:
            self.write("counts", f"5,,instructions:u,9,100.00,,[flagged={mark}]\n")
            self.check(self.rows("import", "counts")[0], INSTR=5, FLAGS=flags)
