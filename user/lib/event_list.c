// SPDX-License-Identifier: LGPL-2.1-or-later
/* Lists the names that a machine knows, and finds the nearest to a mistyped one. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "distance.h"
#include "event.h"

struct lister {
	const struct taskpmu_machine *machine;
	event_visit_fn visit;
	void *data;
	int ret; /* once it is not 0, nothing more is visited */
};

static void emit(struct lister *lister, const char *name, const char *detail,
		 const char *description)
{
	struct taskpmu_list_item item = { name, detail, description ? description : "" };

	if (!lister->ret)
		lister->ret = lister->visit(&item, lister->data);
}

static bool of_any(const struct cpu_line *line)
{
	return !strcasecmp(line->cpu, CPU_ANY);
}

static const char *describe(const struct taskpmu_machine *machine, const char *name)
{
	for (size_t i = 0; i < machine->tables.nr_lines; i++) {
		const struct cpu_line *line = &machine->tables.lines[i];

		if (of_any(line) && cpu_line_names_event(line) && !strcasecmp(line->word[0], name))
			return line->text;
	}
	return NULL;
}

static void list_portable_events(struct lister *lister)
{
	const struct cpu_tables *tables = &lister->machine->tables;
	const struct taskpmu_event_key *key;
	struct event_generic generic;
	char text[128];

	for (size_t i = 0; (key = taskpmu_event_key(i)); i++) {
		const char *description = describe(lister->machine, key->event);

		if (event_generic_find(key->event, &generic))
			description = generic.description;
		snprintf(text, sizeof(text), "%s: %s", key->event, description ? description : "");
		emit(lister, key->key, "key", text);
	}
	for (size_t i = 0; i < tables->nr_lines; i++) {
		const struct cpu_line *line = &tables->lines[i];

		if (of_any(line) && cpu_line_names_event(line))
			emit(lister, line->word[0], "alias", line->text);
	}
	for (size_t i = 0; event_generic_at(i, &generic); i++)
		emit(lister, generic.name, "generic", generic.description);
}

static void list_core_events(struct lister *lister, const struct event_core *core)
{
	for (size_t i = 0; i < core->events.count; i++) {
		const char *name = core->events.files[i].name;
		const struct cpu_line *line = event_core_line(core, CPU_LINE_EVENT, name);

		if (!strchr(name, '.'))
			emit(lister, name, "sysfs", line ? line->text : NULL);
	}
	for (size_t i = 0; i < core->nr_lines; i++) {
		const struct cpu_line *line = core->lines[i];

		if (cpu_line_names_event(line) && !of_any(line) &&
		    line == event_core_line(core, line->kind, line->word[0]))
			emit(lister, line->word[0], "table", line->text);
	}
	if (!lister->ret)
		lister->ret = event_perf_list(core, lister->visit, lister->data);
	if (!lister->ret)
		lister->ret = event_pfm_list(core, lister->visit, lister->data);
}

static void list_line(struct lister *lister, enum taskpmu_list what, const struct cpu_line *line,
		      const char *pmu)
{
	if (what == TASKPMU_LIST_SETS && line->kind == CPU_LINE_SET)
		emit(lister, line->word[0], "", line->text);
	else if (what == TASKPMU_LIST_METRICS && line->kind == CPU_LINE_METRIC)
		emit(lister, line->word[1], line->word[0], NULL);
	else if (what == TASKPMU_LIST_COMMON && line->kind == CPU_LINE_COMMON)
		for (size_t i = 0; i < CPU_LINE_WORDS && line->word[i]; i++)
			emit(lister, line->word[i], pmu, NULL);
}

static void list_core(struct lister *lister, enum taskpmu_list what, const struct event_core *core)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];

	if (what == TASKPMU_LIST_EVENTS)
		list_core_events(lister, core);
	if (what == TASKPMU_LIST_MISSING &&
	    event_perf_missing(core, &(struct event_error){ why, sizeof(why) }))
		emit(lister, core->info.pmu, "", why);
	for (size_t i = 0; i < core->nr_lines; i++) {
		const struct cpu_line *line = core->lines[i];

		if (!of_any(line))
			list_line(lister, what, line, core->info.pmu);
		if (what == TASKPMU_LIST_NOTES && line->kind == CPU_LINE_NOTE && *line->text &&
		    line == event_core_line(core, CPU_LINE_NOTE, line->word[0]))
			emit(lister, line->word[0], "", line->text);
	}
}

int event_list(const struct taskpmu_machine *machine, enum taskpmu_list what, event_visit_fn visit,
	       void *data)
{
	struct lister lister = { machine, visit, data, 0 };

	if (what == TASKPMU_LIST_EVENTS)
		list_portable_events(&lister);
	for (size_t i = 0; i < machine->tables.nr_lines; i++) {
		const struct cpu_line *line = &machine->tables.lines[i];

		if (of_any(line))
			list_line(&lister, what, line, "");
		else if (what == TASKPMU_LIST_CPUS && line->kind == CPU_LINE_CPU)
			emit(&lister, line->word[0], "", line->text);
	}
	for (size_t i = 0; i < machine->nr_cores; i++)
		list_core(&lister, what, &machine->cores[i]);
	return lister.ret;
}

struct nearest {
	const char *name;
	char *best;
	size_t score;
};

static int consider(const struct taskpmu_list_item *item, void *data)
{
	struct nearest *nearest = data;
	/* Between a key and an event that are equally near, the event's name wins. */
	size_t score = 2 * edit_distance(nearest->name, item->name) + !strcmp(item->detail, "key");

	if (score < nearest->score) {
		nearest->score = score;
		snprintf(nearest->best, EVENT_SPEC_SIZE, "%s", item->name);
	}
	return 0;
}

/* Find a listed name that differs from @name in at most about a third of its letters. */
bool event_nearest(const struct taskpmu_machine *machine, enum taskpmu_list what, const char *name,
		   char nearest[EVENT_SPEC_SIZE])
{
	struct nearest search = { name, nearest, 2 * (strlen(name) / 3 + 2) };

	nearest[0] = '\0';
	event_list(machine, what, consider, &search);
	return nearest[0];
}
