// SPDX-License-Identifier: GPL-2.0-only
/* A registered uprobe is known by a pointer, and goes in two steps. */
#include <linux/sched.h>
#include <linux/uprobes.h>

void (*const probe)(struct uprobe *, struct uprobe_consumer *) = uprobe_unregister_nosync;
