// SPDX-License-Identifier: GPL-2.0-only
/*
 * The benchmark's floor: a probe that does nothing, on the tracepoints that any
 * per-task counting needs for a switch, a timer interrupt and a new task.
 */
#include <linux/module.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

static const char *const names[] = {
	"sched_switch",	    "task_newtask",	 "irq_handler_entry",
	"irq_handler_exit", "local_timer_entry", "local_timer_exit",
};

static struct tracepoint *attached[ARRAY_SIZE(names)];

/* It reads no argument, so it serves every prototype, except in a kernel with CFI. */
static notrace void empty_probe(void *data)
{
}

static void empty_probe_attach(struct tracepoint *tracepoint, void *data)
{
	int i = match_string(names, ARRAY_SIZE(names), tracepoint->name);

	if (i >= 0 && !tracepoint_probe_register(tracepoint, empty_probe, NULL))
		attached[i] = tracepoint;
}

static int __init empty_probe_init(void)
{
	if (IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI))
		return -EOPNOTSUPP;
	for_each_kernel_tracepoint(empty_probe_attach, NULL)
		;
	return 0;
}

static void __exit empty_probe_exit(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(attached); i++)
		if (attached[i])
			tracepoint_probe_unregister(attached[i], empty_probe, NULL);
	tracepoint_synchronize_unregister();
}

module_init(empty_probe_init);
module_exit(empty_probe_exit);
MODULE_DESCRIPTION("Empty tracepoint probes, as a benchmark's floor");
MODULE_LICENSE("GPL");
