// SPDX-License-Identifier: GPL-2.0-only
/* A plan and its reasons, in words. */
#include <string.h>

#include "events/plan.h"
#include "events/trial.h"
#include "lib/ranges.h"
#include "output/document.h"

/* A row for each event of each pass, on each PMU that counts it. */
static const struct listing_column columns[] = {
	{ "PASS" }, { "COLUMN" }, { "EVENT" }, { "PMU" }, { "NEEDS" }, { "ALSO_GIVES" },
};

static const struct listing_column list_columns[] = { { "PASS" }, { "EVENTS" } };

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static const struct taskpmu_core *core_of(const struct plan *plan, size_t type)
{
	return taskpmu_machine_core(plan->selection->machine, type);
}

/* "counters 0-3,6", "fixed counter" or "fixed counter or 0-3". */
static void add_counters(GString *text, uint64_t counters)
{
	uint64_t general = counters & GENERAL_COUNTERS;
	unsigned int fixed = count_bits(counters & ~GENERAL_COUNTERS);
	uint32_t numbers[FIRST_FIXED_COUNTER], count = 0;
	g_autofree char *ranges = NULL;

	if (fixed > 1)
		g_string_append_printf(text, "%u ", fixed);
	if (fixed)
		g_string_append_printf(text, "fixed counter%s%s", plural(fixed),
				       general ? " or " : "");
	else
		g_string_append_printf(text, "counter%s ", plural(count_bits(general)));
	for (; general; general &= general - 1)
		numbers[count++] = first_bit(general);
	ranges = xcheck(ranges_text(numbers, count));
	g_string_append(text, ranges);
}

static char *names_of(const struct plan *plan, uint64_t events)
{
	char *names = NULL;

	for (; events; events &= events - 1)
		list_append(&names, ", ", "%s", plan->events[first_bit(events)].column);
	return names;
}

static void print_core(struct output *output, const struct plan *plan, size_t type)
{
	const struct taskpmu_core *core = core_of(plan, type);
	unsigned int general = plan->general[type];
	g_autofree char *text = g_strdup(core->pmu);

	if (strcmp(core->model, "any") != 0)
		list_append(&text, " ", "(%s)", core->model);
	if (!selection_uses(plan->selection, core)) {
		document_fact(output, "PMU %s: %s", text,
			      core_cpu(core, NULL) < 0 ? "offline" : "not among the chosen CPUs");
		return;
	}
	list_append(&text, ": ", "%u general counter%s%s", general, plural(general),
		    plan->confirmed ? " free" : "");
	if (general < core->counters)
		list_append(&text, " ", "of %u; others hold the rest", core->counters);
	document_fact(output, "PMU %s", text);
}

/* To be freed. NULL if the event needs no counter on that @type of core. */
static char *needs_of(const struct plan *plan, size_t type, size_t index)
{
	const struct packing *packing = &plan->packing;
	GString *text;

	if (packing->running & bit_of(index) &&
	    trial_has(core_of(plan, type), &plan->events[index]))
		return g_strdup("the counter that has it already");
	if (!(packing->present[type] & bit_of(index)))
		return NULL;
	text = g_string_new(packing->paired[type] & bit_of(index) ? "two of " : "");
	add_counters(text, packing->allowed[type][index]);
	for (size_t i = 0; i < PACKING_SHARED; i++) {
		const struct shared *shared = &packing->shared[type][i];

		if (shared->events & bit_of(index))
			g_string_append_printf(text, " and 1 of %u %s register%s", shared->count,
					       shared->name, plural(shared->count));
	}
	return g_string_free(text, false);
}

/* The other columns that an event gives, to be freed, or NULL. */
static char *twins_of(const struct selection *selection, size_t index, const char *separator)
{
	char *names = NULL;

	for (size_t i = 0; i < selection->nr_twins; i++) {
		if (selection->twins[i].of == index)
			list_append(&names, separator, "%s", selection->twins[i].event.column);
	}
	return names;
}

