/* SPDX-License-Identifier: GPL-2.0-only */
/* A request for counters, and those who have been granted some. */
#ifndef TASKPMU_REQUEST_H
#define TASKPMU_REQUEST_H

#include <linux/cpumask.h>
#include <linux/taskpmu.h>
#include <linux/uidgid.h>

/* A socket or a module that keeps a set running. */
struct taskpmu_user {
	struct list_head link;
	struct pid *pid; /* of its process; NULL for a module */
	kuid_t uid;
	u32 portid;
	char name[32];
	bool privileged;
	bool reserves;
	bool watched_only; /* it does not need the whole machine counted */
	u32 slots;
	u64 joined_ns;
	struct taskpmu_watch *watch;
};

struct taskpmu_request {
	struct taskpmu_user who; /* as the asker would be listed; holds no reference */
	unsigned int nr_events;
	struct taskpmu_event events[TASKPMU_MAX_EVENTS];
	struct cpumask cpus;
	bool join; /* never start a set, and take any CPUs */
	bool keep, share, split, wait;
	unsigned int nr_allowed;
	struct taskpmu_event *allowed;

	/* Results. */
	u8 index[TASKPMU_MAX_EVENTS];	/* each event's slot */
	u32 slots;			/* the same as a mask */
	u32 lacking;			/* the events, by their number here, that had none */
	bool started;			/* the set is new */
	int bad_event;			/* the one at fault, or -1 */
	const char *error;
};

/* These return @err. @why is a constant. */
static inline int taskpmu_refuse(struct taskpmu_request *request, int err, const char *why)
{
	request->error = why;
	return err;
}

static inline int taskpmu_refuse_event(struct taskpmu_request *request, int event, int err,
				       const char *why)
{
	request->bad_event = event;
	return taskpmu_refuse(request, err, why);
}

/* An empty request for all CPUs. */
struct taskpmu_request *taskpmu_request_alloc(void);
void taskpmu_request_free(struct taskpmu_request *request);

/*
 * The set with all that is asked for, or an ERR_PTR(). @set is the one that the
 * asker uses already, or NULL. What has no user when the sets are unlocked goes again.
 */
struct taskpmu_set *taskpmu_request_grant(struct taskpmu_request *request, struct taskpmu_set *set);

#endif
