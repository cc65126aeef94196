// SPDX-License-Identifier: GPL-2.0-only
/* Starting, joining and ending the counter set. */
#include "set.h"

#include <linux/module.h>
#include <linux/slab.h>
#include <linux/suspend.h>

#include "hooks.h"
#include "task.h"

#define MAX_LIMIT (4U << 20)

static DEFINE_MUTEX(mutex);
static struct taskpmu_set __rcu *running;
static struct taskpmu_set *ended; /* to be freed once the mutex is unlocked */
static struct workqueue_struct *wq;
static bool suspending;

static unsigned int max_tasks = 128 << 10;
static unsigned int max_exited = 64 << 10;

static int set_limit(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, MAX_LIMIT);
}

static const struct kernel_param_ops limit_ops = {
	.set = set_limit,
	.get = param_get_uint,
};

module_param_cb(max_tasks, &limit_ops, &max_tasks, 0644);
MODULE_PARM_DESC(max_tasks, "Most tasks that have a record, from the next counter set on");
module_param_cb(max_exited, &limit_ops, &max_exited, 0644);
MODULE_PARM_DESC(max_exited,
		 "Most exited tasks in a queue or a kept set, from the next counter set on");

unsigned int taskpmu_set_max_tasks(const struct taskpmu_set *set)
{
	return set ? set->records.max : READ_ONCE(max_tasks);
}

unsigned int taskpmu_set_max_exited(const struct taskpmu_set *set)
{
	return set ? set->max_exited : READ_ONCE(max_exited);
}

struct taskpmu_set *taskpmu_set_running(void)
{
	return rcu_dereference_check(running, lockdep_is_held(&mutex) || irqs_disabled());
}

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

static int match(const struct taskpmu_set *set, struct taskpmu_request *request)
{
	unsigned int i, j;

	for (i = 0; i < request->nr_events; i++) {
		for (j = 0; j < set->layout.nr_events; j++)
			if (same_event(&request->events[i], &set->events[j]))
				break;
		if (j == set->layout.nr_events) {
			request->bad_event = i;
			return refuse(request, -EBUSY,
				      "a counter set without this event is running");
		}
		request->index[i] = j;
	}
	if (!request->join && !cpumask_equal(&request->cpus, &set->cpus))
		return refuse(request, -EBUSY, "a counter set for other CPUs is running");
	return 0;
}

/* The events that count user mode alone come first. */
static void place_events(struct taskpmu_set *set, struct taskpmu_request *request)
{
	unsigned int i, user = 0, other = 0;

	for (i = 0; i < request->nr_events; i++)
		other += request->events[i].modes == TASKPMU_MODE_USER;
	set->layout.nr_user_events = other;
	set->layout.nr_events = request->nr_events;
	set->layout.tally_size = offsetof(struct taskpmu_tally, count) +
				 request->nr_events * sizeof(u64);

	for (i = 0; i < request->nr_events; i++) {
		bool is_user = request->events[i].modes == TASKPMU_MODE_USER;
		unsigned int index = is_user ? user++ : other++;

		request->index[i] = index;
		set->index[i] = index;
		set->events[index] = request->events[i];
	}
}

static struct taskpmu_set *create(struct taskpmu_request *request, u64 clock_hz)
{
	struct taskpmu_set *set = kzalloc(sizeof(*set), GFP_KERNEL);

	if (!set)
		return NULL;
	set->mutex = &mutex;
	set->wq = wq;
	INIT_LIST_HEAD(&set->users);
	INIT_LIST_HEAD(&set->listeners);
	INIT_LIST_HEAD(&set->origin);
	place_events(set, request);
	set->layout.tick_ns = div64_u64((u64)NSEC_PER_SEC << 32, clock_hz);
	cpumask_copy(&set->cpus, &request->cpus);
	set->all_cpus = cpumask_equal(&set->cpus, cpu_possible_mask);
	set->max_exited = READ_ONCE(max_exited);
	return set;
}

static int start_counters(struct taskpmu_set *set, struct taskpmu_request *request)
{
	int err, bad = -1, i;

	err = taskpmu_hotplug_start(set, &bad);
	for (i = 0; i < request->nr_events; i++)
		if (request->index[i] == bad)
			request->bad_event = i;

	switch (err) {
	case -ENOENT:
		return refuse(request, err, "no CPU can count this event");
	case -ENOSPC:
		return refuse(request, err, "no counter is free for this event");
	case -EOPNOTSUPP:
		return refuse(request, err,
			      "this event is not a plain counter of a core PMU, or that has no overflow interrupt");
	case -ENXIO:
		return refuse(request, -EINVAL, "none of these CPUs is online");
	default:
		return err;
	}
}

