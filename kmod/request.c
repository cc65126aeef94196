// SPDX-License-Identifier: GPL-2.0-only
/* Which set a request gets, and whether it may have its events. */
#include "set.h"

#include <linux/slab.h>

#include "turn.h"

struct taskpmu_request *taskpmu_request_alloc(void)
{
	struct taskpmu_request *request = kzalloc(sizeof(*request), GFP_KERNEL);

	if (!request)
		return NULL;
	cpumask_copy(&request->cpus, cpu_possible_mask);
	request->bad_event = -1;
	return request;
}

void taskpmu_request_free(struct taskpmu_request *request)
{
	if (request)
		kfree(request->allowed);
	kfree(request);
}

static struct taskpmu_set *set_for(const struct cpumask *cpus)
{
	struct taskpmu_set *set;

	taskpmu_for_each_set(set)
		if (cpumask_equal(&set->cpus, cpus))
			return set;
	return NULL;
}

static const struct taskpmu_event *find_allowed(const struct taskpmu_set *set,
						const struct taskpmu_event *event)
{
	unsigned int i;

	for (i = 0; i < set->nr_allowed; i++)
		if (taskpmu_event_is(event, &set->allowed[i]))
			return &set->allowed[i];
	return NULL;
}

static bool is_kept(const struct taskpmu_set *set, const struct taskpmu_request *request,
		    unsigned int i)
{
	return !(request->lacking & BIT(i)) && set->slots.kept & BIT(request->index[i]);
}

static int check_event(const struct taskpmu_set *set, struct taskpmu_request *request,
		       unsigned int i)
{
	struct taskpmu_event *event = &request->events[i];
	const struct taskpmu_event *allowed;

	if (!event->nr_encodings && !taskpmu_set_main())
		return taskpmu_refuse(request, -ESRCH, "no counter set is running");
	if (!event->nr_encodings && request->lacking & BIT(i))
		return taskpmu_refuse_event(request, i, -EBUSY, "no event has this name");
	if (!set || !set->keep || is_kept(set, request, i))
		return 0;
	if (request->keep)
		return taskpmu_refuse_event(request, i, -EBUSY,
					    "a counter set without this event is kept already");
	if (request->who.privileged)
		return 0;

	allowed = find_allowed(set, event);
	if (!allowed)
		return taskpmu_refuse_event(request, i, -EBUSY,
					    "the shared counter set neither has nor allows this event");
	/* Others will read the name, so it is not the asker's to choose. */
	*event = *allowed;
	return 0;
}

static int check(const struct taskpmu_set *set, struct taskpmu_request *request)
{
	const struct taskpmu_set *main = taskpmu_set_main();
	unsigned int i;
	int err = 0;

	if (request->keep && main && main->keep && main != set)
		return taskpmu_refuse(request, -EBUSY, "a counter set for other CPUs is kept");
	if (request->who.reserves && !request->who.privileged && !set->nr_allowed)
		return taskpmu_refuse(request, -EPERM,
				      "the shared counter set allows no further events");
	for (i = 0; i < request->nr_events && !err; i++)
		err = check_event(set, request, i);
	return err;
}

/* A request without events asks for those that are there. */
static void ask_for_all(const struct taskpmu_set *set, struct taskpmu_request *request)
{
	u32 mask = set->keep ? set->slots.kept : set->slots.used & ~taskpmu_turn_reserved(set, request);
	unsigned int i, slot;

	for (i = 0; i < hweight32(set->slots.used); i++) {
		slot = set->slots.order[i];
		if (!(mask & BIT(slot)))
			continue;
		request->events[request->nr_events] = set->slots.event[slot];
		request->index[request->nr_events++] = slot;
	}
	request->slots = mask;
}

static int add_events(struct taskpmu_set *set, struct taskpmu_request *request)
{
	const struct cred *own;
	int err;

	if (!set->hotplug.open)
		return taskpmu_refuse(request, -EAGAIN, "the machine is suspending");
	if (request->who.privileged)
		return taskpmu_slot_add(set, request);

	/* perf asks whether current may count whole CPUs. Whoever allowed the event may. */
	own = override_creds(set->allowed_by);
	err = taskpmu_slot_add(set, request);
	revert_creds(own);
	return err;
}

struct taskpmu_set *taskpmu_request_grant(struct taskpmu_request *request, struct taskpmu_set *set)
{
	int err;

	if (!set && (request->join || !request->who.privileged))
		set = taskpmu_set_main();
	if (request->join && !set)
		return ERR_PTR(taskpmu_refuse(request, -ESRCH, "no counter set is running"));
	if (request->join)
		cpumask_copy(&request->cpus, &set->cpus);
	if (set && !cpumask_equal(&request->cpus, &set->cpus))
		return ERR_PTR(taskpmu_refuse(request, -EBUSY,
					      "the counter set that the socket may use is for other CPUs"));
	set = set ?: set_for(&request->cpus);

	taskpmu_slot_match(set, request);
	err = check(set, request) ?: taskpmu_turn_check(set, request);
	if (!err && !set)
		err = taskpmu_set_start(request, &set);
	else if (!err && request->lacking)
		err = add_events(set, request);
	else if (!err && !request->nr_events && !request->who.reserves)
		ask_for_all(set, request);
	taskpmu_turn_update(set, request, err);
	return err ? ERR_PTR(err) : set;
}
