// SPDX-License-Identifier: GPL-2.0-only
/* Starting, joining and ending the counter set. */
#include "set.h"

#include <linux/module.h>
#include <linux/slab.h>
#include <linux/suspend.h>

#include "cpu.h"
#include "exit.h"
#include "hooks.h"

struct taskpmu_set taskpmu_set = {
	.users = LIST_HEAD_INIT(taskpmu_set.users),
};

static bool suspending;

struct taskpmu_request *taskpmu_request_alloc(void)
{
	struct taskpmu_request *request = kzalloc(sizeof(*request), GFP_KERNEL);

	if (!request)
		return NULL;
	cpumask_copy(&request->cpus, cpu_possible_mask);
	request->bad_event = -1;
	return request;
}

static int refuse(struct taskpmu_request *request, int err, const char *why)
{
	request->error = why;
	return err;
}

/* Only kernel code can ask for @a by its name alone. */
static bool same_event(const struct taskpmu_event *a, const struct taskpmu_event *b)
{
	const struct taskpmu_encoding *x = a->encoding, *y = b->encoding;
	unsigned int i;

	if (!a->nr_encodings)
		return a->modes == b->modes && !strcmp(a->name, b->name);
	if (a->modes != b->modes || a->nr_encodings != b->nr_encodings)
		return false;
	for (i = 0; i < a->nr_encodings; i++, x++, y++)
		if (x->type != y->type || x->config != y->config || x->config1 != y->config1 ||
		    x->config2 != y->config2)
			return false;
	return true;
}

static int match(struct taskpmu_request *request)
{
	unsigned int i, j;

	for (i = 0; i < request->nr_events; i++) {
		for (j = 0; j < taskpmu_nr_events; j++)
			if (same_event(&request->events[i], &taskpmu_set.events[j]))
				break;
		if (j == taskpmu_nr_events) {
			request->bad_event = i;
			return refuse(request, -EBUSY,
				      "a counter set without this event is running");
		}
		request->index[i] = j;
	}
	if (!request->join && !cpumask_equal(&request->cpus, &taskpmu_set.cpus))
		return refuse(request, -EBUSY, "a counter set for other CPUs is running");
	return 0;
}

/* The events that count user mode alone come first. */
static void place_events(struct taskpmu_request *request)
{
	unsigned int i, user = 0, other = 0;

	for (i = 0; i < request->nr_events; i++)
		other += request->events[i].modes == TASKPMU_MODE_USER;
	taskpmu_nr_user_events = other;
	taskpmu_nr_events = request->nr_events;

	for (i = 0; i < request->nr_events; i++) {
		bool is_user = request->events[i].modes == TASKPMU_MODE_USER;
		unsigned int index = is_user ? user++ : other++;

		request->index[i] = index;
		taskpmu_set.index[i] = index;
		taskpmu_set.events[index] = request->events[i];
	}
}

static int start_counters(struct taskpmu_request *request)
{
	int err, bad = -1, i;

	err = taskpmu_cpu_start(taskpmu_set.events, &taskpmu_set.cpus, &bad);
	for (i = 0; i < request->nr_events; i++)
		if (request->index[i] == bad)
			request->bad_event = i;

	switch (err) {
	case -ENOENT:
		return refuse(request, err, "no CPU can count this event");
	case -ENOSPC:
		return refuse(request, err, "no counter is free for this event");
	case -EOPNOTSUPP:
		return refuse(
			request, err,
			"this event is not a plain counter of a core PMU, or that has no overflow interrupt");
	case -ENXIO:
		return refuse(request, -EINVAL, "none of these CPUs is online");
	default:
		return err;
	}
}