static int start_counting(struct taskpmu_set *set, struct taskpmu_request *request)
{
	unsigned int nr_records = READ_ONCE(max_tasks);
	int err;

	taskpmu_exit_start(set, nr_records);
	err = taskpmu_record_start(set, nr_records);
	if (err)
		return err;
	err = taskpmu_cpu_alloc(set);
	if (err)
		goto stop_records;
	err = taskpmu_hooks_attach(set);
	if (err) {
		refuse(request, err, "cannot attach to the kernel's tracepoints");
		goto free_cpus;
	}
	err = taskpmu_task_adopt_all(set);
	if (err)
		goto detach;
	set->start_ns = ktime_get_ns();
	set->keep_ns = set->start_ns;
	err = start_counters(set, request);
	if (err)
		goto detach;
	return 0;

detach:
	taskpmu_hooks_detach(set);
free_cpus:
	taskpmu_exit_stop(set);
	taskpmu_cpu_free(set);
stop_records:
	taskpmu_record_stop(set);
	return err;
}

static int start(struct taskpmu_request *request)
{
	u64 clock_hz = taskpmu_arch_clock_hz();
	struct taskpmu_set *set;
	static u64 last_id;
	int err;

	/* Built in, another initcall may come before ours. */
	if (!READ_ONCE(wq))
		return refuse(request, -EAGAIN, "the module is not ready");
	if (suspending)
		return refuse(request, -EAGAIN, "the machine is suspending");
	if (!clock_hz)
		return refuse(request, -EOPNOTSUPP,
			      "the kernel does not know the rate of the CPU's clock");
	if (!try_module_get(THIS_MODULE))
		return refuse(request, -ENODEV, "the module is being unloaded");
	set = create(request, clock_hz);
	if (!set) {
		module_put(THIS_MODULE);
		return -ENOMEM;
	}

	err = start_counting(set, request);
	if (err) {
		ended = set;
		return err;
	}
	/* The time keeps the IDs apart when the module is loaded again. */
	last_id = max(last_id + 1, set->start_ns);
	set->id = last_id;
	rcu_assign_pointer(running, set);
	return 0;
}

void taskpmu_set_end_if_unused(void)
{
	struct taskpmu_set *set = rcu_dereference_protected(running, lockdep_is_held(&mutex));
	unsigned long readers;

	if (!set || set->keep || !list_empty(&set->users))
		return;

	RCU_INIT_POINTER(running, NULL);
	readers = get_state_synchronize_rcu();
	taskpmu_hotplug_stop(set);
	taskpmu_hooks_detach(set);
	/* Wait for those who have seen the set without the mutex. */
	cond_synchronize_rcu(readers);
	taskpmu_exit_stop(set);
	taskpmu_cpu_free(set);
	taskpmu_record_stop(set);
	ended = set;
}

void taskpmu_set_lock(void)
{
	mutex_lock(&mutex);
}

int taskpmu_set_lock_killable(void)
{
	return mutex_lock_killable(&mutex);
}

void taskpmu_set_unlock(void)
{
	struct taskpmu_set *set;

	taskpmu_set_end_if_unused();
	set = ended;
	ended = NULL;
	mutex_unlock(&mutex);

	if (set) {
		taskpmu_exit_sync(set);
		kfree(set);
		module_put(THIS_MODULE);
	}
}

static bool has_bare_name(const struct taskpmu_request *request)
{
	unsigned int i;

	for (i = 0; i < request->nr_events; i++)
		if (!request->events[i].nr_encodings)
			return true;
	return false;
}

struct taskpmu_set *taskpmu_set_request(struct taskpmu_request *request)
{
	struct taskpmu_set *set = taskpmu_set_running();
	int err;

	lockdep_assert_held(&mutex);
	if (set)
		err = match(set, request);
	else if (request->join || has_bare_name(request))
		err = refuse(request, -ESRCH, "no counter set is running");
	else
		err = start(request);
	return err ? ERR_PTR(err) : taskpmu_set_running();
}

void taskpmu_set_join(struct taskpmu_set *set, struct taskpmu_user *user)
{
	lockdep_assert_held(set->mutex);
	list_add_tail(&user->link, &set->users);
}

void taskpmu_set_leave(struct taskpmu_set *set, struct taskpmu_user *user)
{
	lockdep_assert_held(set->mutex);
	list_del(&user->link);
}

void taskpmu_set_keep(struct taskpmu_set *set, bool keep, bool share)
{
	lockdep_assert_held(set->mutex);
	set->keep = keep;
	WRITE_ONCE(set->share, share);
	taskpmu_exit_retain(set, keep ? set->max_exited : 0);
}

/* The boot CPU stays online through a suspend, but loses its counters. */
static int on_pm(struct notifier_block *block, unsigned long action, void *data)
{
	struct taskpmu_set *set;

	taskpmu_set_lock();
	suspending = action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE ||
		     action == PM_RESTORE_PREPARE;
	set = taskpmu_set_running();
	if (set && suspending)
		taskpmu_hotplug_pause(set);
	else if (set)
		taskpmu_hotplug_resume(set);
	taskpmu_set_unlock();
	return NOTIFY_OK;
}

static struct notifier_block pm_notifier = { .notifier_call = on_pm };

int __init taskpmu_set_init(void)
{
	int err;

	wq = alloc_workqueue("taskpmu", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!wq)
		return -ENOMEM;
	err = register_pm_notifier(&pm_notifier);
	if (err)
		destroy_workqueue(wq);
	return err;
}

void taskpmu_set_exit(void)
{
	unregister_pm_notifier(&pm_notifier);
	destroy_workqueue(wq);
}
