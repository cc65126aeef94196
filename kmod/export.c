// SPDX-License-Identifier: GPL-2.0-only
/* The interface for other kernel code. <linux/taskpmu.h> documents it. */
#include "account.h"

#include <linux/export.h>
#include <linux/slab.h>

#include "set.h"
#include "slice.h"
#include "snapshot.h"

struct taskpmu_hold {
	struct taskpmu_user user;
	struct taskpmu_listener listener;
};

static bool is_valid(const struct taskpmu_event *event)
{
	return event->modes && !(event->modes & ~(TASKPMU_MODE_USER | TASKPMU_MODE_KERNEL)) &&
	       event->nr_encodings <= TASKPMU_MAX_ENCODINGS &&
	       memchr(event->name, 0, sizeof(event->name));
}

static int join(struct taskpmu_hold *hold, const struct taskpmu_event *events,
		unsigned int nr_events)
{
	struct taskpmu_request *request = taskpmu_request_alloc();
	struct taskpmu_set *set;

	if (!request)
		return -ENOMEM;
	request->who = hold->user;
	request->nr_events = nr_events;
	memcpy(request->events, events, nr_events * sizeof(*events));

	taskpmu_set_lock();
	set = taskpmu_request_grant(request, NULL);
	if (!IS_ERR(set)) {
		hold->user.slots = request->slots;
		taskpmu_set_join(set, &hold->user);
	}
	taskpmu_set_unlock();

	hold->listener.set = set;
	hold->listener.nr_events = nr_events;
	memcpy(hold->listener.index, request->index, sizeof(request->index));
	taskpmu_request_free(request);
	return PTR_ERR_OR_ZERO(set);
}

struct taskpmu_hold *taskpmu_hold(const char *name, const struct taskpmu_event *events,
				  unsigned int nr_events)
{
	struct taskpmu_hold *hold;
	unsigned int i;
	int err;

	if (nr_events > TASKPMU_MAX_EVENTS)
		return ERR_PTR(-EINVAL);
	for (i = 0; i < nr_events; i++)
		if (!is_valid(&events[i]))
			return ERR_PTR(-EINVAL);

	hold = kzalloc(sizeof(*hold), GFP_KERNEL);
	if (!hold)
		return ERR_PTR(-ENOMEM);
	strscpy(hold->user.name, name, sizeof(hold->user.name));
	hold->user.privileged = true;
	err = join(hold, events, nr_events);
	if (!err)
		return hold;
	kfree(hold);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(taskpmu_hold);

void taskpmu_release(struct taskpmu_hold *hold)
{
	taskpmu_set_lock();
	taskpmu_slice_listen(&hold->listener, NULL, NULL);
	taskpmu_set_leave(hold->listener.set, &hold->user);
	taskpmu_set_unlock();
	kfree(hold);
}
EXPORT_SYMBOL_GPL(taskpmu_release);

int taskpmu_read_task(struct taskpmu_hold *hold, struct task_struct *task,
		      struct taskpmu_counts *counts)
{
	const struct taskpmu_reader everything = { .set = hold->listener.set, .privileged = true };
	struct taskpmu_row row;

	taskpmu_set_lock();
	row.record = taskpmu_record_find(everything.set, task);
	if (row.record)
		taskpmu_snapshot_task(&everything, &row);
	taskpmu_set_unlock();
	if (!row.record)
		return -ENOBUFS;

	taskpmu_slice_counts(&hold->listener, taskpmu_usage_own(&row.usage), counts);
	return 0;
}
EXPORT_SYMBOL_GPL(taskpmu_read_task);

int taskpmu_read_current(struct taskpmu_hold *hold, struct taskpmu_counts *counts)
{
	struct taskpmu_record *record;
	unsigned long flags;

	if (in_nmi())
		return -EBUSY;

	local_irq_save(flags);
	record = taskpmu_account_current(hold->listener.set);
	if (record)
		taskpmu_slice_counts(&hold->listener, taskpmu_usage_own(&record->usage), counts);
	local_irq_restore(flags);
	return record ? 0 : -ENOBUFS;
}
EXPORT_SYMBOL_GPL(taskpmu_read_current);

void taskpmu_on_switch(struct taskpmu_hold *hold, taskpmu_slice_fn fn, void *data)
{
	taskpmu_set_lock();
	taskpmu_slice_listen(&hold->listener, fn, data);
	taskpmu_set_unlock();
}
EXPORT_SYMBOL_GPL(taskpmu_on_switch);
