// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#include "events/formula.h"
#include "events/list.h"
#include "events/selection.h"
#include "events/trial.h"
#include "output/document.h"
#include "table/software.h"

/* The widths of what stands before a description. */
#define NAME_WIDTH   22
#define EVENT_WIDTH  48
#define HYBRID_WIDTH 68

static const struct {
	const char *source, *heading;
} headings[] = {
	{ "key", "Keys of the schema" },
	{ "alias", "Portable aliases" },
	{ "generic", "perf's generic events" },
	{ "sysfs", "Events that the PMU lists" },
	{ "table", "Events in the CPU tables" },
	{ "perf", "The vendor's events, from perf" },
	{ "libpfm4", "The vendor's events, from libpfm4" },
	{ "software", "Software events, which take no counter" },
};

static const struct listing_column event_columns[] = {
	{ "NAME" },
	{ "DESCRIPTION" },
	{ "SOURCE" },
	{ "ENCODING" },
};

/* A set has a row for each metric, and one for each note. */
static const struct listing_column set_columns[] = {
	{ "NAME" }, { "DESCRIPTION" }, { "METRIC" }, { "FORMULA" }, { "NOTE" },
};

struct lister {
	const struct list_request *request;
	struct output *output;
	struct listing *data;
	struct taskpmu_machine *machine;
	GHashTable *seen;
	size_t shown;
	const char *heading; /* the last one printed */
};

static bool matches(const char *pattern, const struct taskpmu_list_item *item)
{
	if (!pattern)
		return true;
	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, item->name, FNM_CASEFOLD);
	return strcasestr(item->name, pattern) || strcasestr(item->description, pattern);
}

static bool is_new(struct lister *lister, const struct taskpmu_list_item *item)
{
	/* The sources differ in letter case, but the key CYCLES is shown beside cycles. */
	return g_hash_table_add(lister->seen, g_str_equal(item->detail, "key") ?
						      g_strdup(item->name) :
						      g_ascii_strdown(item->name, -1));
}

static void print_line(struct lister *lister, const char *start, int width, const char *description)
{
	if (*description)
		document_line(lister->output, "%-*s %s", width, start, description);
	else
		document_line(lister->output, "%s", start);
}

/* Cells beyond the listing's columns are left out. */
static void start_row(struct lister *lister, const struct taskpmu_list_item *item)
{
	listing_row(lister->data);
	listing_text(lister->data, item->name);
	listing_text(lister->data, item->description);
}

static void add_encoding(GString *text, const struct taskpmu_core *core,
			 const struct taskpmu_event_encoding *encoding)
{
	if (encoding->type != core->type) {
		g_string_append_printf(text, "%s:0x%" PRIx32,
				       encoding->type == PERF_TYPE_HARDWARE ? "hardware" : "cache",
				       (uint32_t)encoding->config);
		return;
	}
	g_string_append_printf(text, "r%" PRIx64, encoding->config);
	if (encoding->config1)
		g_string_append_printf(text, ",config1=0x%" PRIx64, encoding->config1);
	if (encoding->config2)
		g_string_append_printf(text, ",config2=0x%" PRIx64, encoding->config2);
}

static void print_event(struct lister *lister, const struct taskpmu_list_item *item,
			const struct taskpmu_event *event)
{
	bool hybrid = taskpmu_machine_core(lister->machine, 1);
	g_autoptr(GString) encodings = g_string_new(NULL);
	g_autofree char *start = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(headings); i++) {
		if (g_str_equal(item->detail, headings[i].source) &&
		    lister->heading != headings[i].heading) {
			lister->heading = headings[i].heading;
			document_heading(lister->output, "%s", lister->heading);
		}
	}
	if (!event)
		g_string_append(encodings, "software");
	for_each_core(core, lister->machine) {
		if (!event || !trial_has(core, event))
			continue;
		g_string_append(encodings, encodings->len ? " " : "");
		if (hybrid)
			g_string_append_printf(encodings, "%s/", core->pmu);
		add_encoding(encodings, core, taskpmu_core_encoding(core, event));
		g_string_append(encodings, hybrid ? "/" : "");
	}
	start = g_strdup_printf("  %-32s %s", item->name, encodings->str);
	print_line(lister, start, hybrid ? HYBRID_WIDTH : EVENT_WIDTH, item->description);
	start_row(lister, item);
	listing_text(lister->data, item->detail);
	listing_text(lister->data, encodings->str);
}

static void add_set_row(struct lister *lister, const struct taskpmu_list_item *item,
			const char *metric, const char *formula, const char *note)
{
	start_row(lister, item);
	listing_text(lister->data, metric);
	listing_text(lister->data, formula);
	listing_text(lister->data, note);
}

