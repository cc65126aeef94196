// SPDX-License-Identifier: GPL-2.0-only
/* Reserving counters through perf, and the reads that cannot fail. */
#include "counter.h"

#include <linux/slab.h>

/* A storm of NMIs must not hold a CPU for ever. */
#define MAX_TRIES	16
#define AUDIT_TRIES	3

struct counter {
	struct hlist_node link;
	struct perf_event *event;
	struct taskpmu_encoding encoding;
	u32 modes;
	unsigned int nr_users;
};

static DEFINE_PER_CPU(struct hlist_head, counters);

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

static bool reads_agree(struct perf_event *event, u64 *total)
{
	u64 before, after, limit = taskpmu_counter_mask(event) / 2;

	before = taskpmu_counter_read(event, true);
	taskpmu_arch_barrier();
	*total = taskpmu_counter_read(event, false);
	taskpmu_arch_barrier();
	after = taskpmu_counter_read(event, true);
	/* A direct read that is too low wraps at the counter's width. */
	return *total - before <= limit && after - *total <= limit;
}

/*
 * Give perf's @total. True if it lies between two direct reads. A wrong way of
 * reading fails every time, and a verdict against it lasts as long as the set.
 */
bool taskpmu_counter_audit(struct perf_event *event, u64 *total)
{
	unsigned int tries;

	for (tries = 0; tries < AUDIT_TRIES; tries++)
		if (reads_agree(event, total))
			return true;
	return false;
}

/* Only the overflow interrupt makes a narrow counter's total 64 bits wide. */
static bool wraps_unseen(const struct perf_event *event)
{
	return event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT &&
	       taskpmu_counter_mask(event) <= U32_MAX;
}

struct preparation {
	struct perf_event_attr attr;
	bool plain;
};

static void prepare_here(void *data)
{
	struct preparation *prepared = data;

	prepared->plain = taskpmu_arch_prepare(&prepared->attr);
}

static struct perf_event_attr attr_of(const struct taskpmu_encoding *encoding, u32 modes)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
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
}

/* Not under the hotplug lock, which some of those other PMUs take to open an event. */
bool taskpmu_counter_foreign(const struct taskpmu_event *spec)
{
	struct perf_event_attr attr;
	struct perf_event *event;
	bool foreign = false;
	unsigned int i;

	for (i = 0; i < spec->nr_encodings && !foreign; i++) {
		attr = attr_of(&spec->encoding[i], spec->modes);
		if (attr.type < PERF_TYPE_MAX) {
			foreign = attr.type != PERF_TYPE_HARDWARE &&
				  attr.type != PERF_TYPE_HW_CACHE && attr.type != PERF_TYPE_RAW;
			continue;
		}
		event = perf_event_create_kernel_counter(&attr, raw_smp_processor_id(), NULL, NULL,
							 NULL);
		if (IS_ERR(event))
			continue;
		foreign = event->pmu->task_ctx_nr != perf_hw_context;
		perf_event_release_kernel(event);
	}
	return foreign;
}

static struct perf_event *open_encoding(const struct taskpmu_encoding *encoding, u32 modes,
					unsigned int cpu)
{
	struct preparation prepared = { attr_of(encoding, modes) };
	struct perf_event *event;
	int err;

	smp_call_function_single(cpu, prepare_here, &prepared, true);
	if (!prepared.plain)
		return ERR_PTR(-EOPNOTSUPP);

	event = perf_event_create_kernel_counter(&prepared.attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(event)) {
		err = PTR_ERR(event);
		if (err == -EBUSY)
			return ERR_PTR(-ENOSPC);
		/* Drivers have many ways to say that they lack an event. */
		return ERR_PTR(err == -ENOMEM ? err : -ENOENT);
	}

	err = -EOPNOTSUPP;
	if (event->pmu->task_ctx_nr != perf_hw_context || event->cpu != cpu || wraps_unseen(event))
		goto release;
	err = -ENOENT;
	if (!taskpmu_arch_has(event))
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

static struct perf_event *share_encoding(const struct taskpmu_encoding *encoding, u32 modes,
					 unsigned int cpu)
{
	struct perf_event *event;
	struct counter *counter;

	hlist_for_each_entry(counter, per_cpu_ptr(&counters, cpu), link) {
		if (counter->modes == modes && taskpmu_encoding_eq(&counter->encoding, encoding)) {
			counter->nr_users++;
			return counter->event;
		}
	}

	counter = kmalloc(sizeof(*counter), GFP_KERNEL);
	if (!counter)
		return ERR_PTR(-ENOMEM);
	event = open_encoding(encoding, modes, cpu);
	if (IS_ERR(event)) {
		kfree(counter);
		return event;
	}
	counter->event = event;
	counter->encoding = *encoding;
	counter->modes = modes;
	counter->nr_users = 1;
	hlist_add_head(&counter->link, per_cpu_ptr(&counters, cpu));
	return event;
}

struct perf_event *taskpmu_counter_open(const struct taskpmu_event *spec, unsigned int cpu)
{
	struct perf_event *event = ERR_PTR(-ENOENT);
	unsigned int i;

	for (i = 0; i < spec->nr_encodings && PTR_ERR(event) == -ENOENT; i++)
		event = share_encoding(&spec->encoding[i], spec->modes, cpu);
	return event;
}

void taskpmu_counter_close(struct perf_event *event, unsigned int cpu)
{
	struct counter *counter;

	hlist_for_each_entry(counter, per_cpu_ptr(&counters, cpu), link)
		if (counter->event == event)
			break;
	if (WARN_ON_ONCE(!counter) || --counter->nr_users)
		return;
	hlist_del(&counter->link);
	perf_event_release_kernel(event);
	kfree(counter);
}
