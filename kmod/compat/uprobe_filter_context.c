// SPDX-License-Identifier: GPL-2.0-only
/* The filter of a uprobe is told why it is asked. */
#include <linux/sched.h>
#include <linux/uprobes.h>

const int probe = UPROBE_FILTER_MMAP;
