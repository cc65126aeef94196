// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "events/formula.h"
#include "events/packing.h"
#include "events/selection.h"
#include "table/cost.h"

struct taskpmu_machine *machine_open(const char *model)
{
	char error[TASKPMU_EVENT_ERROR_SIZE];
	struct taskpmu_machine *machine;
	const struct taskpmu_core *core;

	if (taskpmu_machine_open(&machine, model, error, sizeof(error)))
		die(NULL, "%s", error);
	/* libpfm4 reads this when it is first used, and only then knows other machines' CPUs. */
	core = taskpmu_machine_core(machine, 0);
	if (core && !core->cpus)
		setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	return machine;
}

char *append_name(char *list, const char *name)
{
	char *longer = list ? g_strdup_printf("%s, %s", list, name) : g_strdup(name);

	free(list);
	return longer;
}

void selection_add_note(struct selection *selection, const char *fmt, ...)
{
	va_list args;
	char *note;

	va_start(args, fmt);
	note = g_strdup_vprintf(fmt, args);
	va_end(args);
	for (size_t i = 0; i < selection->nr_notes; i++) {
		if (!strcmp(selection->notes[i], note)) {
			free(note);
			return;
		}
	}
	selection->notes = xreallocarray(selection->notes, selection->nr_notes + 1, sizeof(note));
	selection->notes[selection->nr_notes++] = note;
}

void selection_add_absence(struct selection *selection, const char *column, const char *reason)
{
	struct absence *absence = selection->absences;
	size_t i = 0;

	while (i < selection->nr_absences && strcmp(absence[i].reason, reason) != 0)
		i++;
	if (i == selection->nr_absences) {
		absence = xreallocarray(absence, ++selection->nr_absences, sizeof(*absence));
		absence[i] = (struct absence){ .reason = g_strdup(reason) };
		selection->absences = absence;
	}
	absence[i].columns = append_name(absence[i].columns, column);
}

void selection_add_tie(struct selection *selection, const char *name, uint64_t events)
{
	if (count_bits(events) < 2)
		return;
	selection->ties = xreallocarray(selection->ties, selection->nr_ties + 1,
					sizeof(struct tie));
	selection->ties[selection->nr_ties++] = (struct tie){ g_strdup(name), events };
}

static const struct taskpmu_event *find_column(const struct selection *selection,
					       const char *column)
{
	for (size_t i = 0; i < selection->nr_events; i++) {
		if (!strcmp(selection->events[i].column, column))
			return &selection->events[i];
	}
	for (size_t i = 0; i < selection->nr_twins; i++) {
		if (!strcmp(selection->twins[i].event.column, column))
			return &selection->twins[i].event;
	}
	return NULL;
}

uint64_t selection_add_event(struct selection *selection, const struct taskpmu_event *event)
{
	const struct taskpmu_event *known = find_column(selection, event->column);
	size_t index = 0;

	if (known && !taskpmu_event_equal(known, event))
		die("rename the one that has name=", "two different events have the column %s",
		    event->column);
	while (index < selection->nr_events &&
	       !taskpmu_event_equal(&selection->events[index], event))
		index++;
	if (index == SELECTION_MAX)
		die("ask for fewer at a time", "cannot count more than %d events", SELECTION_MAX);

	if (index == selection->nr_events) {
		selection->events[selection->nr_events++] = *event;
	} else if (!known) {
		selection->twins = xreallocarray(selection->twins, selection->nr_twins + 1,
						 sizeof(struct twin));
		selection->twins[selection->nr_twins++] = (struct twin){ *event, index };
	}
	return bit_of(index);
}

bool machine_has(const struct taskpmu_machine *machine, const struct taskpmu_event *event)
{
	const struct taskpmu_core *core;

	for (size_t i = 0; (core = taskpmu_machine_core(machine, i)); i++) {
		if (trial_has(core, event))
			return true;
	}
	return false;
}

bool selection_uses(const struct selection *selection, const struct taskpmu_core *core)
{
	return !core->cpus || trial_cpu(core, &selection->cpus) >= 0;
}

