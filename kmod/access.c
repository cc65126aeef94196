// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rule follows ptrace_may_access(), which modules cannot call, and which
 * could not answer for a task that is gone. It errs on the side of hiding.
 */
#include "compat.h"

#include <linux/cred.h>
#include <linux/sched/task.h>
#include <linux/user_namespace.h>

#include "access.h"

static bool is_plain(const struct cred *cred)
{
	return uid_eq(cred->uid, cred->euid) && uid_eq(cred->uid, cred->suid) &&
	       gid_eq(cred->gid, cred->egid) && gid_eq(cred->gid, cred->sgid) &&
	       (cred->user_ns != &init_user_ns || cap_isclear(cred->cap_permitted));
}

struct taskpmu_owner taskpmu_access_owner_stable(struct task_struct *task)
{
	struct taskpmu_owner owner = { INVALID_UID, INVALID_GID };
	const struct cred *cred;

	rcu_read_lock();
	cred = __task_cred(task);
	if (!(task->flags & PF_KTHREAD) && is_plain(cred)) {
		/* A task that drops privilege stops being dumpable first: see commit_creds(). */
		smp_rmb();
		if (taskpmu_compat_dumpable(task))
			owner = (struct taskpmu_owner){ cred->uid, cred->gid };
	}
	rcu_read_unlock();
	return owner;
}

struct taskpmu_owner taskpmu_access_owner(struct task_struct *task)
{
	struct taskpmu_owner owner;

	task_lock(task);
	owner = taskpmu_access_owner_stable(task);
	task_unlock(task);
	return owner;
}

struct taskpmu_domain taskpmu_access_domain(struct task_struct *task)
{
	struct taskpmu_domain domain = { .label = taskpmu_compat_label(task) };
	const struct user_namespace *ns;
	const struct cred *cred;

	rcu_read_lock();
	cred = __task_cred(task);
	domain.caps = cred->cap_permitted;
	domain.user_ns = cred->user_ns->ns.inum;
	for (ns = cred->user_ns; ns->parent; ns = ns->parent)
		domain.own_ns = uid_eq(ns->owner, cred->euid);
	rcu_read_unlock();
	return domain;
}

/*
 * As cap_ptrace_access_check(), but only the initial namespace reaches into
 * others. A module cannot ask the security module, so labels must be equal.
 */
bool taskpmu_access_reaches(const struct taskpmu_domain *from, const struct taskpmu_domain *to)
{
	if (from->label != to->label)
		return false;
	if (from->user_ns == to->user_ns)
		return cap_issubset(to->caps, from->caps);
	return from->user_ns == init_user_ns.ns.inum && to->own_ns;
}

/* Not has_capability(): a security module may take locks that a tracepoint must not. */
bool taskpmu_access_reserve(const struct task_struct *task)
{
	const struct cred *cred;
	bool capable;

	rcu_read_lock();
	cred = __task_cred(task);
	capable = cred->user_ns == &init_user_ns &&
		  (cap_raised(cred->cap_permitted, CAP_PERFMON) ||
		   cap_raised(cred->cap_permitted, CAP_SYS_ADMIN));
	rcu_read_unlock();
	return capable;
}
