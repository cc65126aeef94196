// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a task's totals through every function that taskpmu exports.
 *
 * /proc/holder gives the reader's instructions:u as seen from a task, an
 * interrupt, a switch and by taskpmu_read_task(), and then its instructions:k
 * before and after. With the parameter "tid", the fourth is that task's instead.
 */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/taskpmu.h>

static int tid;
module_param(tid, int, 0600);

/* The set puts these in the other order. */
enum { KERNEL, USER };

static const struct taskpmu_event events[] = {
	[KERNEL] = { "instructions:k", TASKPMU_MODE_KERNEL },
	[USER] = { "instructions:u", TASKPMU_MODE_USER },
};

static struct taskpmu_hold *hold;
static struct proc_dir_entry *proc_file;
static u64 in_interrupt_count, in_switch_count;

static u64 read_current(unsigned int event)
{
	struct taskpmu_counts counts;

	return taskpmu_read_current(hold, &counts) ? 0 : counts.count[event];
}

static void in_interrupt_fn(struct irq_work *work)
{
	in_interrupt_count = read_current(USER);
}

static struct irq_work interrupt = IRQ_WORK_INIT_HARD(in_interrupt_fn);

static void in_switch(void *reader, struct task_struct *prev, struct task_struct *next,
		      const struct taskpmu_counts *slice)
{
	if (prev == reader)
		in_switch_count = read_current(USER);
}

static u64 read_task(void)
{
	struct pid *pid = find_get_pid(tid ?: task_pid_vnr(current));
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);
	struct taskpmu_counts counts;
	int err;

	put_pid(pid);
	if (!task)
		return 0;
	err = taskpmu_read_task(hold, task, &counts);
	put_task_struct(task);
	return err ? 0 : counts.count[USER];
}

static int show(struct seq_file *file, void *unused)
{
	u64 before = read_current(KERNEL);

	in_interrupt_count = 0;
	in_switch_count = 0;
	preempt_disable();
	irq_work_queue(&interrupt);
	while (irq_work_is_busy(&interrupt))
		cpu_relax();
	preempt_enable();

	taskpmu_on_switch(hold, in_switch, current);
	msleep(20);
	msleep(20);
	taskpmu_on_switch(hold, NULL, NULL);

	seq_printf(file, "%llu %llu %llu %llu %llu %llu\n", read_current(USER), in_interrupt_count,
		   in_switch_count, read_task(), before, read_current(KERNEL));
	return 0;
}

static int __init holder_init(void)
{
	hold = taskpmu_hold(KBUILD_MODNAME, events, ARRAY_SIZE(events));
	if (IS_ERR(hold))
		return PTR_ERR(hold);
	proc_file = proc_create_single(KBUILD_MODNAME, 0400, NULL, show);
	if (proc_file)
		return 0;
	taskpmu_release(hold);
	return -ENOMEM;
}

static void __exit holder_exit(void)
{
	proc_remove(proc_file);
	taskpmu_release(hold);
}

module_init(holder_init);
module_exit(holder_exit);
MODULE_DESCRIPTION("A user of taskpmu's in-kernel interface, for tests");
MODULE_LICENSE("GPL");
