// SPDX-License-Identifier: GPL-2.0-only
/* taskpmu: exact per-task performance counts. Loading it claims nothing. */
#include "set.h"

#include <linux/module.h>
#include <net/genetlink.h>

#include "netlink.h"
#include "self.h"
#include "version.h"

#define MAX_LIMIT (4U << 20)

unsigned int taskpmu_max_tasks = 128 << 10;
unsigned int taskpmu_max_exited = 64 << 10;

static int set_limit(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, MAX_LIMIT);
}

static const struct kernel_param_ops limit_ops = {
	.set = set_limit,
	.get = param_get_uint,
};

module_param_cb(max_tasks, &limit_ops, &taskpmu_max_tasks, 0644);
MODULE_PARM_DESC(max_tasks, "Most tasks that have a record, from the next counter set on");
module_param_cb(max_exited, &limit_ops, &taskpmu_max_exited, 0644);
MODULE_PARM_DESC(max_exited,
		 "Most exited tasks in a queue or a kept set, from the next counter set on");

static int __init taskpmu_init(void)
{
	int err;

	err = taskpmu_set_init();
	if (err)
		return err;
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
	return err;
}

/* A running set holds a reference to the module, so there is none. */
static void __exit taskpmu_exit(void)
{
	taskpmu_netlink_exit();
	taskpmu_self_exit();
	taskpmu_set_exit();
}

module_init(taskpmu_init);
module_exit(taskpmu_exit);

MODULE_DESCRIPTION("Exact per-task performance counts");
MODULE_LICENSE("GPL");
MODULE_VERSION(TASKPMU_VERSION);
MODULE_ALIAS_GENL_FAMILY(TASKPMU_FAMILY_NAME);
