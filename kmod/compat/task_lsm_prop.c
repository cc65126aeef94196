// SPDX-License-Identifier: GPL-2.0-only
/* A task's security labels come in a structure, one for each module. */
#include <linux/security.h>

void probe(struct task_struct *task, struct lsm_prop *prop);
void probe(struct task_struct *task, struct lsm_prop *prop)
{
	security_task_getlsmprop_obj(task, prop);
}
