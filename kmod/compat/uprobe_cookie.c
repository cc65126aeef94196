// SPDX-License-Identifier: GPL-2.0-only
/* The handlers of a uprobe get a cookie. */
#include <linux/sched.h>
#include <linux/uprobes.h>

int probe(struct uprobe_consumer *consumer);
int probe(struct uprobe_consumer *consumer)
{
	return consumer->handler(consumer, NULL, NULL);
}
