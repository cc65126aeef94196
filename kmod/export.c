// SPDX-License-Identifier: GPL-2.0-only
/* The interface for other kernel code. <linux/taskpmu.h> documents it. */
#include "cut.h"

#include <linux/export.h>
#include <linux/slab.h>

#include "set.h"
#include "slice.h"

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
	int err;

	if (!request)
		return -ENOMEM;
	request->nr_events = nr_events;
	memcpy(request->events, events, nr_events * sizeof(*events));

	mutex_lock(&taskpmu_mutex);
	err = taskpmu_set_request(request);
	if (!err)
		taskpmu_set_join(&hold->user);
	mutex_unlock(&taskpmu_mutex);

	hold->listener.nr_events = nr_events;
	memcpy(hold->listener.index, request->index, sizeof(request->index));
	kfree(request);
	return err;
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
	/* Built in, the caller's initcall may come before ours. */
	if (!READ_ONCE(taskpmu_wq))
		return ERR_PTR(-EAGAIN);

	hold = kzalloc(sizeof(*hold), GFP_KERNEL);
	if (!hold)
		return ERR_PTR(-ENOMEM);
	strscpy(hold->user.name, name, sizeof(hold->user.name));
	err = join(hold, events, nr_events);
	if (!err)
		return hold;
	kfree(hold);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(taskpmu_hold);

void taskpmu_release(struct taskpmu_hold *hold)
{
	mutex_lock(&taskpmu_mutex);
	taskpmu_slice_listen(&hold->listener, NULL, NULL);
	taskpmu_set_leave(&hold->user);
	mutex_unlock(&taskpmu_mutex);
	kfree(hold);
}
EXPORT_SYMBOL_GPL(taskpmu_release);

int taskpmu_read_task(struct taskpmu_hold *hold, struct task_struct *task,
		      struct taskpmu_counts *counts)
{
	static const struct taskpmu_view everything = { .privileged = true };
	struct taskpmu_record *record;
	struct taskpmu_sheet sheet;

	mutex_lock(&taskpmu_mutex);
	record = taskpmu_record_find(task);
	if (record)
		taskpmu_cut_task(&everything, record, &sheet);
	mutex_unlock(&taskpmu_mutex);
	if (!record)
		return -ENOBUFS;

	taskpmu_slice_counts(&hold->listener, taskpmu_sheet_own(&sheet), counts);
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
	record = taskpmu_account_current();
	if (record)
		taskpmu_slice_counts(&hold->listener, taskpmu_sheet_own(&record->sheet), counts);
	local_irq_restore(flags);
	return record ? 0 : -ENOBUFS;
}
EXPORT_SYMBOL_GPL(taskpmu_read_current);

void taskpmu_on_switch(struct taskpmu_hold *hold, taskpmu_slice_fn fn, void *data)
{
	mutex_lock(&taskpmu_mutex);
	taskpmu_slice_listen(&hold->listener, fn, data);
	mutex_unlock(&taskpmu_mutex);
}
EXPORT_SYMBOL_GPL(taskpmu_on_switch);
