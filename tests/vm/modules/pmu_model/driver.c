// SPDX-License-Identifier: GPL-2.0-only
/*
 * The perf driver. It changes the fields of an event in the order that the
 * kernel's x86 driver does, since that order is what a direct reader sees.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/version.h>

#include "model.h"

/* Events, and the counter that each should be on. */
struct roster {
	struct perf_event *events[MODEL_NR_COUNTERS];
	int counters[MODEL_NR_COUNTERS];
	unsigned int size;
};

struct driver {
	struct roster roster;
	bool changed; /* the hardware has yet to follow the roster */
	unsigned int disabled;
	struct perf_event *running[MODEL_NR_COUNTERS];
};

static DEFINE_PER_CPU(struct driver, drivers);
static typeof(perf_event_overflow) *deliver_sample;

struct perf_event *model_driver_event(int idx)
{
	return this_cpu_ptr(&drivers)->running[idx];
}

static unsigned int holder_of(const struct roster *roster, int idx)
{
	unsigned int i = 0;

	while (i < roster->size && roster->counters[i] != idx)
		i++;
	return i;
}

/* A stopped event keeps its counter. */
bool model_driver_taken(int idx)
{
	struct roster *roster = &this_cpu_ptr(&drivers)->roster;

	return holder_of(roster, idx) < roster->size;
}

/* Find event @i a counter, pushing others aside if need be. Fixed ones come first. */
static bool seat(struct roster *roster, unsigned int i, unsigned long *tried)
{
	unsigned long allowed = model_event_counters(roster->events[i]->hw.config & MODEL_CODE);
	unsigned int other;
	int idx;

	while (allowed & ~*tried) {
		allowed &= ~*tried;
		idx = allowed >> MODEL_MAX_GENERAL ? __fls(allowed) : __ffs(allowed);
		__set_bit(idx, tried);
		other = holder_of(roster, idx);
		if (other == roster->size || seat(roster, other, tried)) {
			roster->counters[i] = idx;
			return true;
		}
	}
	return false;
}

/* A newcomer takes the first counter that suits it, so others move often. */
static bool enrol(struct roster *roster, struct perf_event *event)
{
	unsigned long tried = 0;

	if (roster->size == MODEL_NR_COUNTERS)
		return false;
	roster->events[roster->size] = event;
	if (!seat(roster, roster->size, &tried))
		return false;
	roster->size++;
	return true;
}

static unsigned int place_of(const struct roster *roster, const struct perf_event *event)
{
	unsigned int i = 0;

	while (roster->events[i] != event)
		i++;
	return i;
}

void model_driver_assign(struct perf_event *event, int idx)
{
	struct roster *roster = &this_cpu_ptr(&drivers)->roster;

	roster->counters[place_of(roster, event)] = idx;
	event->hw.idx = idx;
	event->hw.event_base_rdpmc = idx < MODEL_MAX_GENERAL ?
					     idx :
					     (idx - MODEL_MAX_GENERAL) | MODEL_RDPMC_FIXED;
}

void model_driver_update(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	u64 raw = model_counter_read(hw->idx);
	u64 delta = (raw - local64_xchg(&hw->prev_count, raw)) & MODEL_MASK;

	model_hostile_tear();
	local64_add(delta, &event->count);
	local64_sub(delta, &hw->period_left);
}

/* Returns whether a period has ended. */
bool model_driver_reload(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	s64 left = local64_read(&hw->period_left);
	s64 period = hw->sample_period;
	bool ended = left <= 0;

	if (ended) {
		left = left <= -period ? period : left + period;
		local64_set(&hw->period_left, left);
		hw->last_period = period;
	}
	left = clamp_t(s64, left, 2, model_max_period());
	local64_set(&hw->prev_count, -left);
	model_hostile_tear();
	model_counter_write(hw->idx, -left);
	perf_event_update_userpage(event);
	return ended;
}

void model_driver_start(struct perf_event *event, int flags)
{
	struct hw_perf_event *hw = &event->hw;

	if (!(hw->state & PERF_HES_STOPPED))
		return;
	if (hw->idx < 0) {
		hw->state &= ~PERF_HES_ARCH;
		return;
	}
	if (flags & PERF_EF_RELOAD)
		model_driver_reload(event);
	hw->state = 0;
	model_hostile_tear();
	this_cpu_ptr(&drivers)->running[hw->idx] = event;
	model_counter_select(hw->idx, hw->config);
}

void model_driver_start_all(void)
{
	struct roster *roster = &this_cpu_ptr(&drivers)->roster;
	unsigned int i;

	for (i = 0; i < roster->size; i++)
		if (roster->events[i]->hw.state & PERF_HES_UPTODATE)
			model_driver_start(roster->events[i], PERF_EF_RELOAD);
}

void model_driver_stop(struct perf_event *event, int flags)
{
	struct hw_perf_event *hw = &event->hw;

	if (!(hw->state & PERF_HES_STOPPED)) {
		model_counter_select(hw->idx, 0);
		this_cpu_ptr(&drivers)->running[hw->idx] = NULL;
		hw->state |= PERF_HES_STOPPED;
		model_hostile_tear();
	}
	if (flags & PERF_EF_UPDATE && !(hw->state & PERF_HES_UPTODATE)) {
		model_driver_update(event);
		hw->state |= PERF_HES_UPTODATE;
	}
}

void model_driver_overflow(struct pt_regs *regs)
{
	struct perf_sample_data sample;
	struct perf_event *event;
	int idx;

	model_freeze();
	for (idx = 0; idx < MODEL_NR_COUNTERS; idx++) {
		event = model_driver_event(idx);
		if (!event || !model_counter_overflowed(idx))
			continue;
		model_driver_update(event);
		if (!model_driver_reload(event))
			continue;
		perf_sample_data_init(&sample, 0, event->hw.last_period);
		if (deliver_sample(event, &sample, regs))
			model_driver_stop(event, 0);
	}
	model_thaw();
}

