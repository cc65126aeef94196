// SPDX-License-Identifier: GPL-2.0-only
/* A plan and its reasons, in words. */
#include <stdlib.h>
#include <string.h>

#include "events/plan.h"
#include "events/trial.h"

static const char *plural(size_t count, const char *suffix)
{
	return count == 1 ? "" : suffix;
}

static const struct taskpmu_core *core_of(const struct plan *plan, size_t type)
{
	return taskpmu_machine_core(plan->selection->machine, type);
}

/* "counters 0-3,6", "fixed counter" or "fixed counter or 0-3". */
static void print_counters(FILE *stream, uint64_t counters)
{
	uint64_t general = counters & GENERAL_COUNTERS;
	unsigned int fixed = count_bits(counters & ~GENERAL_COUNTERS);
	const char *separator = "";

	if (fixed > 1)
		fprintf(stream, "%u fixed counters%s", fixed, general ? " or " : "");
	else if (fixed)
		fprintf(stream, "fixed counter%s", general ? " or " : "");
	else
		fprintf(stream, "counter%s ", plural(count_bits(general), "s"));
	while (general) {
		size_t first = first_bit(general), last = first;

		while (general & bit_of(last + 1))
			last++;
		fprintf(stream, "%s%zu", separator, first);
		if (last > first)
			fprintf(stream, "-%zu", last);
		general &= ~(bit_of(last + 1) - 1);
		separator = ",";
	}
}

static void print_names(const struct plan *plan, FILE *stream, uint64_t events)
{
	for (; events; events &= events - 1)
		fprintf(stream, "%s%s", plan->events[first_bit(events)].column,
			count_bits(events) > 1 ? ", " : "");
}

static void print_core(const struct plan *plan, FILE *stream, size_t type)
{
	const struct taskpmu_core *core = core_of(plan, type);
	unsigned int general = plan->general[type];

	fprintf(stream, "PMU %s", core->pmu);
	if (strcmp(core->model, "any") != 0)
		fprintf(stream, " (%s)", core->model);
	if (!selection_uses(plan->selection, core)) {
		fputs(core_cpu(core, NULL) < 0 ? ": offline\n" : ": not among the chosen CPUs\n",
		      stream);
		return;
	}
	fprintf(stream, ": %u general counter%s%s", general, plural(general, "s"),
		plan->confirmed ? " free" : "");
	if (general < core->counters)
		fprintf(stream, " of %u; others hold the rest", core->counters);
	fputc('\n', stream);
}

static void print_needs(const struct packing *packing, FILE *stream, size_t type, size_t index)
{
	if (packing->paired[type] & bit_of(index))
		fputs("two of ", stream);
	print_counters(stream, packing->allowed[type][index]);
	for (size_t i = 0; i < PACKING_SHARED; i++) {
		const struct shared *shared = &packing->shared[type][i];

		if (shared->events & bit_of(index))
			fprintf(stream, " and 1 of %u %s register%s", shared->count, shared->name,
				plural(shared->count, "s"));
	}
}

static void print_event(const struct plan *plan, FILE *stream, size_t index, int width)
{
	const struct packing *packing = &plan->packing;
	const struct selection *selection = plan->selection;
	const char *separator = "";

	fprintf(stream, "  %-*s  ", width, plan->events[index].column);
	for (size_t type = 0; type < packing->nr_cores; type++) {
		if (!(packing->present[type] & bit_of(index)))
			continue;
		fputs(separator, stream);
		if (packing->nr_cores > 1)
			fprintf(stream, "%s: ", core_of(plan, type)->pmu);
		print_needs(packing, stream, type, index);
		separator = "; ";
	}
	for (size_t i = 0; i < selection->nr_twins; i++) {
		if (selection->twins[i].of == index)
			fprintf(stream, "; also gives %s", selection->twins[i].event.column);
	}
	fputc('\n', stream);
}

static void print_groups(const struct plan *plan, FILE *stream)
{
	const struct packing *packing = &plan->packing;
	size_t width = 0;

	for (uint64_t left = packing->wanted | packing->common; left; left &= left - 1) {
		size_t length = strlen(plan->events[first_bit(left)].column);

		width = length > width ? length : width;
	}
	for (size_t i = 0; i < packing->nr_groups; i++) {
		fprintf(stream, "\nPass %zu of %zu\n", i + 1, packing->nr_groups);
		for (uint64_t left = packing->groups[i]; left; left &= left - 1)
			print_event(plan, stream, first_bit(left), (int)width);
	}
	fputc('\n', stream);
}

