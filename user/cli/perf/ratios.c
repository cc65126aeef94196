// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "perf/ratios.h"

#define FRONTEND_STALLS "stalled-cycles-frontend"
#define BACKEND_STALLS	"stalled-cycles-backend"

/* Scripts look for these units, so they are perf's to the letter. */
static const struct share {
	const char *part, *whole, *unit;
} shares[] = {
	{ FRONTEND_STALLS, "cycles", "frontend cycles idle" },
	{ BACKEND_STALLS, "cycles", "backend cycles idle" },
	{ "branch-misses", "branch-instructions", "of all branches" },
	{ "cache-misses", "cache-references", "of all cache refs" },
	{ "L1-dcache-load-misses", "L1-dcache-loads", "of all L1-dcache accesses" },
	{ "L1-icache-load-misses", "L1-icache-loads", "of all L1-icache accesses" },
	{ "LLC-load-misses", "LLC-loads", "of all LL-cache accesses" },
	{ "dTLB-load-misses", "dTLB-loads", "of all dTLB cache accesses" },
	{ "iTLB-load-misses", "iTLB-loads", "of all iTLB cache accesses" },
};

struct line {
	const struct readings *readings;
	const struct place *place;
	const struct counter *counter;
	GArray *ratios;
};

/* The mean of @event in the line's modes and cgroup, or with NULL that of a clock; or NAN. */
static double partner(const struct line *line, const char *event)
{
	const struct counters *counters = line->readings->counters;

	for (size_t i = 0; i < counters->count; i++) {
		const struct counter *other = &counters->list[i];

		if (!g_strcmp0(other->path, line->counter->path) &&
		    (event ? !g_strcmp0(other->event, event) && other->mode == line->counter->mode :
			     other->kind == COUNTER_CLOCK))
			return (double)readings_mean(line->readings, line->place, i);
	}
	return NAN;
}

static void add(const struct line *line, double value, int decimals, bool percent, const char *unit)
{
	struct ratio ratio = { value, decimals, percent };

	g_strlcpy(ratio.unit, unit, sizeof(ratio.unit));
	if (!isnan(value))
		g_array_append_val(line->ratios, ratio);
}

static void add_rate(const struct line *line, double count)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double rate = ratio_of(count * NS_PER_SECOND, partner(line, NULL));
	size_t unit = 0;

	for (; rate > 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		rate /= 1000;
	add(line, rate, 3, false, units[unit]);
}

static void add_usual(const struct line *line, double count)
{
	const struct spread *wall = &line->readings->wall_ns;
	const char *event = line->counter->event;

	for (const struct share *share = shares; share < shares + ARRAY_SIZE(shares); share++) {
		if (!g_strcmp0(event, share->part)) {
			add(line, ratio_of(100 * count, partner(line, share->whole)), 2, true,
			    share->unit);
			return;
		}
	}
	if (line->counter->kind == COUNTER_CLOCK) {
		add(line, ratio_of(count, (double)(wall->sum / wall->count)), 3, false,
		    "CPUs utilized");
	} else if (!g_strcmp0(event, "cycles")) {
		add(line, ratio_of(count, partner(line, NULL)), 3, false, "GHz");
	} else if (!g_strcmp0(event, "instructions")) {
		double stalls = fmax(partner(line, FRONTEND_STALLS), partner(line, BACKEND_STALLS));

		add(line, ratio_of(count, partner(line, "cycles")), 2, false, "insn per cycle");
		if (stalls > 0)
			add(line, ratio_of(stalls, count), 2, false, "stalled cycles per insn");
	} else {
		add_rate(line, count);
	}
}

struct ratio ratio_of_metric(const struct readings *readings, const struct place *place,
			     size_t metric)
{
	const struct counter *counter = &readings->counters->list[metric];
	struct ratio ratio = { place ? (double)readings_mean(readings, place, metric) : NAN,
			       counter->is_percentage ? 1 : 2 };

	snprintf(ratio.unit, sizeof(ratio.unit), "%s%s", counter->is_percentage ? "%  " : "",
		 counter->name);
	return ratio;
}

GArray *ratios_beside(const struct readings *readings, const struct place *place, size_t counter)
{
	const struct counters *counters = readings->counters;
	struct line line = { readings, place, &counters->list[counter],
			     g_array_new(false, false, sizeof(struct ratio)) };

	for (size_t i = 0; i < counters->count; i++) {
		struct ratio ratio;

		if (counters->list[i].kind != COUNTER_METRIC || counters->list[i].host != counter)
			continue;
		ratio = ratio_of_metric(readings, place, i);
		add(&line, ratio.value, ratio.decimals, false, ratio.unit);
	}
	add_usual(&line, (double)readings_mean(readings, place, counter));
	return line.ratios;
}
