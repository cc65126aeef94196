/* SPDX-License-Identifier: GPL-2.0-only */
/* Whose task is it? */
#ifndef TASKPMU_ACCESS_H
#define TASKPMU_ACCESS_H

#include <linux/capability.h>
#include <linux/uidgid.h>

struct task_struct;

/* The one unprivileged user who may see a task. Without one, the IDs are invalid. */
struct taskpmu_owner {
	kuid_t uid;
	kgid_t gid;
};

/* What sets one user's tasks apart. It holds no reference. */
struct taskpmu_domain {
	kernel_cap_t caps; /* permitted in @user_ns */
	u32 user_ns;	   /* its inode number, which a later namespace may get */
	u32 label : 31;	   /* the security module's */
	u32 own_ns : 1;	   /* @user_ns is one that the user made, or is inside such a one */
};

static inline bool taskpmu_owner_eq(struct taskpmu_owner a, struct taskpmu_owner b)
{
	return uid_valid(a.uid) && uid_eq(a.uid, b.uid) && gid_eq(a.gid, b.gid);
}

/*
 * The owner of @task as it is now. The first form is for current and for a task
 * that has not run yet, and may be called from a tracepoint.
 */
struct taskpmu_owner taskpmu_access_owner_stable(struct task_struct *task);
struct taskpmu_owner taskpmu_access_owner(struct task_struct *task);

/* Not from a tracepoint. */
struct taskpmu_domain taskpmu_access_domain(struct task_struct *task);
/* Whether a task in @from may look at a task of the same owner in @to. */
bool taskpmu_access_reaches(const struct taskpmu_domain *from, const struct taskpmu_domain *to);

/* Whether @task may use the part of a limit that ordinary users may not. Any context. */
bool taskpmu_access_reserve(const struct task_struct *task);

#endif
