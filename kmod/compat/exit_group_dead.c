// SPDX-License-Identifier: GPL-2.0-only
/* sched_process_exit tells whether the whole process ends. */
#include <linux/sched.h>
#include <trace/events/sched.h>

void probe(void (*fn)(void *, struct task_struct *, bool));
void probe(void (*fn)(void *, struct task_struct *, bool))
{
	check_trace_callback_type_sched_process_exit(fn);
}
