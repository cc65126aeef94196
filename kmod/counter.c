// SPDX-License-Identifier: GPL-2.0-only
/* Reserving counters through perf, and the reads that cannot fail. */
#include "counter.h"

/* A storm of NMIs must not hold a CPU for ever. */
#define MAX_TRIES 16

u64 taskpmu_counter_read(struct perf_event *event, bool direct)
{
	unsigned int tries = direct ? MAX_TRIES : 0;
	u64 total;

	while (!taskpmu_counter_stopped(event)) {
		if (!tries--) {
			event->pmu->read(event);
			break;
		}
		if (taskpmu_counter_try(event, taskpmu_counter_mask(event), true, &total))
			return total;
	}
	return local64_read(&event->count);
}

/* Give perf's @total. True if it lies between two direct reads. */
bool taskpmu_counter_audit(struct perf_event *event, u64 *total)
{
	u64 before, after, limit = taskpmu_counter_mask(event) / 2;

	before = taskpmu_counter_read(event, true);
	*total = taskpmu_counter_read(event, false);
	after = taskpmu_counter_read(event, true);
	/* A direct read that is too low wraps at the counter's width. */
	return *total - before <= limit && after - *total <= limit;
}

static struct perf_event *open_encoding(const struct taskpmu_encoding *encoding, u32 modes,
					unsigned int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = encoding->type,
		.config = encoding->config,
		.config1 = encoding->config1,
		.config2 = encoding->config2,
		.pinned = 1,
		.disabled = 1,
		.exclude_user = !(modes & TASKPMU_MODE_USER),
		.exclude_kernel = !(modes & TASKPMU_MODE_KERNEL),
		.exclude_hv = 1,
		/* Apple's PMU insists, and so does a mediated guest PMU. */
		.exclude_guest = 1,
	};
	struct perf_event *event;
	int err;

	if (attr.type == PERF_TYPE_SOFTWARE || attr.type == PERF_TYPE_TRACEPOINT ||
	    attr.type == PERF_TYPE_BREAKPOINT || !taskpmu_arch_prepare(&attr))
		return ERR_PTR(-EOPNOTSUPP);

	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(event)) {
		err = PTR_ERR(event);
		if (err == -EBUSY)
			return ERR_PTR(-ENOSPC);
		/* Drivers have many ways to say that they lack an event. */
		return ERR_PTR(err == -ENOMEM ? err : -ENOENT);
	}

	err = -EOPNOTSUPP;
	if (event->pmu->task_ctx_nr != perf_hw_context || event->cpu != cpu)
		goto release;

	/* With no free counter, a pinned event goes into the error state. */
	perf_event_enable(event);
	err = -ENOSPC;
	if (READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE)
		goto release;
	return event;

release:
	perf_event_release_kernel(event);
	return ERR_PTR(err);
}

/*
 * Runs on @cpu. Fails with ENOENT if this CPU lacks the event, or with ENOSPC,
 * EOPNOTSUPP or ENOMEM.
 */
struct perf_event *taskpmu_counter_open(const struct taskpmu_event *spec, unsigned int cpu)
{
	struct perf_event *event = ERR_PTR(-ENOENT);
	unsigned int i;

	for (i = 0; i < spec->nr_encodings && PTR_ERR(event) == -ENOENT; i++)
		event = open_encoding(&spec->encoding[i], spec->modes, cpu);
	return event;
}
