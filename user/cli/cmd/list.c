// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "events/formula.h"
#include "events/selection.h"
#include "events/trial.h"

enum { OPTION_SETS = OPTION_LONG_ONLY, OPTION_CPUS, OPTION_CPU, OPTION_NAMES };

static const struct argp_option flags[] = {
	{ "sets", OPTION_SETS, NULL, 0, "list the metric sets and their formulas instead" },
	{ "cpus", OPTION_CPUS, NULL, 0, "list the CPUs in the tables instead" },
	{ "cpu", OPTION_CPU, "MODEL", 0, "list for another machine" },
	{ "names", OPTION_NAMES, NULL, 0, "print only names, one a line" },
	{},
};

static const struct {
	const char *source, *heading;
} headings[] = {
	{ "key", "Keys of the schema" },	 { "alias", "Portable aliases" },
	{ "generic", "perf's generic events" },	 { "sysfs", "Events that the PMU lists" },
	{ "table", "Events in the CPU tables" }, { "libpfm4", "The vendor's events, from libpfm4" },
};

struct listing {
	struct taskpmu_machine *machine;
	enum taskpmu_list what;
	const char *model, *pattern;
	bool names_only;
	struct map seen;
	size_t shown;
	size_t heading; /* the last one printed, from 1 */
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct listing *listing = state->input;

	switch (key) {
	case OPTION_SETS:
		listing->what = TASKPMU_LIST_SETS;
		return 0;
	case OPTION_CPUS:
		listing->what = TASKPMU_LIST_CPUS;
		return 0;
	case OPTION_CPU:
		listing->model = value;
		return 0;
	case OPTION_NAMES:
		listing->names_only = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options = flags,
	.parser = parse,
	.args_doc = "[PATTERN]",
	.doc = "List the events that this machine can count, with encodings and descriptions.\n"
	       "PATTERN is part of a name or description, or a wildcard for the whole name.\v"
	       "Examples:\n"
	       "  taskpmu list tlb\n"
	       "  taskpmu list --cpu zen4 'l2_*'\n"
	       "  taskpmu list --sets",
};

static bool matches(const char *pattern, const struct taskpmu_list_item *item)
{
	if (!pattern)
		return true;
	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, item->name, FNM_CASEFOLD);
	return strcasestr(item->name, pattern) || strcasestr(item->description, pattern);
}

static bool is_new(struct listing *listing, const char *name)
{
	struct taskpmu_event spelled = {};
	uint64_t key = hash_text(0, name);

	/* The tables and libpfm4 differ in letter case. */
	if (strchr(name, '.') && !taskpmu_event_set_name(&spelled, name))
		key = hash_text(0, spelled.name);
	if (map_get(&listing->seen, key) != MAP_NONE)
		return false;
	map_put(&listing->seen, key, 0);
	return true;
}

static void print_heading(struct listing *listing, const char *source)
{
	for (size_t i = 0; i < ARRAY_SIZE(headings); i++) {
		if (strcmp(source, headings[i].source) != 0 || listing->heading == i + 1)
			continue;
		printf("%s%s\n", listing->heading ? "\n" : "", headings[i].heading);
		listing->heading = i + 1;
	}
}

static int print_encoding(const struct taskpmu_core *core,
			  const struct taskpmu_event_encoding *encoding)
{
	int width;

	if (encoding->type != core->type)
		return printf("%s:0x%" PRIx32,
			      encoding->type == PERF_TYPE_HARDWARE ? "hardware" : "cache",
			      (uint32_t)encoding->config);
	width = printf("r%" PRIx64, encoding->config);
	if (encoding->config1)
		width += printf(",config1=0x%" PRIx64, encoding->config1);
	if (encoding->config2)
		width += printf(",config2=0x%" PRIx64, encoding->config2);
	return width;
}

static void print_description(const char *description, int padding)
{
	char *text = text_escape(description);

	if (*text)
		printf("%*s %s", padding > 0 ? padding : 0, "", text);
	putchar('\n');
	free(text);
}