/* Why none of the CPUs that will count has @event, to be freed; or NULL. */
static char *why_absent(const struct selection *selection, const struct taskpmu_event *event)
{
	const struct taskpmu_core *core, *unused = NULL;
	bool any_used = false;

	for (size_t i = 0; (core = taskpmu_machine_core(selection->machine, i)); i++) {
		bool used = selection_uses(selection, core);

		any_used = any_used || used;
		if (!trial_has(core, event))
			continue;
		if (used)
			return NULL;
		unused = core;
	}
	if (!unused)
		return g_strdup("this CPU has no such event");
	/* The module has the words for a choice of CPUs that are all offline. */
	if (!any_used)
		return NULL;
	if (trial_cpu(unused, NULL) < 0)
		return g_strdup_printf("the CPUs of %s are offline", unused->pmu);
	return g_strdup_printf("-C has no CPU of %s", unused->pmu);
}

char *selection_resolve(const struct selection *selection, const char *name,
			struct taskpmu_event *event)
{
	char error[TASKPMU_EVENT_ERROR_SIZE];
	const char *reason;
	size_t count = 0;
	int ret;

	if (!taskpmu_machine_has_pmu(selection->machine, error, sizeof(error)))
		return g_strdup(error);
	ret = taskpmu_events_parse(selection->machine, name, event, 1, &count, error,
				   sizeof(error));
	if (!ret)
		return why_absent(selection, event);
	if (ret != -EOPNOTSUPP && ret != -ENOENT)
		die("correct it in your CPU table", "%s", error);

	/* From "cannot count 'NAME': REASON; FIX", so that columns can share a reason. */
	reason = strstr(error, "': ");
	reason = reason ? reason + strlen("': ") : error;
	return g_strndup(reason, strcspn(reason, ";"));
}

/* Adds a list of events and returns their bits. */
static uint64_t add_list(struct selection *selection, const char *list)
{
	struct taskpmu_event events[SELECTION_MAX];
	char error[TASKPMU_EVENT_ERROR_SIZE];
	uint64_t bits = 0;
	size_t count = 0;

	if (taskpmu_events_parse(selection->machine, list, events, ARRAY_SIZE(events), &count,
				 error, sizeof(error)))
		die(NULL, "%s", error);
	for (size_t i = 0; i < count; i++) {
		char *reason = why_absent(selection, &events[i]);

		if (reason)
			die(NULL, "cannot count '%s': %s; see 'taskpmu list'", events[i].name,
			    reason);
		bits |= selection_add_event(selection, &events[i]);
	}
	return bits;
}

static void add_events(struct selection *selection, const char *list)
{
	add_list(selection, list);
	/* That has checked the braces. */
	while ((list = strchr(list, '{'))) {
		const char *close = strchrnul(list, '}');
		char *group = g_strndup(list, close - list + strcspn(close, ","));

		selection_add_tie(selection, group, add_list(selection, group));
		free(group);
		list = close;
	}
}

static bool is_named_for(const struct taskpmu_event *event, const struct taskpmu_core *core)
{
	size_t length = strlen(core->pmu);

	return !strncasecmp(event->name, core->pmu, length) && event->name[length] == '/';
}

static bool has_own(const struct taskpmu_core *core, const struct taskpmu_event *events,
		    size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (is_named_for(&events[i], core))
			return true;
	}
	return false;
}

/* Whether @event is one type's share of work that every type counts. @set may be NULL. */
static bool is_share(const struct selection *selection, const struct taskpmu_info *set,
		     const struct taskpmu_event *event)
{
	const struct taskpmu_core *core, *own = NULL;

	for (size_t i = 0; (core = taskpmu_machine_core(selection->machine, i)); i++) {
		if (is_named_for(event, core))
			own = core;
		else if (!has_own(core, selection->events, selection->nr_events) &&
			 !(set && has_own(core, set->events, set->nr_events)))
			return false;
	}
	for (size_t i = 0; own && i < selection->nr_twins; i++) {
		const struct taskpmu_event *twin = &selection->twins[i].event;

		if (taskpmu_event_equal(twin, event) && !is_named_for(twin, own))
			return false;
	}
	return own;
}

