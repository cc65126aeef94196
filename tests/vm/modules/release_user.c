// SPDX-License-Identifier: GPL-2.0-only
/*
 * A module built on the headers of release d2e265d.
 *
 * /proc/release_user gives three u64: the reader's instructions:u by taskpmu_read_current(), by
 * taskpmu_read_task(), and as the sum of its slices since it first read the file.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/proc_fs.h>

/* This one first, so that its include guard keeps today's out. */
#include "release/include/uapi/linux/taskpmu.h"

#include "release/include/linux/taskpmu.h"

static const struct taskpmu_event event = {
	.name = "instructions:u",
	.modes = TASKPMU_MODE_USER,
	.nr_encodings = 1,
	.encoding = { { .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS } },
};

static struct taskpmu_hold *hold;
static struct proc_dir_entry *proc_file;
static struct task_struct *reader;
static u64 slices;

static void add_slice(void *sum, struct task_struct *prev, struct task_struct *next,
		      const struct taskpmu_counts *slice)
{
	if (prev == READ_ONCE(reader))
		*(u64 *)sum += slice->count[0];
}

static ssize_t read_counts(struct file *file, char __user *buffer, size_t size, loff_t *offset)
{
	/* Callers allocate the counts, so nothing may be written after them. */
	struct {
		struct taskpmu_counts counts;
		u8 after[64];
	} own = {}, task = {};
	u64 values[3];
	int err;

	WRITE_ONCE(reader, current);
	msleep(20); /* ends the slice */
	err = taskpmu_read_current(hold, &own.counts) ?:
		      taskpmu_read_task(hold, current, &task.counts);
	if (err)
		return err;
	if (memchr_inv(own.after, 0, sizeof(own.after)) ||
	    memchr_inv(task.after, 0, sizeof(task.after)))
		return -EOVERFLOW;
	if (own.counts.gap || own.counts.partial || !own.counts.switches || !own.counts.time_ns)
		return -EIO;
	values[0] = own.counts.count[0];
	values[1] = task.counts.count[0];
	values[2] = slices;
	return simple_read_from_buffer(buffer, size, offset, values, sizeof(values));
}

static const struct proc_ops operations = { .proc_read = read_counts,
					    .proc_lseek = default_llseek };

static int __init release_user_init(void)
{
	hold = taskpmu_hold(KBUILD_MODNAME, &event, 1);
	if (IS_ERR(hold))
		return PTR_ERR(hold);
	taskpmu_on_switch(hold, add_slice, &slices);
	proc_file = proc_create(KBUILD_MODNAME, 0400, NULL, &operations);
	if (proc_file)
		return 0;
	taskpmu_release(hold);
	return -ENOMEM;
}

static void __exit release_user_exit(void)
{
	proc_remove(proc_file);
	taskpmu_release(hold);
}

module_init(release_user_init);
module_exit(release_user_exit);
MODULE_DESCRIPTION("A user of the first release's in-kernel interface, for tests");
MODULE_LICENSE("GPL");