static void print_event(struct output *output, const struct plan *plan, size_t index, int width)
{
	g_autofree char *twins = twins_of(plan->selection, index, "; also gives "), *text = NULL;

	for (size_t type = 0; type < plan->packing.nr_cores; type++) {
		g_autofree char *needs = needs_of(plan, type, index);

		if (needs && plan->packing.nr_cores > 1)
			list_append(&text, "; ", "%s: %s", core_of(plan, type)->pmu, needs);
		else if (needs)
			list_append(&text, "; ", "%s", needs);
	}
	if (twins)
		list_append(&text, "; ", "also gives %s", twins);
	document_line(output, "  %-*s  %s", width, plan->events[index].column, text ? text : "");
}

static void print_groups(struct output *output, const struct plan *plan)
{
	const struct packing *packing = &plan->packing;
	size_t width = 0;

	for (uint64_t left = packing->wanted | packing->common; left; left &= left - 1)
		width = MAX(width, strlen(plan->events[first_bit(left)].column));
	for (size_t i = 0; i < packing->nr_groups; i++) {
		document_heading(output, "Pass %zu of %zu", i + 1, packing->nr_groups);
		for (uint64_t left = packing->groups[i]; left; left &= left - 1)
			print_event(output, plan, first_bit(left), (int)width);
	}
	document_blank_line(output);
}

static void print_bottleneck(struct output *output, const struct plan *plan)
{
	const struct bottleneck *tightest = &plan->packing.bottleneck;
	g_autoptr(GString) text = g_string_new(NULL);

	if (tightest->shared)
		g_string_printf(text, "need %u %s registers", tightest->need,
				tightest->shared->name);
	else if (tightest->need > count_bits(tightest->events))
		g_string_printf(text, "need %u places among ", tightest->need);
	else
		g_string_assign(text, "can use only ");
	if (!tightest->shared)
		add_counters(text, tightest->counters);
	if (plan->packing.nr_cores > 1)
		g_string_append_printf(text, " of %s", core_of(plan, tightest->core)->pmu);
	document_fact(output, "%u events %s, where a pass has room for %u: that takes %zu passes.",
		      count_bits(tightest->events), text->str, tightest->room, tightest->groups);
}

static void print_why(struct output *output, const struct plan *plan)
{
	const struct packing *packing = &plan->packing;
	bool exceeds_bottleneck = packing->bottleneck.groups < packing->nr_groups;

	if (packing->nr_groups == 1) {
		document_fact(output, "The events fit the counters together.");
		return;
	}
	if (packing->bottleneck.groups > 1)
		print_bottleneck(output, plan);
	if (count_bits(packing->wanted) > PACKING_GROUP_MAX && exceeds_bottleneck)
		document_fact(output, "A pass has at most %d events.", PACKING_GROUP_MAX);
	for (size_t i = 0; i < packing->nr_conflicts; i++) {
		g_autofree char *names = names_of(plan, packing->conflicts[i]);

		document_fact(output, "A trial showed that these do not run together: %s.", names);
	}
	if (!packing->fewest)
		document_fact(output,
			      "The search was cut short, so a plan with fewer passes may exist.");
	else if (exceeds_bottleneck)
		document_fact(output, "No plan with fewer than %zu passes fits%s.",
			      packing->nr_groups,
			      plan->selection->nr_ties ? " and keeps each ratio's events together" :
							 "");
	if (plan->instructions)
		document_fact(output, "Every pass counts %s, to show whether the runs differ.",
			      plan->instructions);
}

/* A sentence on the ties that no group holds, to be freed, or NULL. */
static char *describe_broken_ties(const struct plan *plan)
{
	g_autofree char *names = NULL;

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
	return g_strdup_printf(
		"%s: the events come from different passes, since they do not fit in one", names);
}

void plan_annotate(const struct plan *plan, struct table *table)
{
	g_autofree char *broken = describe_broken_ties(plan);

	if (broken)
		table_note(table, "%s", broken);
}