uint32_t selection_partial_events(const struct selection *selection, const struct taskpmu_info *set)
{
	uint32_t events = 0;

	for (uint32_t i = 0; i < set->nr_events; i++)
		events |= (uint32_t)!is_share(selection, set, &set->events[i]) << i;
	return events;
}

/* Says which columns one type of core cannot count. */
static void note_partial(struct selection *selection, const struct taskpmu_core *core)
{
	char *columns = NULL;

	for (size_t i = 0; i < selection->nr_events; i++) {
		const struct taskpmu_event *event = &selection->events[i];

		if (!trial_has(core, event) && !is_share(selection, NULL, event))
			columns = append_name(columns, event->column);
	}
	if (columns && selection_uses(selection, core))
		selection_add_note(selection,
				   "Not counted on %s, so rows that ran there are partial: %s",
				   core->pmu, columns);
	free(columns);
}

static struct selection *build(const char *events, const char *sets, const char *model,
			       struct cpu_choice cpus)
{
	struct selection *selection = xcalloc(1, sizeof(*selection));
	const struct taskpmu_core *core;

	selection->machine = machine_open(model);
	selection->cpus = cpus;
	if (events)
		add_events(selection, events);
	if (sets)
		selection_add_sets(selection, sets);

	for (size_t i = 0; i < selection->nr_absences; i++)
		selection_add_note(selection, "NA in %s: %s", selection->absences[i].columns,
				   selection->absences[i].reason);
	for (size_t i = 0; (core = taskpmu_machine_core(selection->machine, i)); i++)
		note_partial(selection, core);
	return selection;
}

struct selection *selection_new(const char *events, const char *sets, const char *model)
{
	return build(events, sets, model, (struct cpu_choice){});
}

struct selection *selection_new_on(const char *events, const char *sets, struct cpu_choice cpus)
{
	return build(events, sets, NULL, cpus);
}

void selection_free(struct selection *selection)
{
	if (!selection)
		return;
	for (size_t i = 0; i < selection->nr_ties; i++)
		free(selection->ties[i].name);
	for (size_t i = 0; i < selection->nr_metrics; i++)
		free(selection->metrics[i].column);
	for (size_t i = 0; i < selection->nr_absences; i++) {
		free(selection->absences[i].columns);
		free(selection->absences[i].reason);
	}
	for (size_t i = 0; i < selection->nr_notes; i++)
		free(selection->notes[i]);
	free(selection->twins);
	free(selection->ties);
	free(selection->metrics);
	free(selection->absences);
	free(selection->notes);
	taskpmu_machine_close(selection->machine);
	free(selection);
}

static void copy_column(struct table *table, int to, int from)
{
	for (size_t row = 0; row < table->nr_rows; row++)
		table_copy_cell(table, row, to, table, row, from);
}

static void fill_twin(struct table *table, const struct taskpmu_event *twin, int from)
{
	int to = table_add_event(table, twin->column, twin->name, twin->modes);
	struct column *own = &table->columns[to], *source = &table->columns[from];

	own->pass = source->pass;
	own->window_start_ns = source->window_start_ns;
	own->window_end_ns = source->window_end_ns;
	while (own->nr_encodings < source->nr_encodings)
		table_add_encoding(table, to, &source->encodings[own->nr_encodings]);
	copy_column(table, to, from);

	for (enum interrupt_class class = 0; class < NR_INTERRUPT_CLASSES; class ++) {
		int cost = table_find_cost_column(table, from, class);

		if (cost != NO_COLUMN)
			copy_column(table, table_add_cost_column(table, to, class), cost);
	}
}

void selection_apply(const struct selection *selection, struct table *table)
{
	for (size_t i = 0; i < selection->nr_twins; i++) {
		const struct twin *twin = &selection->twins[i];
		int from = table_find_column(table, selection->events[twin->of].column);

		if (from != NO_COLUMN)
			fill_twin(table, &twin->event, from);
	}
	for (size_t i = 0; i < selection->nr_metrics; i++) {
		const struct metric *metric = &selection->metrics[i];

		table_add_derived(table, metric->column, metric->formula ? formula_evaluate : NULL,
				  metric->formula);
	}
	for (size_t i = 0; i < selection->nr_notes; i++)
		table_note(table, "%s", selection->notes[i]);
}