static int start(struct taskpmu_request *request)
{
	static u64 last_id;
	struct taskpmu_set *set = &taskpmu_set;
	int err;

	if (suspending)
		return refuse(request, -EAGAIN, "the machine is suspending");
	if (taskpmu_account_clock_init())
		return refuse(request, -EOPNOTSUPP,
			      "the kernel does not know the rate of the CPU's clock");
	if (!try_module_get(THIS_MODULE))
		return refuse(request, -ENODEV, "the module is being unloaded");

	place_events(request);
	cpumask_copy(&set->cpus, &request->cpus);
	set->all_cpus = cpumask_equal(&set->cpus, cpu_possible_mask);
	set->max_exited = READ_ONCE(taskpmu_max_exited);
	atomic_set(&taskpmu_doubt, 0);

	err = taskpmu_record_start(READ_ONCE(taskpmu_max_tasks));
	if (err)
		goto put_module;
	err = taskpmu_cpu_alloc();
	if (err)
		goto stop_records;
	taskpmu_exit_start(set->max_exited);
	err = taskpmu_hooks_attach();
	if (err) {
		refuse(request, err, "cannot attach to the kernel's tracepoints");
		goto free_cpus;
	}
	err = taskpmu_record_adopt_all(taskpmu_exit_queue);
	if (err)
		goto detach;
	set->start_ns = ktime_get_ns();
	set->keep_ns = set->start_ns;
	err = start_counters(request);
	if (err)
		goto detach;

	/* The time keeps the IDs apart when the module is loaded again. */
	last_id = max(last_id + 1, set->start_ns);
	/* Pairs with the readers that do without the mutex. */
	smp_store_release(&set->id, last_id);
	return 0;

detach:
	taskpmu_hooks_detach();
free_cpus:
	taskpmu_exit_stop();
	taskpmu_cpu_free();
stop_records:
	taskpmu_record_stop();
put_module:
	module_put(THIS_MODULE);
	return err;
}

static void end(void)
{
	unsigned long readers;

	WRITE_ONCE(taskpmu_set.id, 0);
	readers = get_state_synchronize_rcu();
	taskpmu_cpu_stop();
	taskpmu_hooks_detach();
	/* Wait for those who have seen the ID. */
	cond_synchronize_rcu(readers);
	taskpmu_exit_stop();
	taskpmu_cpu_free();
	taskpmu_record_stop();
	module_put(THIS_MODULE);
}

static bool has_bare_name(const struct taskpmu_request *request)
{
	unsigned int i;

	for (i = 0; i < request->nr_events; i++)
		if (!request->events[i].nr_encodings)
			return true;
	return false;
}

int taskpmu_set_request(struct taskpmu_request *request)
{
	lockdep_assert_held(&taskpmu_mutex);
	if (taskpmu_set.id)
		return match(request);
	if (request->join || has_bare_name(request))
		return refuse(request, -ESRCH, "no counter set is running");
	return start(request);
}

void taskpmu_set_check(void)
{
	if (taskpmu_set.id && !taskpmu_set.keep && list_empty(&taskpmu_set.users))
		end();
}

void taskpmu_set_join(struct taskpmu_user *user)
{
	list_add_tail(&user->link, &taskpmu_set.users);
}

void taskpmu_set_leave(struct taskpmu_user *user)
{
	list_del(&user->link);
	taskpmu_set_check();
}

void taskpmu_set_keep(bool keep, bool share)
{
	taskpmu_set.keep = keep;
	WRITE_ONCE(taskpmu_set.share, share);
	taskpmu_exit_keep(keep ? taskpmu_set.max_exited : 0);
}

/* The boot CPU stays online through a suspend, but loses its counters. */
static int on_pm(struct notifier_block *block, unsigned long action, void *data)
{
	mutex_lock(&taskpmu_mutex);
	suspending = action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE ||
		     action == PM_RESTORE_PREPARE;
	if (taskpmu_set.id && suspending)
		taskpmu_cpu_stop();
	else if (taskpmu_set.id)
		taskpmu_cpu_resume();
	mutex_unlock(&taskpmu_mutex);
	return NOTIFY_OK;
}

static struct notifier_block pm_notifier = { .notifier_call = on_pm };

int __init taskpmu_set_init(void)
{
	int err;

	taskpmu_wq = alloc_workqueue("taskpmu", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!taskpmu_wq)
		return -ENOMEM;
	err = register_pm_notifier(&pm_notifier);
	if (err)
		destroy_workqueue(taskpmu_wq);
	return err;
}

void taskpmu_set_exit(void)
{
	unregister_pm_notifier(&pm_notifier);
	taskpmu_exit_sync();
	destroy_workqueue(taskpmu_wq);
}