static void print_event(struct listing *listing, const struct taskpmu_list_item *item,
			const struct taskpmu_event *event)
{
	bool hybrid = taskpmu_machine_core(listing->machine, 1);
	const struct taskpmu_core *core;
	int width;

	print_heading(listing, item->detail);
	width = printf("  %-32s", item->name);
	for (size_t i = 0; (core = taskpmu_machine_core(listing->machine, i)); i++) {
		if (!trial_has(core, event))
			continue;
		width += hybrid ? printf(" %s/", core->pmu) : printf(" ");
		width += print_encoding(core, taskpmu_core_encoding(core, event));
		width += hybrid ? printf("/") : 0;
	}
	print_description(item->description, (hybrid ? 68 : 48) - width);
}

static void print_set(const struct listing *listing, const char *set)
{
	struct selection *selection = selection_new(NULL, set, listing->model);
	bool has_pmu = taskpmu_machine_has_pmu(listing->machine, NULL, 0);

	for (size_t i = 0; i < selection->nr_metrics; i++) {
		const struct metric *metric = &selection->metrics[i];
		char *text = metric->formula ? formula_text(metric->formula) : NULL;

		print_description(text ? text : "", 22 - printf("  %s", metric->column));
		free(text);
	}
	for (size_t i = 0; has_pmu && i < selection->nr_notes; i++)
		print_description(selection->notes[i], 1);
	selection_free(selection);
}

/* Only a machine's own kernel knows which generic events it maps to a code. */
static bool is_unconfirmed(const struct listing *listing, const struct taskpmu_list_item *item,
			   const struct taskpmu_event *event)
{
	uint32_t type = event->encodings[0].type;

	return listing->model && !strcmp(item->detail, "generic") &&
	       (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE);
}

static int visit(const struct taskpmu_list_item *item, void *data)
{
	struct listing *listing = data;
	struct taskpmu_event event;
	size_t count = 0;

	if (!matches(listing->pattern, item) || !is_new(listing, item->name))
		return 0;
	if (listing->what == TASKPMU_LIST_EVENTS &&
	    (taskpmu_events_parse(listing->machine, item->name, &event, 1, &count, NULL, 0) ||
	     !machine_has(listing->machine, &event) || is_unconfirmed(listing, item, &event)))
		return 0;

	listing->shown++;
	if (listing->names_only) {
		puts(item->name);
	} else if (listing->what == TASKPMU_LIST_EVENTS) {
		print_event(listing, item, &event);
	} else {
		if (listing->what == TASKPMU_LIST_SETS && listing->shown > 1)
			putchar('\n');
		print_description(item->description, 22 - printf("%s", item->name));
		if (listing->what == TASKPMU_LIST_SETS)
			print_set(listing, item->name);
	}
	return 0;
}

static int run(struct listing *listing)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];

	if (listing->what == TASKPMU_LIST_EVENTS &&
	    !taskpmu_machine_has_pmu(listing->machine, why, sizeof(why))) {
		diag_warn("no events: %s", why);
		diag_fix(
			"time, switches, interrupts and faults need no PMU; --cpu MODEL lists another machine's events");
		return EXIT_SUCCESS;
	}
	taskpmu_machine_list(listing->machine, listing->what, visit, listing);
	if (listing->shown || !listing->pattern)
		return EXIT_SUCCESS;
	diag_error("nothing matches '%s'", listing->pattern);
	return EXIT_FAILURE;
}

int cmd_list(int argc, char **argv)
{
	struct listing listing = { .what = TASKPMU_LIST_EVENTS };
	const struct option_group groups[] = { { &argp, &listing }, {} };
	char **operands = option_parse(argc, argv, 0, groups);
	int status;

	if (g_strv_length(operands) > 1)
		die_usage("unexpected '%s'; give one pattern, in quotes if it has a wildcard",
			  operands[1]);
	listing.pattern = *operands;

	listing.machine = machine_open(listing.model);
	status = run(&listing);
	map_free(&listing.seen);
	taskpmu_machine_close(listing.machine);
	return status;
}