static void print_why(const struct plan *plan, FILE *stream)
{
	const struct packing *packing = &plan->packing;
	const struct bottleneck *tightest = &packing->bottleneck;

	if (packing->nr_groups == 1) {
		fputs("The events fit the counters together.\n", stream);
		return;
	}
	if (tightest->groups > 1) {
		fprintf(stream, "%u events ", count_bits(tightest->events));
		if (tightest->shared)
			fprintf(stream, "need %u %s registers", tightest->need,
				tightest->shared->name);
		else if (tightest->need > count_bits(tightest->events))
			fprintf(stream, "need %u places among ", tightest->need);
		else
			fputs("can use only ", stream);
		if (!tightest->shared)
			print_counters(stream, tightest->counters);
		if (packing->nr_cores > 1)
			fprintf(stream, " of %s", core_of(plan, tightest->core)->pmu);
		fprintf(stream, ", where a pass has room for %u: that takes %zu passes.\n",
			tightest->room, tightest->groups);
	}
	if (count_bits(packing->wanted) > PACKING_GROUP_MAX &&
	    tightest->groups < packing->nr_groups)
		fprintf(stream, "A pass has at most %d events.\n", PACKING_GROUP_MAX);
	for (size_t i = 0; i < packing->nr_conflicts; i++) {
		fputs("A trial showed that these do not run together: ", stream);
		print_names(plan, stream, packing->conflicts[i]);
		fputs(".\n", stream);
	}
	if (!packing->fewest)
		fputs("The search was cut short, so a plan with fewer passes may exist.\n", stream);
	else if (tightest->groups < packing->nr_groups)
		fprintf(stream, "No plan with fewer than %zu passes fits%s.\n", packing->nr_groups,
			plan->selection->nr_ties ? " and keeps each ratio's events together" : "");
	if (plan->instructions)
		fprintf(stream, "Every pass counts %s, to show whether the runs differ.\n",
			plan->instructions);
}

/* A sentence on the ties that no group holds, to be freed, or NULL. */
static char *describe_broken_ties(const struct plan *plan)
{
	char *names = NULL, *text;

	for (size_t i = 0; i < plan->selection->nr_ties; i++) {
		const struct tie *tie = &plan->selection->ties[i];
		bool held = false;

		for (size_t group = 0; group < plan->packing.nr_groups; group++)
			held = held || !(tie->events & ~plan->packing.groups[group]);
		if (!held)
			list_append(&names, ", ", "%s", tie->name);
	}
	if (!names)
		return NULL;
	text = g_strdup_printf(
		"%s: the events come from different passes, since they do not fit in one", names);
	free(names);
	return text;
}

void plan_annotate(const struct plan *plan, struct table *table)
{
	char *broken = describe_broken_ties(plan);

	if (broken)
		table_note(table, "%s", broken);
	free(broken);
}

void plan_print(const struct plan *plan, FILE *stream)
{
	const struct selection *selection = plan->selection;
	char *broken = describe_broken_ties(plan);

	for (size_t type = 0; type < plan->packing.nr_cores; type++)
		print_core(plan, stream, type);
	if (plan->packing.held) {
		fputs(plan->watchdog ? "Held by the NMI watchdog: " : "Held by others: ", stream);
		print_names(plan, stream, plan->packing.held);
		fputc('\n', stream);
	}
	if (selection->nr_events) {
		print_groups(plan, stream);
		print_why(plan, stream);
	} else {
		fputs("There is nothing to count.\n", stream);
	}
	if (broken)
		fprintf(stream, "%s.\n", broken);
	free(broken);
	for (size_t i = 0; i < selection->nr_notes; i++)
		fprintf(stream, "%s.\n", selection->notes[i]);

	if (!selection->nr_events)
		return;
	if (plan->confirmed)
		fputs("Confirmed by a trial on every CPU.\n", stream);
	else if (core_of(plan, 0)->cpus)
		fputs("Not confirmed: a trial needs root or CAP_PERFMON.\n", stream);
	else
		fputs("Not confirmed: this plan is for another machine.\n", stream);
}
