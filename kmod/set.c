// SPDX-License-Identifier: GPL-2.0-only
/* Starting, joining and ending counter sets. */
#include "set.h"

#include <linux/module.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/suspend.h>

#include "hooks.h"
#include "skip.h"
#include "task.h"

#define MAX_LIMIT (4U << 20)
/* What a record of 768 bytes has room for. A set has more only if it starts with more. */
#define MAX_SLOTS 14U

static DEFINE_MUTEX(mutex);
static LIST_HEAD(running);
static LIST_HEAD(ended); /* to be freed once the mutex is unlocked */
static struct workqueue_struct *wq;
static bool suspending;

static unsigned int max_tasks = 128 << 10;
static unsigned int max_exited = 64 << 10;
static unsigned int max_groups = 16 << 10;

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
module_param_cb(max_groups, &limit_ops, &max_groups, 0644);
MODULE_PARM_DESC(max_groups,
		 "Most totals by cgroup, by user or by name, from the next counter set on");

unsigned int taskpmu_set_max_tasks(const struct taskpmu_set *set)
{
	return set ? set->records.max : READ_ONCE(max_tasks);
}

unsigned int taskpmu_set_max_exited(const struct taskpmu_set *set)
{
	return set ? set->max_exited : READ_ONCE(max_exited);
}

unsigned int taskpmu_set_max_groups(const struct taskpmu_set *set)
{
	return set ? set->max_groups : READ_ONCE(max_groups);
}

#define for_each_running(set) \
	list_for_each_entry_rcu(set, &running, link, lockdep_is_held(&mutex))

struct taskpmu_set *taskpmu_set_next(const struct taskpmu_set *previous)
{
	struct list_head *next = READ_ONCE((previous ? &previous->link : &running)->next);

	return next == &running ? NULL : list_entry(next, struct taskpmu_set, link);
}

struct taskpmu_set *taskpmu_set_main(void)
{
	struct taskpmu_set *set, *main = NULL;

	for_each_running(set) {
		if (READ_ONCE(set->keep))
			return set;
		if (!main || set->all_cpus)
			main = set;
	}
	return main;
}

struct taskpmu_set *taskpmu_set_by_id(u64 id)
{
	struct taskpmu_set *set;

	for_each_running(set)
		if (set->id == id)
			return set;
	return NULL;
}

static unsigned int free_number(void)
{
	struct taskpmu_set *set;
	unsigned long used = 0;

	for_each_running(set)
		used |= BIT(set->number);
	return ffz(used);
}

static struct taskpmu_set *create(struct taskpmu_request *request, u64 clock_hz)
{
	struct taskpmu_set *set = kvzalloc(sizeof(*set), GFP_KERNEL);
	struct taskpmu_layout *layout;

	if (!set)
		return NULL;
	set->number = free_number();
	set->mutex = &mutex;
	set->wq = wq;
	INIT_LIST_HEAD(&set->users);
	INIT_LIST_HEAD(&set->listeners);
	INIT_LIST_HEAD(&set->origin);
	cpumask_copy(&set->cpus, &request->cpus);
	set->all_cpus = cpumask_equal(&set->cpus, cpu_possible_mask);
	set->max_exited = READ_ONCE(max_exited);
	set->max_groups = READ_ONCE(max_groups);
	set->records.whole = !request->who.watched_only;
	set->paths.seed = get_random_u32();

	layout = &set->layout;
	layout->max_events = min_not_zero(taskpmu_arch_nr_counters(&set->cpus), MAX_SLOTS);
	layout->max_events = max(layout->max_events, request->nr_events);
	layout->tally_size = offsetof(struct taskpmu_tally, count) +
			     layout->max_events * sizeof(u64);
	layout->tick_ns = div64_u64((u64)NSEC_PER_SEC << 32, clock_hz);
	return set;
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
		taskpmu_refuse(request, err, "cannot attach to the kernel's tracepoints");
		goto free_cpus;
	}
	err = taskpmu_task_adopt_all(set);
	if (err)
		goto detach;
	err = taskpmu_hotplug_start(set);
	if (err)
		goto detach;
	set->start_ns = ktime_get_ns();
	set->keep_ns = set->start_ns;
	err = taskpmu_slot_add(set, request);
	if (!err)
		return 0;

	taskpmu_hotplug_stop(set);
detach:
	taskpmu_hooks_detach(set);
free_cpus:
	taskpmu_exit_stop(set);
	taskpmu_cpu_free(set);
stop_records:
	taskpmu_record_stop(set);
	return err;
}

