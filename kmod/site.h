/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TASKPMU_SITE_H
#define TASKPMU_SITE_H

#include <linux/errno.h>
#include <linux/types.h>

/* TASKPMU_IOC_FUNCTIONS */
#ifdef CONFIG_UPROBES
int taskpmu_site_open(const s32 __user *socket);
#else
static inline int taskpmu_site_open(const s32 __user *socket)
{
	return -EOPNOTSUPP;
}
#endif

#endif