static void add_event(struct listing *data, const struct plan *plan, size_t pass, size_t index)
{
	for (size_t type = 0; type < plan->packing.nr_cores; type++) {
		g_autofree char *needs = needs_of(plan, type, index);

		if (!needs || !listing_row(data))
			continue;
		listing_number(data, STYLE_ID, pass + 1);
		listing_text(data, plan->events[index].column);
		listing_text(data, plan->events[index].name);
		listing_text(data, core_of(plan, type)->pmu);
		listing_text(data, needs);
		listing_take(data, twins_of(plan->selection, index, " "));
	}
}

static void print_data(struct output *output, const struct plan *plan)
{
	struct listing *data = listing_for_programs(output, columns, ARRAY_SIZE(columns), "plan");

	for (size_t pass = 0; pass < plan->nr_groups; pass++) {
		for (uint64_t left = plan->packing.groups[pass]; left; left &= left - 1)
			add_event(data, plan, pass, first_bit(left));
	}
	listing_end(data);
}

static const char *confirmation_of(const struct plan *plan)
{
	if (plan->confirmed)
		return "Confirmed by a trial on every CPU.";
	if (plan->held && plan->held->reserved)
		return "Not confirmed: a trial would take counters that are reserved.";
	if (plan->held)
		return "Not confirmed: a trial needs root or CAP_PERFMON.";
	return "Not confirmed: this plan is for another machine.";
}

static void print_holders(struct output *output, const struct held *held)
{
	for (size_t i = 0; held && i < held->nr_holders; i++) {
		const struct taskpmu_holder *holder = held->holders[i];
		g_autofree char *text = holder_text(holder);

		if (!holder->waiting && (holder->nr_events || holder->reserved))
			document_fact(output, "Held: %s", text);
	}
}

static void print_plan(struct output *output, const struct plan *plan)
{
	const struct selection *selection = plan->selection;
	g_autofree char *broken = describe_broken_ties(plan);
	g_autofree char *held = names_of(plan, plan->assumed);

	for (size_t type = 0; type < plan->packing.nr_cores; type++)
		print_core(output, plan, type);
	print_holders(output, plan->held);
	if (held)
		document_fact(output, "Held by %s: %s",
			      plan->watchdog ? "the NMI watchdog" : "others", held);
	if (selection->nr_events) {
		print_groups(output, plan);
		print_why(output, plan);
	} else {
		document_fact(output, "There is nothing to count.");
	}
	if (broken)
		document_fact(output, "%s.", broken);
	for (size_t i = 0; i < selection->nr_notes; i++)
		document_fact(output, "%s.", selection->notes[i]);
	if (selection->nr_events)
		document_fact(output, "%s", confirmation_of(plan));
	print_data(output, plan);
}

void plan_explain(const struct plan *plan)
{
	/* As with a counted command, stdout is not ours. */
	struct output output = { .is_document = true, .has_command = true };

	output_open(&output);
	print_plan(&output, plan);
	output_close(&output);
}

static void print_lists(struct output *output, const struct plan *plan)
{
	struct listing *data = listing_for_programs(output, list_columns, ARRAY_SIZE(list_columns),
						    "plan");

	for (size_t pass = 0; pass < plan->nr_groups; pass++) {
		g_autofree char *events = NULL;

		for (size_t i = 0; i < plan->groups[pass].nr_events; i++)
			list_append(&events, ",", "%s", plan->groups[pass].events[i].name);
		if (!events)
			continue;
		document_line(output, "%s", events);
		listing_row(data);
		listing_number(data, STYLE_ID, pass + 1);
		listing_text(data, events);
	}
	listing_end(data);
}

void plan_show(struct output *output, const struct plan_request *request)
{
	struct selection *selection = selection_new(request->events, request->sets, request->model);
	char why[TASKPMU_EVENT_ERROR_SIZE];
	struct plan *plan;

	if (!taskpmu_machine_has_pmu(selection->machine, why, sizeof(why)))
		die("--cpu MODEL plans for another machine", "%s", why);
	plan = plan_new(selection, request->held);
	if (request->lists)
		print_lists(output, plan);
	else
		print_plan(output, plan);
	plan_free(plan);
	selection_free(selection);
}
