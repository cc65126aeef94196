// SPDX-License-Identifier: GPL-2.0-only
/* task_newtask passes the clone flags as u64. */
#include <linux/sched.h>
#include <trace/events/task.h>

void probe(void (*fn)(void *, struct task_struct *, u64));
void probe(void (*fn)(void *, struct task_struct *, u64))
{
	check_trace_callback_type_task_newtask(fn);
}
