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

kuid_t taskpmu_access_owner_stable(struct task_struct *task)
{
	kuid_t owner = INVALID_UID;
	const struct cred *cred;

	rcu_read_lock();
	cred = __task_cred(task);
	if (!(task->flags & PF_KTHREAD) && is_plain(cred) && taskpmu_compat_dumpable(task))
		owner = cred->uid;
	rcu_read_unlock();
	return owner;
}

kuid_t taskpmu_access_owner(struct task_struct *task)
{
	kuid_t owner;

	task_lock(task);
	owner = taskpmu_access_owner_stable(task);
	task_unlock(task);
	return owner;
}
