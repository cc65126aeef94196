// SPDX-License-Identifier: GPL-2.0-only
/* A counter set and a run, in words. */
#include "count/filter.h"
#include "count/session.h"
#include "lib/ranges.h"
#include "table/machine.h"
#include "table/software.h"

char *set_events_text(const struct taskpmu_info *set)
{
	char *text = NULL;

	for (uint32_t i = 0; i < set->nr_events; i++)
		list_append(&text, ",", "%s", set->events[i].name);
	return text ? text : g_strdup("time alone");
}

char *set_allowed_text(const struct taskpmu_info *set)
{
	char *text = NULL;

	for (uint32_t i = 0; i < set->nr_allowed; i++)
		list_append(&text, ",", "%s", set->allowed[i]);
	return text;
}

char *set_cpus_text(const struct taskpmu_info *set)
{
	g_autofree char *cpus = xcheck(ranges_text(set->cpus, set->nr_cpus));

	return g_strconcat(!set->nr_cpus     ? "all CPUs" :
			   set->nr_cpus == 1 ? "CPU " :
					       "CPUs ",
			   cpus, NULL);
}

static char *target_text(const struct rows_source *source)
{
	static const char *const nouns[2][2] = { { "process", "processes" },
						 { "thread", "threads" } };
	const struct count_options *options = source->options;
	g_autofree char *cpus = set_cpus_text(source->set);
	char *text = NULL;

	if (options->nr_ids)
		text = g_strdup(nouns[options->threads][options->nr_ids > 1]);
	else if (source->scope == SCOPE_TASKS && !source->set->privileged)
		text = g_strdup("your tasks");
	else if (source->chooses && !options->filter)
		text = g_strdup("this cgroup namespace");
	if (options->filter) {
		g_autofree char *chosen = filter_text(options->filter);

		list_append(&text, " of ", "%s", chosen);
	}
	for (size_t i = 0; i < options->nr_ids; i++)
		list_append(&text, i ? ", " : " ", "%d", options->ids[i]);
	if (options->children)
		list_append(&text, " ", "with children");
	if (source->set->nr_cpus)
		list_append(&text, " on ", "%s", cpus);
	return text;
}

struct table *describe_run(const struct rows_source *source)
{
	const struct count_options *options = source->options;
	g_autofree char *target = target_text(source);
	g_autofree char *command = NULL;
	g_autofree char *family = NULL;
	struct table *table = table_new();

	/* With -p or -G, the command only sets the duration, and must not be taken for the subject. */
	if (options_have_command(options) && !options->nr_ids && !options->filter)
		command = text_command(options->command);
	for_each_core(core, source->machine)
		list_append(&family, "+", "%s", core->model);
	table_describe_machine(table);
	table->meta.scope = source->scope;
	table->meta.cpu_family = table_intern(table, family);
	table->meta.target = table_intern(table, target);
	table->meta.command = table_intern(table, command);
	return table;
}

void describe_absent_keys(struct table *table, const struct rows_source *source)
{
	const struct taskpmu_info *set = source->set;
	g_autofree char *absent = NULL;
	g_autofree char *events = NULL;

	if (set->nr_cpus && !grouping_is_by_cpus(source->options->by) &&
	    source->software & (1U << SOFTWARE_FAULTS | 1U << SOFTWARE_MIGRATIONS))
		table_note(table, "with -C, only --by cpu has faults and migrations");
	if (source->options->events || source->options->metrics || !set->kept || !set->nr_events)
		return;
	for (int key = COL_CYCLES; key <= COL_INSTR; key++) {
		if (!table->columns[key].event)
			list_append(&absent, ", ", "%s", table->columns[key].name);
	}
	events = set_events_text(set);
	if (absent)
		table_note(table, "NA in %s: the counter set of 'taskpmu start' has only %s",
			   absent, events);
}
