// SPDX-License-Identifier: GPL-2.0-only
/*
 * Logs the user-mode IPC of every time slice. Reading /proc/slice_ipc drains the
 * log. A CPU whose log is full counts the slices that it lost.
 */
#include <linux/kfifo.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/proc_fs.h>
#include <linux/taskpmu.h>

#define LOG_SIZE  512
#define LINE_SIZE 192

enum { CYCLES, INSTRUCTIONS };

static struct taskpmu_event events[] __initdata = {
	[CYCLES] = {
		.name = "cycles:u",
		.modes = TASKPMU_MODE_USER,
		.encoding = { { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES } },
	},
	[INSTRUCTIONS] = {
		.name = "instructions:u",
		.modes = TASKPMU_MODE_USER,
		.encoding = { { PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS } },
	},
};

struct entry {
	u64 cycles, instructions;
	pid_t tid;
	bool exact;
	char name[TASK_COMM_LEN];
};

/* One writer, its CPU, and one reader, under read_mutex: a kfifo needs no more. */
struct log {
	DECLARE_KFIFO(entries, struct entry, LOG_SIZE);
	atomic_t lost;
};

static struct log __percpu *logs;
static DEFINE_MUTEX(read_mutex);
static struct taskpmu_hold *hold;
static struct proc_dir_entry *proc_file;

/* Under the runqueue lock, so there is no printk() here. */
static void log_slice(void *data, struct task_struct *prev, struct task_struct *next,
		      const struct taskpmu_counts *slice)
{
	struct log *log = this_cpu_ptr(logs);
	struct entry entry = {
		.cycles = slice->count[CYCLES],
		.instructions = slice->count[INSTRUCTIONS],
		.tid = prev->pid,
		.exact = !slice->gap && !slice->partial,
	};

	/* Idle and kernel threads have no IPC in user mode. */
	if (!entry.cycles)
		return;
	strscpy(entry.name, prev->comm, sizeof(entry.name));
	if (!kfifo_put(&log->entries, entry))
		atomic_inc(&log->lost);
}

/* The length of @cpu's next line, or 0. */
static int next_line(int cpu, char *line)
{
	struct log *log = per_cpu_ptr(logs, cpu);
	struct entry entry;
	u64 ipc;
	int lost;

	if (!kfifo_get(&log->entries, &entry)) {
		lost = atomic_xchg(&log->lost, 0);
		return lost ? scnprintf(line, LINE_SIZE, "cpu %d lost %d\n", cpu, lost) : 0;
	}
	ipc = mul_u64_u64_div_u64(entry.instructions, 100, entry.cycles);
	return scnprintf(line, LINE_SIZE,
			 "cpu %d tid %d cycles %llu instr %llu ipc %llu.%02llu %s %*pE\n", cpu,
			 entry.tid, entry.cycles, entry.instructions, ipc / 100, ipc % 100,
			 entry.exact ? "exact" : "flagged", (int)strlen(entry.name), entry.name);
}

static ssize_t read_log(struct file *file, char __user *buffer, size_t size, loff_t *pos)
{
	char line[LINE_SIZE];
	ssize_t done = 0;
	int cpu, length;

	if (size < LINE_SIZE)
		return -EINVAL;
	/* The reader's own slices would keep the file from ever ending. */
	if (*pos >= (loff_t)nr_cpu_ids * LOG_SIZE)
		return 0;

	mutex_lock(&read_mutex);
	for_each_possible_cpu(cpu) {
		while (done >= 0 && size - done >= LINE_SIZE && (length = next_line(cpu, line))) {
			done = copy_to_user(buffer + done, line, length) ? -EFAULT : done + length;
			++*pos;
		}
	}
	mutex_unlock(&read_mutex);
	return done;
}

static const struct proc_ops proc_ops = { .proc_read = read_log, .proc_lseek = noop_llseek };

/* Prefer the events of a set that runs, however "taskpmu start" has encoded them. */
static struct taskpmu_hold *__init hold_events(void)
{
	struct taskpmu_hold *held = taskpmu_hold(KBUILD_MODNAME, events, ARRAY_SIZE(events));

	if (PTR_ERR(held) != -ESRCH)
		return held;
	events[CYCLES].nr_encodings = 1;
	events[INSTRUCTIONS].nr_encodings = 1;
	return taskpmu_hold(KBUILD_MODNAME, events, ARRAY_SIZE(events));
}

static int __init slice_ipc_init(void)
{
	int cpu, err = -ENOMEM;

	logs = alloc_percpu(struct log);
	if (!logs)
		return err;
	for_each_possible_cpu(cpu)
		INIT_KFIFO(per_cpu_ptr(logs, cpu)->entries);
	proc_file = proc_create(KBUILD_MODNAME, 0400, NULL, &proc_ops);
	if (!proc_file)
		goto free_logs;

	hold = hold_events();
	if (IS_ERR(hold)) {
		err = PTR_ERR(hold);
		goto remove_file;
	}
	taskpmu_on_switch(hold, log_slice, NULL);
	return 0;

remove_file:
	proc_remove(proc_file);
free_logs:
	free_percpu(logs);
	return err;
}

static void __exit slice_ipc_exit(void)
{
	taskpmu_release(hold);
	proc_remove(proc_file);
	free_percpu(logs);
}

module_init(slice_ipc_init);
module_exit(slice_ipc_exit);
MODULE_DESCRIPTION("Example for taskpmu: the IPC of every time slice");
MODULE_LICENSE("GPL");