int taskpmu_set_start(struct taskpmu_request *request, struct taskpmu_set **result)
{
	u64 clock_hz = taskpmu_arch_clock_hz();
	struct taskpmu_set *set;
	static u64 last_id;
	int err;

	lockdep_assert_held(&mutex);
	/* Built in, another initcall may come before ours. */
	if (!READ_ONCE(wq))
		return taskpmu_refuse(request, -EAGAIN, "the module is not ready");
	if (suspending)
		return taskpmu_refuse(request, -EAGAIN, "the machine is suspending");
	if (!clock_hz)
		return taskpmu_refuse(request, -EOPNOTSUPP,
				      "the kernel does not know the rate of the CPU's clock");
	if (free_number() >= TASKPMU_MAX_SETS)
		return taskpmu_refuse(request, -ENOSPC, "counter sets run for 16 lists of CPUs");
	if (!try_module_get(THIS_MODULE))
		return taskpmu_refuse(request, -ENODEV, "the module is being unloaded");
	set = create(request, clock_hz);
	if (!set) {
		module_put(THIS_MODULE);
		return -ENOMEM;
	}

	err = start_counting(set, request);
	if (err) {
		list_add(&set->link, &ended);
		return err;
	}
	/* The time keeps the IDs apart when the module is loaded again. */
	last_id = max(last_id + 1, set->start_ns);
	set->id = last_id;
	list_add_tail_rcu(&set->link, &running);
	request->started = true;
	*result = set;
	return 0;
}

static void end(struct taskpmu_set *set)
{
	unsigned long readers;

	list_del_rcu(&set->link);
	readers = get_state_synchronize_rcu();
	taskpmu_hotplug_stop(set);
	taskpmu_track_stop(set);
	taskpmu_hooks_detach(set);
	/* Wait for those who have seen the set without the mutex. */
	cond_synchronize_rcu(readers);
	taskpmu_exit_stop(set);
	taskpmu_cpu_free(set);
	taskpmu_record_stop(set);
	list_add(&set->link, &ended);
}

void taskpmu_set_release_unused(void)
{
	struct taskpmu_set *set, *next;
	struct taskpmu_user *user;
	u32 unused;
	bool whole;

	lockdep_assert_held(&mutex);
	list_for_each_entry_safe(set, next, &running, link) {
		unused = set->slots.used & ~set->slots.kept;
		whole = set->keep;
		list_for_each_entry(user, &set->users, link) {
			unused &= ~user->slots;
			whole |= !user->watched_only;
		}

		if (!set->keep && list_empty(&set->users)) {
			end(set);
			continue;
		}
		if (unused)
			taskpmu_slot_release(set, unused);
		if (!whole)
			taskpmu_skip_set_whole(set, false);
	}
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
	struct taskpmu_set *set, *next;
	LIST_HEAD(list);

	taskpmu_set_release_unused();
	list_splice_init(&ended, &list);
	mutex_unlock(&mutex);

	list_for_each_entry_safe(set, next, &list, link) {
		taskpmu_exit_sync(set);
		taskpmu_paths_free(&set->paths);
		kvfree(set);
		module_put(THIS_MODULE);
	}
}

void taskpmu_set_join(struct taskpmu_set *set, struct taskpmu_user *user)
{
	lockdep_assert_held(set->mutex);
	user->joined_ns = ktime_get_ns();
	list_add_tail(&user->link, &set->users);
	if (!user->watched_only)
		taskpmu_set_widen(set, user);
}

void taskpmu_set_widen(struct taskpmu_set *set, struct taskpmu_user *user)
{
	lockdep_assert_held(set->mutex);
	user->watched_only = false;
	if (set->records.whole)
		return;
	taskpmu_skip_set_whole(set, true);
	taskpmu_hotplug_wake(set);
	set->start_ns = ktime_get_ns();
}

void taskpmu_set_want(struct taskpmu_set *set, const struct task_struct *task)
{
	struct taskpmu_record *record = taskpmu_record_find(set, task);

	/* Also while all are counted, which may end before the next read. */
	if (record)
		taskpmu_skip_want(set, record);
	taskpmu_hotplug_wake(set);
}

void taskpmu_set_leave(struct taskpmu_set *set, struct taskpmu_user *user)
{
	lockdep_assert_held(set->mutex);
	list_del(&user->link);
}

/* The boot CPU stays online through a suspend, but loses its counters. */
static int on_pm(struct notifier_block *block, unsigned long action, void *data)
{
	struct taskpmu_set *set;

	taskpmu_set_lock();
	suspending = action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE ||
		     action == PM_RESTORE_PREPARE;
	for_each_running(set) {
		if (suspending)
			taskpmu_hotplug_pause(set);
		else
			taskpmu_hotplug_resume(set);
	}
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
