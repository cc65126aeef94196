// SPDX-License-Identifier: GPL-2.0-only
/*
 * The perf driver. It changes the fields of an event in the order that the
 * kernel's x86 driver does, since that order is what a direct reader sees.
 */
#include <linux/module.h>

#include "model.h"

struct driver {
	struct perf_event *events[MODEL_NR_COUNTERS];
};

static DEFINE_PER_CPU(struct driver, drivers);

/* The event that has counter @idx, even if it is stopped. */
struct perf_event *model_driver_event(int idx)
{
	return this_cpu_ptr(&drivers)->events[idx];
}

/* An @event of NULL frees the counter. */
void model_driver_assign(struct perf_event *event, int idx)
{
	this_cpu_ptr(&drivers)->events[idx] = event;
	if (!event)
		return;
	event->hw.idx = idx;
	event->hw.event_base_rdpmc = idx;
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

void model_driver_reload(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	s64 left = local64_read(&hw->period_left);

	if (left <= 0) {
		left = MODEL_MAX_PERIOD;
		local64_set(&hw->period_left, left);
	}
	left = max_t(s64, left, 2);
	local64_set(&hw->prev_count, -left);
	model_hostile_tear();
	model_counter_write(hw->idx, -left);
}

void model_driver_start(struct perf_event *event, int flags)
{
	struct hw_perf_event *hw = &event->hw;

	if (!(hw->state & PERF_HES_STOPPED))
		return;
	model_driver_reload(event);
	hw->state = 0;
	model_hostile_tear();
	model_counter_select(hw->idx, hw->config);
}

void model_driver_start_all(void)
{
	int idx;

	for (idx = 0; idx < MODEL_NR_COUNTERS; idx++)
		if (model_driver_event(idx))
			model_driver_start(model_driver_event(idx), PERF_EF_RELOAD);
}

void model_driver_stop(struct perf_event *event, int flags)
{
	struct hw_perf_event *hw = &event->hw;

	if (hw->state & PERF_HES_STOPPED)
		return;
	model_counter_select(hw->idx, 0);
	hw->state |= PERF_HES_STOPPED;
	model_hostile_tear();
	model_driver_update(event);
	hw->state |= PERF_HES_UPTODATE;
}

void model_driver_overflow(void)
{
	struct perf_event *event;
	int idx;

	model_freeze();
	for (idx = 0; idx < MODEL_NR_COUNTERS; idx++) {
		event = model_driver_event(idx);
		if (!event || event->hw.state || !model_counter_overflowed(idx))
			continue;
		model_driver_update(event);
		model_driver_reload(event);
	}
	model_thaw();
}

static void pmu_disable(struct pmu *pmu)
{
	model_freeze();
}

static void pmu_enable(struct pmu *pmu)
{
	model_thaw();
}

static int event_add(struct perf_event *event, int flags)
{
	int idx = 0;

	while (model_driver_event(idx))
		if (++idx == MODEL_NR_COUNTERS)
			return -EINVAL;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	model_driver_assign(event, idx);
	if (flags & PERF_EF_START)
		model_driver_start(event, PERF_EF_RELOAD);
	return 0;
}

static void event_del(struct perf_event *event, int flags)
{
	model_driver_stop(event, PERF_EF_UPDATE);
	model_driver_assign(NULL, event->hw.idx);
}

static void event_read(struct perf_event *event)
{
	if (!(event->hw.state & PERF_HES_UPTODATE))
		model_driver_update(event);
}

static int event_init(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;
	struct hw_perf_event *hw = &event->hw;
	int code = model_event_code(attr);

	if (code < 0)
		return code;
	hw->config = code | (attr->exclude_user ? 0 : MODEL_USER) |
		     (attr->exclude_kernel ? 0 : MODEL_KERNEL);
	if (is_sampling_event(event))
		return -EOPNOTSUPP;
	hw->sample_period = MODEL_MAX_PERIOD;
	local64_set(&hw->period_left, hw->sample_period);
	return 0;
}

struct pmu model_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_hw_context,
#ifdef PERF_PMU_CAP_HETEROGENEOUS_CPUS
	/* Without it, perf takes only one core PMU per boot. */
	.capabilities = PERF_PMU_CAP_HETEROGENEOUS_CPUS,
#endif
	.attr_groups = model_groups,
	.pmu_enable = pmu_enable,
	.pmu_disable = pmu_disable,
	.event_init = event_init,
	.add = event_add,
	.del = event_del,
	.start = model_driver_start,
	.stop = model_driver_stop,
	.read = event_read,
};
