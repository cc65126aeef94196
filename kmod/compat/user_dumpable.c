// SPDX-License-Identifier: GPL-2.0-only
/* A task remembers whether it was dumpable after its mm is gone. */
#include <linux/sched.h>

bool probe(struct task_struct *task);
bool probe(struct task_struct *task)
{
	return task->user_dumpable;
}
