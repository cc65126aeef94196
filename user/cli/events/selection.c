// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <strings.h>

#include "events/formula.h"
#include "events/packing.h"
#include "events/selection.h"
#include "table/cost.h"

void selection_add_note(struct selection *selection, const char *fmt, ...)
{
	g_autofree char *text = NULL;
	char *note;
	va_list args;

	va_start(args, fmt);
	text = g_strdup_vprintf(fmt, args);
	va_end(args);
	note = g_string_chunk_insert_const(selection->texts, text);
	for (size_t i = 0; i < selection->nr_notes; i++) {
		if (selection->notes[i] == note)
			return;
	}
	selection->notes = g_renew(char *, selection->notes, selection->nr_notes + 1);
	selection->notes[selection->nr_notes++] = note;
}

void selection_add_tie(struct selection *selection, const char *name, uint64_t events)
{
	if (count_bits(events) < 2)
		return;
	selection->ties = g_renew(struct tie, selection->ties, selection->nr_ties + 1);
	selection->ties[selection->nr_ties++] =
		(struct tie){ g_string_chunk_insert(selection->texts, name), events };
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
		selection->twins = g_renew(struct twin, selection->twins, selection->nr_twins + 1);
		selection->twins[selection->nr_twins++] = (struct twin){ *event, index };
	}
	return bit_of(index);
}

bool selection_uses(const struct selection *selection, const struct taskpmu_core *core)
{
	return !core->cpus || core_cpu(core, &selection->cpus) >= 0;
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

bool selection_is_share(const struct selection *selection, const struct taskpmu_info *set,
			const struct taskpmu_event *event)
{
	const struct taskpmu_core *own = NULL;

	for_each_core(core, selection->machine) {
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
		events |= (uint32_t)!selection_is_share(selection, set, &set->events[i]) << i;
	return events;
}

void selection_free(struct selection *selection)
{
	if (!selection)
		return;
	g_string_chunk_free(selection->texts);
	g_free(selection->twins);
	g_free(selection->ties);
	g_free(selection->metrics);
	g_free(selection->notes);
	taskpmu_machine_close(selection->machine);
	g_free(selection);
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

	for (int i = 0; i < NR_INTERRUPT_CLASSES; i++) {
		int cost = table_find_cost_column(table, from, i);

		if (cost != NO_COLUMN)
			copy_column(table, table_add_cost_column(table, to, i), cost);
	}
}

void selection_apply(const struct selection *selection, struct table *table)
{
	table->meta.software = selection->software;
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
