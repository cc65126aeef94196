/* SPDX-License-Identifier: GPL-2.0-only */
/* What each user holds of a set's limits, so that none can use up another's. */
#ifndef TASKPMU_QUOTA_H
#define TASKPMU_QUOTA_H

#include <linux/cred.h>
#include <linux/list.h>
#include <uapi/linux/taskpmu.h>

#define TASKPMU_QUOTA_BITS	10
#define TASKPMU_NR_BY		(TASKPMU_BY_PAST_NAME + 1)

struct taskpmu_quota {
	/* Under the records' lock. */
	kuid_t uid;
	unsigned int nr_records;
	bool claimed;

	/* Under the set's mutex. */
	bool evicted; /* the history has lost one of theirs since the set was kept */
	unsigned int nr_history;
	struct list_head history; /* oldest first */
	struct list_head link;	  /* among those that have some */
	unsigned int nr_groups[TASKPMU_NR_BY];
};

/* An entry is never given back. Users who find none share the first. */
struct taskpmu_quotas {
	struct taskpmu_quota at[1 << TASKPMU_QUOTA_BITS];
};

/* The index of the quota that pays for @uid in @ns. These need the records' lock. */
u16 taskpmu_quota_of_id(struct taskpmu_quotas *quotas, kuid_t uid, const struct user_namespace *ns);

static inline u16 taskpmu_quota_find(struct taskpmu_quotas *quotas, const struct cred *cred)
{
	return taskpmu_quota_of_id(quotas, cred->uid, cred->user_ns);
}

/* Of any limit, the unprivileged together may fill this much. */
static inline unsigned int taskpmu_user_share(unsigned int limit)
{
	return limit - limit / 4;
}

/* One user may have four times what is left, so there is always some for the next. */
static inline bool taskpmu_quota_allows(unsigned int own, unsigned int all, unsigned int limit)
{
	return all < limit && own / 4 < limit - all;
}

#endif