static void follow_roster(struct roster *roster)
{
	struct perf_event *event;
	unsigned long movers = 0;
	unsigned int i;

	for (i = 0; i < roster->size; i++) {
		event = roster->events[i];
		if (event->hw.idx == roster->counters[i])
			continue;
		__set_bit(i, &movers);
		if (event->hw.idx < 0)
			continue;
		/* PERF_HES_ARCH marks an event that is to stay stopped. */
		if (event->hw.state & PERF_HES_STOPPED)
			event->hw.state |= PERF_HES_ARCH;
		model_driver_stop(event, PERF_EF_UPDATE);
	}
	for_each_set_bit(i, &movers, roster->size) {
		event = roster->events[i];
		model_driver_assign(event, roster->counters[i]);
		if (!(event->hw.state & PERF_HES_ARCH))
			model_driver_start(event, PERF_EF_RELOAD);
	}
}

static void pmu_disable(struct pmu *pmu)
{
	if (!this_cpu_ptr(&drivers)->disabled++)
		model_freeze();
}

static void pmu_enable(struct pmu *pmu)
{
	struct driver *driver = this_cpu_ptr(&drivers);

	if (--driver->disabled)
		return;
	if (driver->changed)
		follow_roster(&driver->roster);
	driver->changed = false;
	model_thaw();
}

/* perf calls this with the PMU disabled; the event starts in pmu_enable(). */
static int event_add(struct perf_event *event, int flags)
{
	struct driver *driver = this_cpu_ptr(&drivers);

	if (!enrol(&driver->roster, event))
		return -EINVAL;
	event->hw.idx = -1;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (!(flags & PERF_EF_START))
		event->hw.state |= PERF_HES_ARCH;
	driver->changed = true;
	return 0;
}

static void event_del(struct perf_event *event, int flags)
{
	struct roster *roster = &this_cpu_ptr(&drivers)->roster;
	unsigned int i = place_of(roster, event);

	model_driver_stop(event, PERF_EF_UPDATE);
	roster->size--;
	roster->events[i] = roster->events[roster->size];
	roster->counters[i] = roster->counters[roster->size];
	perf_event_update_userpage(event);
}

static void event_read(struct perf_event *event)
{
	if (!(event->hw.state & PERF_HES_UPTODATE))
		model_driver_update(event);
}

static bool group_fits(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	struct roster roster = {};

	if (leader == event)
		return true;
	if (!is_software_event(leader) && (leader->pmu != event->pmu || !enrol(&roster, leader)))
		return false;
	for_each_sibling_event(sibling, leader)
		if (sibling->pmu == event->pmu && !enrol(&roster, sibling))
			return false;
	return enrol(&roster, event);
}

static bool on_other_core_type(struct pmu *pmu, int cpu)
{
	return model_is_atom(cpu) != to_model_pmu(pmu)->atom;
}

static int event_init(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;
	struct hw_perf_event *hw = &event->hw;
	int code;

	if (attr->type != event->pmu->type && attr->type != PERF_TYPE_HARDWARE &&
	    attr->type != PERF_TYPE_HW_CACHE)
		return -ENOENT;
	if (event->cpu >= 0 && on_other_core_type(event->pmu, event->cpu))
		return -ENOENT;
	if (attr->precise_ip || has_branch_stack(event))
		return -EOPNOTSUPP;
	code = model_event_code(attr, to_model_pmu(event->pmu)->atom);
	if (code < 0)
		return code;

	hw->idx = -1;
	hw->config = code | (attr->exclude_user ? 0 : MODEL_USER) |
		     (attr->exclude_kernel ? 0 : MODEL_KERNEL);
	if (!is_sampling_event(event)) {
		hw->sample_period = model_max_period();
		hw->last_period = hw->sample_period;
		local64_set(&hw->period_left, hw->sample_period);
	}
	return group_fits(event) ? 0 : -EINVAL;
}

#if KERNEL_VERSION(6, 2, 0) > LINUX_VERSION_CODE
static int event_matches_cpu(struct perf_event *event)
{
	return !on_other_core_type(event->pmu, smp_processor_id());
}
#endif

int model_driver_register(struct model_pmu *model, const char *name, int type)
{
	model->pmu = (struct pmu)
	{
		.module = THIS_MODULE, .task_ctx_nr = perf_hw_context,
		.capabilities = model->hybrid ? PERF_PMU_CAP_EXTENDED_HW_TYPE : 0,
		.attr_groups = model_groups, .pmu_enable = pmu_enable, .pmu_disable = pmu_disable,
		.event_init = event_init, .add = event_add, .del = event_del,
		.start = model_driver_start, .stop = model_driver_stop, .read = event_read,
#if KERNEL_VERSION(6, 2, 0) > LINUX_VERSION_CODE
		.filter_match = event_matches_cpu,
#else
		.filter = on_other_core_type,
#endif
	};
#ifdef PERF_PMU_CAP_HETEROGENEOUS_CPUS
	/* Without it, perf takes only one core PMU per boot. */
	model->pmu.capabilities |= PERF_PMU_CAP_HETEROGENEOUS_CPUS;
#endif
	return perf_pmu_register(&model->pmu, name, type);
}

/* Core PMU drivers are built in, so perf does not export the way to deliver a sample. */
int model_driver_init(void)
{
	struct kprobe probe = { .symbol_name = "perf_event_overflow",
				.flags = KPROBE_FLAG_DISABLED };
	int err = register_kprobe(&probe);

	if (err)
		return err;
	deliver_sample = (void *)probe.addr;
	unregister_kprobe(&probe);
	return 0;
}
