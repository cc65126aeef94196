// SPDX-License-Identifier: GPL-2.0-only
/* A task's security label is one number. */
#include <linux/security.h>

void probe(struct task_struct *task, u32 *secid);
void probe(struct task_struct *task, u32 *secid)
{
	security_task_getsecid_obj(task, secid);
}
