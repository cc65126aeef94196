// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nobody sleeps in the queue: perf frees its counters without a word, so those
 * who wait have to ask again anyway. One who stops asking holds nobody up.
 */
#include "turn.h"

#include <linux/slab.h>

#include "set.h"

#define ACTIVE_NS	(2 * NSEC_PER_SEC)
#define PLACE_NS	(60 * NSEC_PER_SEC)
#define MAX_WAITERS	128
#define MAX_PER_UID	16

struct waiter {
	struct list_head link;
	u64 asked_ns;
	bool blocks; /* it may fit once others have left, so no more may come */
	struct taskpmu_request request; /* holds its pid */
};

static LIST_HEAD(queue);

static void remove(struct waiter *waiter)
{
	list_del(&waiter->link);
	put_pid(waiter->request.who.pid);
	kfree(waiter);
}

static bool is_active(const struct waiter *waiter)
{
	return ktime_get_ns() - waiter->asked_ns < ACTIVE_NS &&
	       pid_has_task(waiter->request.who.pid, PIDTYPE_TGID);
}

static bool is_own(const struct waiter *waiter, const struct taskpmu_request *request)
{
	return waiter->request.who.pid == request->who.pid &&
	       waiter->request.who.portid == request->who.portid;
}

static bool binds(const struct taskpmu_user *user, const struct cpumask *cpus,
		  const struct taskpmu_request *request)
{
	return (user->privileged || !request->who.privileged) &&
	       cpumask_intersects(cpus, &request->cpus);
}

/* Whether the asker is the process @pid, or a task that it watches. */
static bool acts_for(const struct taskpmu_request *request, const struct pid *pid)
{
	const struct taskpmu_record *record;
	const struct taskpmu_user *user;
	const struct taskpmu_set *set;

	if (request->who.pid == pid)
		return true;
	taskpmu_for_each_set(set) {
		record = taskpmu_record_find(set, current);
		list_for_each_entry(user, &set->users, link)
			if (record && user->pid == pid && !taskpmu_watch_is_all(user->watch) &&
			    taskpmu_watch_covers(user->watch, record))
				return true;
	}
	return false;
}

/* A process for which the request's CPUs are reserved: @own, or another that binds it. */
static const struct pid *find_reserver(const struct taskpmu_request *request, bool own)
{
	const struct taskpmu_user *user;
	const struct taskpmu_set *set;

	taskpmu_for_each_set(set)
		list_for_each_entry(user, &set->users, link)
			if (user->reserves && binds(user, &set->cpus, request) &&
			    acts_for(request, user->pid) == own)
				return user->pid;
	return NULL;
}

u32 taskpmu_turn_reserved(const struct taskpmu_set *set, const struct taskpmu_request *request)
{
	const struct pid *pid = find_reserver(request, false);
	u32 others = set->slots.kept;
	const struct taskpmu_user *user;

	if (!pid)
		return 0;
	list_for_each_entry(user, &set->users, link)
		if (user->pid != pid)
			others |= user->slots;
	return set->slots.used & ~others;
}

int taskpmu_turn_check(const struct taskpmu_set *set, struct taskpmu_request *request)
{
	bool takes = request->lacking || request->who.reserves;
	/* Joining a passing event keeps its counter from the queue too. Only the patient yield. */
	bool prolongs = set && request->wait && request->slots & ~set->slots.kept;
	const struct waiter *waiter;

	if ((takes && find_reserver(request, false)) ||
	    (set && request->slots & taskpmu_turn_reserved(set, request)))
		return taskpmu_refuse(request, -ENOSPC, "another process has reserved the counters");
	if (!(takes || prolongs) || find_reserver(request, true))
		return 0;

	list_for_each_entry(waiter, &queue, link) {
		if (is_own(waiter, request))
			break;
		if (waiter->blocks && is_active(waiter) &&
		    binds(&waiter->request.who, &waiter->request.cpus, request))
			return taskpmu_refuse(request, -ENOSPC, "others are waiting for counters");
	}
	return 0;
}

/* Whether some user's leaving could make room. */
static bool may_fit_later(const struct taskpmu_set *own, const struct taskpmu_request *request)
{
	const struct taskpmu_set *set;

	taskpmu_for_each_set(set)
		if (cpumask_intersects(&set->cpus, &request->cpus) &&
		    set->slots.used & ~set->slots.kept & ~(set == own ? request->slots : 0))
			return true;
	return find_reserver(request, false);
}

/* Without a place, a request can still be repeated until it succeeds. */
static struct waiter *enqueue(const struct taskpmu_request *request)
{
	unsigned int nr = 0, same_uid = 0;
	struct waiter *waiter;

	list_for_each_entry(waiter, &queue, link) {
		nr++;
		same_uid += uid_eq(waiter->request.who.uid, request->who.uid);
	}
	if (nr >= MAX_WAITERS || (!request->who.privileged &&
				  (same_uid >= MAX_PER_UID || nr >= taskpmu_user_share(MAX_WAITERS))))
		return NULL;

	waiter = kmalloc(sizeof(*waiter), GFP_KERNEL);
	if (waiter) {
		get_pid(request->who.pid);
		list_add_tail(&waiter->link, &queue);
	}
	return waiter;
}

void taskpmu_turn_update(const struct taskpmu_set *set, const struct taskpmu_request *request,
			 int err)
{
	bool waits = request->wait && err == -ENOSPC;
	struct waiter *waiter, *next, *own = NULL;
	unsigned int i;

	list_for_each_entry_safe(waiter, next, &queue, link) {
		if (waits && is_own(waiter, request))
			own = waiter;
		else if (is_own(waiter, request) || ktime_get_ns() - waiter->asked_ns > PLACE_NS ||
			 !pid_has_task(waiter->request.who.pid, PIDTYPE_TGID))
			remove(waiter);
	}
	if (waits && !own)
		own = enqueue(request);
	if (!own)
		return;

	own->request = *request;
	own->request.allowed = NULL;
	taskpmu_for_each_bit(i, ~request->lacking & (BIT(request->nr_events) - 1))
		own->request.events[i] = set->slots.event[request->index[i]];
	own->asked_ns = ktime_get_ns();
	own->blocks = may_fit_later(set, request);
}

const struct taskpmu_request *taskpmu_turn_waiter(unsigned int n)
{
	const struct waiter *waiter;

	list_for_each_entry(waiter, &queue, link)
		if (is_active(waiter) && !n--)
			return &waiter->request;
	return NULL;
}

void taskpmu_turn_exit(void)
{
	struct waiter *waiter, *next;

	list_for_each_entry_safe(waiter, next, &queue, link)
		remove(waiter);
}
