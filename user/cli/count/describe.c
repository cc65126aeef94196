// SPDX-License-Identifier: GPL-2.0-only
/* A counter set and a run, in words. */
#include <stdlib.h>
#include <unistd.h>

#include "count/session.h"
#include "table/machine.h"

static __printf(2, 3) void append(char **text, const char *fmt, ...)
{
	char *tail, *longer;
	va_list args;

	va_start(args, fmt);
	tail = g_strdup_vprintf(fmt, args);
	va_end(args);
	longer = g_strdup_printf("%s%s", *text ? *text : "", tail);
	free(tail);
	free(*text);
	*text = longer;
}

char *set_events_text(const struct taskpmu_info *set)
{
	char *text = NULL;

	for (uint32_t i = 0; i < set->nr_events; i++)
		append(&text, "%s%s", i ? "," : "", set->events[i].name);
	return text ? text : g_strdup("time alone");
}

char *set_cpus_text(const struct taskpmu_info *set)
{
	char *text = g_strdup(!set->nr_cpus ? "all CPUs" : set->nr_cpus == 1 ? "CPU " : "CPUs ");

	for (uint32_t first = 0, last; first < set->nr_cpus; first = last + 1) {
		last = first;
		while (last + 1 < set->nr_cpus && set->cpus[last + 1] == set->cpus[last] + 1)
			last++;
		append(&text, "%s%u", first ? "," : "", set->cpus[first]);
		if (last > first)
			append(&text, "-%u", set->cpus[last]);
	}
	return text;
}

static char *target_text(const struct count_options *options, const struct taskpmu_info *set,
			 enum table_scope scope)
{
	static const char *const nouns[2][2] = { { "process", "processes" },
						 { "thread", "threads" } };
	char *text = NULL;

	if (options->nr_ids)
		append(&text, "%s", nouns[options->threads][options->nr_ids > 1]);
	else if (scope == SCOPE_TASKS)
		append(&text, "your tasks");
	for (size_t i = 0; i < options->nr_ids; i++)
		append(&text, "%s%d", i ? ", " : " ", options->ids[i]);
	if (options->children)
		append(&text, " with children");
	if (set->nr_cpus) {
		char *cpus = set_cpus_text(set);

		append(&text, "%s%s", text ? " on " : "", cpus);
		free(cpus);
	}
	return text;
}

static char *family_text(const struct taskpmu_machine *machine)
{
	const struct taskpmu_core *core;
	char *text = NULL;

	for (size_t i = 0; (core = taskpmu_machine_core(machine, i)); i++)
		append(&text, "%s%s", i ? "+" : "", core->model);
	return text;
}

void describe_run(struct table *table, const struct rows_source *source)
{
	const struct count_options *options = source->options;
	char *target = target_text(options, source->set, table->meta.scope);
	char *family = family_text(source->machine);

	table_describe_machine(table);
	table->meta.cpu_family = table_intern(table, family);
	free(family);
	table->meta.target = table_intern(table, target);
	free(target);
	/* With -p, the command only sets the duration, and must not be taken for the subject. */
	if (options_have_command(options) && !options->nr_ids) {
		char *command = text_command(options->command);

		table->meta.command = table_intern(table, command);
		free(command);
	}
}

void describe_absent_keys(struct table *table, const struct count_options *options,
			  const struct taskpmu_info *set)
{
	char *absent = NULL, *events;

	if (options->events || options->metrics || !set->kept || !set->nr_events)
		return;
	for (int key = COL_CYCLES; key <= COL_INSTR; key++) {
		if (!table->columns[key].event)
			absent = append_name(absent, table->columns[key].name);
	}
	if (!absent)
		return;
	events = set_events_text(set);
	table_note(table, "NA in %s: the counter set of 'taskpmu start' has only %s", absent,
		   events);
	free(events);
	free(absent);
}

void count_progress(const char *step, size_t index, size_t total, uint64_t began_ns)
{
	static uint64_t shown_ns;
	uint64_t now = count_now();
	char left[NUMBER_SIZE];

	if (total < 2 || !isatty(STDERR_FILENO) || (shown_ns && now - shown_ns < NS_PER_SECOND))
		return;
	shown_ns = now;
	if (index)
		diag_error("%s %zu of %zu, about %s left", step, index + 1, total,
			   number_duration(left, (now - began_ns) / index * (total - index)));
	else
		diag_error("%s 1 of %zu", step, total);
}
