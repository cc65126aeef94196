// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns a selection into a packing problem. The counters come from the CPU tables, narrowed
 * by what trials find free. A group that then fails its trial becomes a conflict, and the
 * events are packed again.
 */
#include <strings.h>

#include "events/plan.h"

#define FIX_FREE_COUNTERS \
	"end other users of the counters: 'taskpmu status' names ours; the NMI watchdog ends with 'sysctl kernel.nmi_watchdog=0'"

struct planner {
	struct plan *plan;
	const struct taskpmu_machine *machine;
	size_t nr_events;
	bool trials;
	int cpu[PACKING_CORES];	   /* where each type of core is measured */
	bool moved[PACKING_CORES]; /* it has been measured again, on a busier CPU */
};

static uint64_t add_event(struct planner *planner, const struct taskpmu_event *event)
{
	if (planner->nr_events == PACKING_MAX)
		die("ask for fewer at a time", "cannot plan more than %d events", PACKING_MAX);
	planner->plan->events[planner->nr_events] = *event;
	return bit_of(planner->nr_events++);
}

static uint64_t find_or_add(struct planner *planner, const struct taskpmu_event *event)
{
	for (size_t i = 0; i < planner->nr_events; i++) {
		if (taskpmu_event_equal(&planner->plan->events[i], event))
			return bit_of(i);
	}
	return add_event(planner, event);
}

static uint64_t add_instructions(struct planner *planner)
{
	struct taskpmu_event event;

	if (!machine_find(planner->machine, "instructions:u", &event))
		return 0;
	return find_or_add(planner, &event);
}

/* A trial sees for itself which counters the module's events take. The tables must be told. */
static void add_running(struct planner *planner)
{
	struct plan *plan = planner->plan;
	const struct cpu_choice *cpus = &plan->selection->cpus;
	struct taskpmu_event events[HELD_MAX];

	for (size_t i = 0; i < planner->nr_events; i++) {
		if (held_everywhere(plan->held, planner->machine, cpus, &plan->events[i]))
			plan->packing.running |= bit_of(i);
	}
	for_each_core(core, planner->machine) {
		size_t count = held_on_busiest(plan->held, core, cpus, events);

		plan->packing.crowd = MAX(plan->packing.crowd, MIN(count, PACKING_GROUP_MAX));
		for (size_t i = 0; !planner->trials && i < count; i++)
			plan->packing.held |= find_or_add(planner, &events[i]);
	}
}

static uint64_t add_assumed(struct planner *planner, const char *list)
{
	struct taskpmu_event events[PACKING_GROUP_MAX];
	char error[TASKPMU_EVENT_ERROR_SIZE];
	uint64_t held = 0;
	size_t count = 0;

	if (taskpmu_events_parse(planner->machine, list, events, ARRAY_SIZE(events), &count, error,
				 sizeof(error)))
		die(NULL, "%s", error);
	for (size_t i = 0; i < count; i++)
		held |= add_event(planner, &events[i]);
	return held;
}

/* Whether some PMU without a table could have a fixed counter for @event. */
static bool may_be_fixed(const struct planner *planner, const struct taskpmu_core *core,
			 const struct taskpmu_event *event)
{
	return core_counts_as(planner->machine, core, event, "cycles") ||
	       core_counts_as(planner->machine, core, event, "instructions") ||
	       core_counts_as(planner->machine, core, event, "ref-cycles");
}

static struct taskpmu_needs needs_of(const struct planner *planner, size_t type, size_t index)
{
	const struct taskpmu_core *core = taskpmu_machine_core(planner->machine, type);
	struct taskpmu_needs needs;

	taskpmu_core_needs(core, taskpmu_core_encoding(core, &planner->plan->events[index]),
			   &needs);
	return needs;
}

/* The fixed counter of event @index. The same event in other modes, at least, shares it. */
static uint64_t fixed_counter(const struct planner *planner, size_t type, size_t index)
{
	const struct taskpmu_core *core = taskpmu_machine_core(planner->machine, type);
	uint32_t number = needs_of(planner, type, index).fixed;
	const struct plan *plan = planner->plan;
	uint64_t taken = GENERAL_COUNTERS;

	for (size_t i = 0; i < index; i++) {
		uint64_t fixed = plan->packing.allowed[type][i] & ~GENERAL_COUNTERS;

		if (fixed &&
		    (number ? needs_of(planner, type, i).fixed == number :
			      core_counts_alike(core, &plan->events[i], &plan->events[index])))
			return fixed;
		taken |= fixed;
	}
	return ~taken & (taken + 1);
}

