// SPDX-License-Identifier: GPL-2.0-only
/* Finding a user's quota. This runs in tracepoints, so nothing is allocated. */
#include "quota.h"

#include <linux/hash.h>
#include <linux/user_namespace.h>

#define MAX_TRIES 32

u16 taskpmu_quota_of_id(struct taskpmu_quotas *quotas, kuid_t uid, const struct user_namespace *ns)
{
	unsigned int first, i, index;
	struct taskpmu_quota *quota;

	/* All the IDs in a user namespace are those of the one user who made it. */
	for (; ns->parent; ns = ns->parent)
		uid = ns->owner;

	first = hash_32(__kuid_val(uid), TASKPMU_QUOTA_BITS);
	for (i = 0; i < MAX_TRIES; i++) {
		index = (first + i) % ARRAY_SIZE(quotas->at) ?: 1;
		quota = &quotas->at[index];
		if (!quota->claimed) {
			quota->claimed = true;
			quota->uid = uid;
		}
		if (uid_eq(quota->uid, uid))
			return index;
	}
	return 0;
}
