/* SPDX-License-Identifier: GPL-2.0-only */
/* The generic netlink family. */
#ifndef TASKPMU_NETLINK_H
#define TASKPMU_NETLINK_H

int taskpmu_netlink_init(void);
void taskpmu_netlink_exit(void);

#endif