static uint64_t lowest_bits(uint64_t mask, unsigned int count)
{
	while (count_bits(mask) > count)
		mask &= ~bit_of(63 - __builtin_clzll(mask));
	return mask;
}

static uint64_t allowed_counters(const struct planner *planner, size_t type, size_t index)
{
	const struct taskpmu_core *core = taskpmu_machine_core(planner->machine, type);
	const struct taskpmu_event *event = &planner->plan->events[index];
	unsigned int general = planner->plan->general[type], copies;
	struct taskpmu_needs needs = needs_of(planner, type, index);
	uint64_t counters = needs.counters;
	bool fixed = needs.fixed;

	if (!planner->trials)
		return (counters & lowest_bits(GENERAL_COUNTERS, general)) |
		       (fixed ? fixed_counter(planner, type, index) : 0);

	/* A trial gives only their number. Vendors restrict events to the first counters. */
	copies = trial_copies(core, planner->cpu[type], event);
	counters &= lowest_bits(GENERAL_COUNTERS, general);
	if (needs.width > 1)
		return copies ? counters : 0;
	if (copies == 1 && general > 1 && may_be_fixed(planner, core, event))
		counters = 0;
	fixed = copies > count_bits(counters) && (fixed || may_be_fixed(planner, core, event));
	if (!fixed && !counters)
		counters = GENERAL_COUNTERS;
	return lowest_bits(counters, copies) | (fixed ? fixed_counter(planner, type, index) : 0);
}

static void describe_event(struct planner *planner, size_t type, size_t index)
{
	struct taskpmu_needs needs = needs_of(planner, type, index);
	struct packing *packing = &planner->plan->packing;
	struct shared *shared = packing->shared[type];

	packing->present[type] |= bit_of(index);
	packing->allowed[type][index] = allowed_counters(planner, type, index);
	if (needs.width > 1)
		packing->paired[type] |= bit_of(index);
	if (!needs.shared)
		return;
	while (shared->name && strcasecmp(shared->name, needs.shared) != 0) {
		if (++shared == packing->shared[type] + PACKING_SHARED)
			die("ask for fewer events at a time",
			    "cannot plan for more than %d kinds of register", PACKING_SHARED);
	}
	*shared = (struct shared){ needs.shared, needs.nr_shared, shared->events | bit_of(index) };
	packing->values[type][index] = needs.value;
}

static void describe_core(struct planner *planner, size_t type)
{
	const struct taskpmu_core *core = taskpmu_machine_core(planner->machine, type);
	struct plan *plan = planner->plan;

	if (!selection_uses(plan->selection, core))
		return;
	if (planner->trials)
		plan->general[type] = trial_general(planner->machine, core, planner->cpu[type]);
	else if (core->counters)
		plan->general[type] = core->counters;
	else
		die(core->cpus ? "run as root, so that a trial can find out" :
				 "name a CPU that has a 'counters' line; see 'taskpmu list --cpus'",
		    "the CPU tables do not say how many counters '%s' has", core->model);

	plan->packing.present[type] = 0;
	for (size_t i = 0; i < planner->nr_events; i++) {
		plan->packing.allowed[type][i] = 0;
		if (planner->trials && plan->packing.running & bit_of(i))
			continue;
		if (trial_has(core, &plan->events[i]))
			describe_event(planner, type, i);
	}
}

/* The first events of @group that do not run together on @cpu, or 0 if all do. */
static uint64_t try_events(const struct planner *planner, size_t type, int cpu, uint64_t group)
{
	const struct taskpmu_event *events[PACKING_MAX];
	size_t count = 0, fitted;

	group &= ~planner->plan->packing.running;
	for (uint64_t left = group; left; left &= left - 1)
		events[count++] = &planner->plan->events[first_bit(left)];
	fitted = trial_run(taskpmu_machine_core(planner->machine, type), cpu, events, count);
	return fitted == count ? 0 : lowest_bits(group, fitted + 1);
}

static void learn(struct planner *planner, size_t type, int cpu, uint64_t conflict)
{
	struct packing *packing = &planner->plan->packing;

	if (cpu != planner->cpu[type] && !planner->moved[type]) {
		planner->cpu[type] = cpu;
		planner->moved[type] = true;
		describe_core(planner, type);
		return;
	}
	if (packing->nr_conflicts == PACKING_CONFLICTS)
		die(FIX_FREE_COUNTERS, "%d plans in a row failed their trial, the last on CPU %d",
		    PACKING_CONFLICTS, cpu);

	/* The smaller the conflict, the more groups it rules out. */
	for (uint64_t left = conflict; left; left &= left - 1) {
		uint64_t without = conflict & ~bit_of(first_bit(left));

		if (try_events(planner, type, cpu, without))
			conflict = without;
	}
	packing->conflicts[packing->nr_conflicts++] = conflict;
}