static void print_set(struct lister *lister, const struct taskpmu_list_item *item)
{
	struct selection *selection = selection_new(NULL, item->name, lister->request->model);
	size_t nr_notes = taskpmu_machine_has_pmu(lister->machine, NULL, 0) ? selection->nr_notes :
									      0;

	if (lister->shown > 1)
		document_blank_line(lister->output);
	print_line(lister, item->name, NAME_WIDTH, item->description);
	if (!selection->nr_metrics && !nr_notes)
		add_set_row(lister, item, NULL, NULL, NULL);
	for (size_t i = 0; i < selection->nr_metrics; i++) {
		const struct metric *metric = &selection->metrics[i];
		g_autofree char *formula = metric->formula ? formula_text(metric->formula) : NULL;
		g_autofree char *start = g_strconcat("  ", metric->column, NULL);

		print_line(lister, start, NAME_WIDTH, formula ? formula : "");
		add_set_row(lister, item, metric->column, formula, NULL);
	}
	for (size_t i = 0; i < nr_notes; i++) {
		document_line(lister->output, "  %s", selection->notes[i]);
		add_set_row(lister, item, NULL, NULL, selection->notes[i]);
	}
	selection_free(selection);
}

/* Only a machine's own kernel knows which generic events it maps to a code. */
static bool is_unconfirmed(const struct list_request *request, const struct taskpmu_list_item *item,
			   const struct taskpmu_event *event)
{
	uint32_t type = event->encodings[0].type;

	return request->model && !strcmp(item->detail, "generic") &&
	       (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE);
}

static int visit(const struct taskpmu_list_item *item, void *data)
{
	struct lister *lister = data;
	const struct list_request *request = lister->request;
	bool software = g_str_equal(item->detail, "software");
	struct taskpmu_event event;
	size_t count = 0;

	if (!matches(request->pattern, item) || !is_new(lister, item))
		return 0;
	if (request->what == TASKPMU_LIST_EVENTS && !software &&
	    (taskpmu_events_parse(lister->machine, item->name, &event, 1, &count, NULL, 0) ||
	     !machine_has(lister->machine, &event) || is_unconfirmed(request, item, &event)))
		return 0;

	lister->shown++;
	if (request->names_only || request->what == TASKPMU_LIST_CPUS) {
		print_line(lister, item->name, NAME_WIDTH,
			   request->names_only ? "" : item->description);
		start_row(lister, item);
	} else if (request->what == TASKPMU_LIST_EVENTS) {
		print_event(lister, item, software ? NULL : &event);
	} else {
		print_set(lister, item);
	}
	return 0;
}

static void list_software(struct lister *lister)
{
	for (size_t i = 0; i < NR_SOFTWARE; i++) {
		g_autofree char *text = g_strconcat("The column ", software_events[i].column, NULL);

		visit(&(struct taskpmu_list_item){ software_events[i].name, "software", text },
		      lister);
	}
}

static int warn_missing(const struct taskpmu_list_item *item, void *data)
{
	g_auto(GStrv) parts = g_strsplit(item->description, "; ", 2);

	diag_warn("events may be missing: %s", parts[0]);
	if (parts[1])
		diag_fix("%s", parts[1]);
	return 1;
}

static struct listing *open_data(struct output *output, const struct list_request *request)
{
	if (request->names_only || request->what == TASKPMU_LIST_CPUS)
		return listing_for_programs(output, event_columns, request->names_only ? 1 : 2,
					    "list");
	if (request->what == TASKPMU_LIST_SETS)
		return listing_for_programs(output, set_columns, ARRAY_SIZE(set_columns), "list");
	return listing_for_programs(output, event_columns, ARRAY_SIZE(event_columns), "list");
}

bool list_print(struct output *output, const struct list_request *request)
{
	struct lister lister = {
		.request = request,
		.output = output,
		.machine = machine_open(request->model),
		.data = open_data(output, request),
		.seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	char why[TASKPMU_EVENT_ERROR_SIZE];
	bool found = true;

	if (request->what == TASKPMU_LIST_EVENTS &&
	    !taskpmu_machine_has_pmu(lister.machine, why, sizeof(why))) {
		diag_warn("no events: %s", why);
		diag_fix(
			"time, switches, interrupts and faults need no PMU; --cpu MODEL lists another machine's events");
	} else {
		taskpmu_machine_list(lister.machine, request->what, visit, &lister);
		if (request->what == TASKPMU_LIST_EVENTS)
			list_software(&lister);
		found = lister.shown || !request->pattern;
		if (request->what == TASKPMU_LIST_EVENTS && !request->names_only &&
		    !(found && request->pattern))
			taskpmu_machine_list(lister.machine, TASKPMU_LIST_MISSING, warn_missing,
					     NULL);
	}
	if (!found)
		diag_error("nothing matches '%s'", request->pattern);
	listing_end(lister.data);
	g_hash_table_unref(lister.seen);
	taskpmu_machine_close(lister.machine);
	return found;
}
