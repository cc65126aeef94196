// SPDX-License-Identifier: GPL-2.0-only
/* What to tell those who type a flag of perf stat that we lack. */
#include "perf/perf.h"

#define LEAVE_OUT "leave it out"

static const struct flag {
	const char *name;
	int letter;
	bool is_taken;		       /* by "taskpmu perf stat" */
	const char *in_stat, *in_perf; /* what to do instead; NULL if only perf can help */
} flags[] = {
	{ "all-cpus", 0, true, "use -a" },
	{ "append", 0, true, "use >>, or 'taskpmu record'" },
	{ "detailed", 'd', true, "use -m cache" },
	{ "field-separator", 0, true, "use -x" },
	{ "interval-print", 0, true, "use -I" },
	{ "json-output", 'j', true, "use -f json" },
	{ "log-fd", 0, true, "use -o /dev/fd/N" },
	{ "metrics", 'M', true, "use -m" },
	{ "no-aggr", 'A', true, "use --by cpu" },
	{ "no-merge", 0, true, "use --by cpu" },
	{ "per-cache", 0, true, "use --by cpu" },
	{ "per-cluster", 0, true, "use --by cpu" },
	{ "per-core", 0, true, "use --by core" },
	{ "per-die", 0, true, "use --by socket" },
	{ "per-node", 0, true, "use --by socket" },
	{ "per-socket", 0, true, "use --by socket" },
	{ "per-thread", 0, true, "use --by thread, the default" },
	{ "topdown", 0, true, "use -m topdown" },

	{ "all-kernel", 0, false, "end each event in :k", "end each event in :k" },
	{ "all-user", 0, false, LEAVE_OUT ": user mode is the default", "end each event in :u" },
	{ "big-num", 'B', false, LEAVE_OUT, LEAVE_OUT ": the locale decides" },
	{ "bpf-counters", 0, false, LEAVE_OUT, LEAVE_OUT },
	{ "cputype", 0, false, "write cpu_core/EVENT/, or use -C", "write cpu_core/EVENT/" },
	{ "for-each-cgroup", 0, false, "use -G LIST --by cgroup",
	  "repeat each event, and name a cgroup for each with -G" },
	{ "group", 'g', false, "put the events in {braces}", "put the events in {braces}" },
	{ "hybrid-merge", 0, false, LEAVE_OUT ": core types are summed",
	  LEAVE_OUT ": core types are summed" },
	{ "interval-clear", 0, false, "use 'taskpmu top'", LEAVE_OUT },
	{ "metric-no-group", 0, false, LEAVE_OUT, LEAVE_OUT },
	{ "metric-no-merge", 0, false, LEAVE_OUT, LEAVE_OUT },
	{ "metric-no-threshold", 0, false, LEAVE_OUT, LEAVE_OUT },
	{ "metric-only", 0, false, "use -m with -f csv, which has a column for each metric",
	  LEAVE_OUT ", and read the metrics beside the counts" },
	{ "no-big-num", 0, false, "use -f csv", "set LC_NUMERIC=C, or use -x" },
	{ "no-csv-summary", 0, false, LEAVE_OUT, LEAVE_OUT },
	{ "no-inherit", 'i', false, "read the first row: each task has its own",
	  "use 'taskpmu stat', which has a row for each task" },
	{ "no-scale", 0, false, LEAVE_OUT ": nothing is scaled", LEAVE_OUT ": nothing is scaled" },
	{ "null", 'n', false, "use -e task-clock", "use -e task-clock" },
	{ "pfm-events", 0, false, "use -e", "use -e" },
	{ "quiet", 0, false, "use -o /dev/null", "use -o /dev/null" },
	{ "scale", 0, false, "use --passes: nothing is scaled", "use --passes: nothing is scaled" },
	{ "summary", 0, false, LEAVE_OUT ": the table of -I ends with a sum",
	  "add up the intervals, which are exact" },
	{ "sync", 'S', false, "use --pre sync", "use --pre sync" },
	{ "table", 0, false, "use -f runs", "use 'taskpmu stat -f runs'" },
	{ "td-level", 0, false, "use -m topdown, which is level 1",
	  "use --topdown, which is level 1" },
	{ "verbose", 'v', false, "-f json has each event's encoding", LEAVE_OUT },

	{ "bpf-attr-map" },
	{ "bpf-prog", 'b' },
	{ "filter" },
	{ "iostat" },
	{ "percore-show-thread" },
	{ "record-tpebs" },
	{ "smi-cost" },
	{ "transaction", 'T' },
};

static const struct flag *find(const char *name, int letter)
{
	for (const struct flag *flag = flags; flag < flags + ARRAY_SIZE(flags); flag++) {
		if (name ? g_str_equal(name, flag->name) : letter == flag->letter)
			return flag;
	}
	return NULL;
}

char *perf_advise_stat(const char *name, int letter)
{
	const struct flag *flag = find(name, letter);

	if (!flag)
		return NULL;
	return g_strdup_printf("for that flag of perf's, %s%s", flag->in_stat ?: "use perf itself",
			       flag->is_taken ? "; or run 'taskpmu perf stat', which takes it" :
						"");
}

char *perf_advise_perf(const char *name, int letter)
{
	const struct flag *flag = find(name, letter);

	if (!flag || flag->is_taken)
		return NULL;
	return g_strdup_printf("this flag of perf's is not supported; %s",
			       flag->in_perf ?: "use perf itself");
}
