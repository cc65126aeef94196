// SPDX-License-Identifier: GPL-2.0-only
/* taskpmu: exact per-task performance counts. Loading it claims nothing. */
#include "set.h"

#include <linux/module.h>
#include <net/genetlink.h>

#include "lease.h"
#include "netlink.h"
#include "self.h"
#include "turn.h"
#include "version.h"

static int __init taskpmu_init(void)
{
	int err;

	err = taskpmu_hotplug_init();
	if (err)
		return err;
	err = taskpmu_set_init();
	if (err)
		goto exit_hotplug;
	err = taskpmu_self_init();
	if (err)
		goto exit_set;
	err = taskpmu_netlink_init();
	if (err)
		goto exit_self;
	return 0;

exit_self:
	taskpmu_self_exit();
exit_set:
	taskpmu_set_exit();
exit_hotplug:
	taskpmu_hotplug_exit();
	return err;
}

/* A running set holds a reference to the module, so there is none. */
static void __exit taskpmu_exit(void)
{
	taskpmu_netlink_exit();
	taskpmu_self_exit();
	taskpmu_lease_exit();
	taskpmu_turn_exit();
	taskpmu_set_exit();
	taskpmu_hotplug_exit();
}

module_init(taskpmu_init);
module_exit(taskpmu_exit);

MODULE_DESCRIPTION("Exact per-task performance counts");
MODULE_LICENSE("GPL");
MODULE_VERSION(TASKPMU_VERSION);
MODULE_ALIAS_GENL_FAMILY(TASKPMU_FAMILY_NAME);