/* Tries @group on every CPU of one type, and learns from the first that fails. */
static bool confirm_group(struct planner *planner, size_t type, uint64_t group)
{
	const struct taskpmu_core *core = taskpmu_machine_core(planner->machine, type);
	int cpu = -1;

	while ((cpu = core_cpu_after(core, &planner->plan->selection->cpus, cpu)) >= 0) {
		uint64_t conflict = try_events(planner, type, cpu, group);

		if (conflict) {
			learn(planner, type, cpu, conflict);
			return false;
		}
	}
	return true;
}

static bool confirm(struct planner *planner)
{
	const struct packing *packing = &planner->plan->packing;

	for (size_t type = 0; type < packing->nr_cores; type++) {
		for (size_t i = 0; i < packing->nr_groups; i++) {
			if (!confirm_group(planner, type, packing->groups[i]))
				return false;
		}
	}
	return true;
}

static void list_events(const struct plan *plan, uint64_t events, struct plan_group *group)
{
	for (; events; events &= events - 1)
		group->events[group->nr_events++] = plan->events[first_bit(events)];
}

static bool solve(struct plan *plan)
{
	const struct selection *selection = plan->selection;
	g_autofree uint64_t *ties = g_new(uint64_t, selection->nr_ties);
	uint64_t misfit;

	for (size_t i = 0; i < selection->nr_ties; i++)
		ties[i] = selection->ties[i].events;
	misfit = packing_solve(&plan->packing, ties, selection->nr_ties);
	list_events(plan, misfit, &plan->misfit);
	if (misfit && packing_fits(&plan->packing, misfit))
		list_events(plan, plan->packing.common, &plan->misfit);
	return !misfit;
}

static void list_groups(struct plan *plan)
{
	const struct packing *packing = &plan->packing;

	plan->nr_groups = packing->nr_groups;
	for (size_t i = 0; i < plan->nr_groups; i++)
		list_events(plan, packing->groups[i], &plan->groups[i]);
	if (plan->nr_groups > 1 && packing->common)
		plan->instructions = plan->events[first_bit(packing->common)].column;
}

struct plan *plan_attempt(const struct selection *selection, const char *assumed)
{
	struct plan *plan = g_new0(struct plan, 1);
	struct planner planner = { .plan = plan, .machine = selection->machine };
	struct packing *packing = &plan->packing;
	const struct taskpmu_core *core = taskpmu_machine_core(selection->machine, 0);
	bool is_here = core && core->cpus;

	plan->selection = selection;
	plan->held = is_here ? held_read(selection->machine) : NULL;
	/* A trial would take the counters that another has reserved. */
	planner.trials = is_here && !plan->held->reserved && trial_allowed(selection->machine);
	plan->watchdog = !assumed && !planner.trials && is_here && nmi_watchdog_on();

	for (size_t i = 0; i < selection->nr_events; i++)
		packing->wanted |= add_event(&planner, &selection->events[i]);
	packing->common = add_instructions(&planner);
	if (is_here)
		add_running(&planner);
	if (assumed || plan->watchdog)
		plan->assumed = add_assumed(&planner, assumed ?: "cycles");
	packing->held |= plan->assumed;
	while ((core = taskpmu_machine_core(selection->machine, packing->nr_cores))) {
		planner.cpu[packing->nr_cores] = core_cpu(core, &selection->cpus);
		describe_core(&planner, packing->nr_cores++);
	}

	do {
		if (!solve(plan))
			return plan;
	} while (planner.trials && !confirm(&planner));
	plan->confirmed = planner.trials;
	list_groups(plan);
	return plan;
}

struct plan *plan_new(const struct selection *selection, const char *assumed)
{
	struct plan *plan = plan_attempt(selection, assumed);

	if (!plan->nr_groups)
		die(FIX_FREE_COUNTERS, "no counter is free for '%s'%s", plan->misfit.events[0].name,
		    plan->misfit.nr_events > 1 ? " beside instructions, which every pass counts" :
						 "");
	return plan;
}

void plan_free(struct plan *plan)
{
	if (plan)
		held_free(plan->held);
	g_free(plan);
}
