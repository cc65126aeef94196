// SPDX-License-Identifier: GPL-2.0-only
/*
 * Interrupts whose handlers add known amounts to r0:k. Writing "ROUND N" to
 * /proc/irq_source plays a round N times on the writer's CPU; docs/testing.md lists
 * the rounds. One writer at a time.
 *
 * The lines have no device. They are raised from a real hard interrupt, as a
 * chained controller would raise them.
 */
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include "irq_source.h"
#include "sw_incr.h"

enum { HARD, SHARED, THREADED, RAISING, NESTING, SPARE, NR_LINES = SPARE + NR_SPARE_LINES };

static int first_irq;
static DEFINE_MUTEX(writer);
static DECLARE_COMPLETION(thread_done);
static DECLARE_COMPLETION(softirq_done);

static int pending_line;
static bool line_done;

static void deliver(struct irq_work *work)
{
	generic_handle_irq(first_irq + pending_line);
	WRITE_ONCE(line_done, true);
}

static struct irq_work delivery = IRQ_WORK_INIT_HARD(deliver);

/* Spins, so that the interrupt hits the caller. */
static void raise_line(int line)
{
	pending_line = line;
	WRITE_ONCE(line_done, false);
	irq_work_queue(&delivery);
	while (!READ_ONCE(line_done))
		cpu_relax();
}

#ifdef CONFIG_X86
#include <asm/nmi.h>

#include "self_nmi.h"

static DEFINE_PER_CPU(bool, nmi_pending);

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!this_cpu_read(nmi_pending))
		return NMI_DONE;
	sw_incr(AMOUNT_NMI);
	this_cpu_write(nmi_pending, false);
	return NMI_HANDLED;
}

static void raise_nmi(void)
{
	unsigned long flags;

	local_irq_save(flags);
	self_nmi(this_cpu_ptr(&nmi_pending));
	local_irq_restore(flags);
}

static int request_nmis(void)
{
	return register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME);
}

static void free_nmis(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
#else
static void raise_nmi(void)
{
}

static int request_nmis(void)
{
	return 0;
}

static void free_nmis(void)
{
}
#endif

static void call_entry_probes(struct tracepoint *tracepoint, void *data)
{
	void (*probe)(void *data, int irq, struct irqaction *action);
	struct irq_data *line = data;
	struct tracepoint_func *func;
	unsigned long flags;

	if (strcmp(tracepoint->name, "irq_handler_entry"))
		return;
	local_irq_save(flags);
	for (func = rcu_dereference_sched(tracepoint->funcs); func && func->func; func++) {
		probe = func->func;
		probe(func->data, line->irq, irq_data_to_desc(line)->action);
	}
	local_irq_restore(flags);
}

/* An interrupt whose exit tracepoint does not fire. */
static void leave_unended(int line)
{
	for_each_kernel_tracepoint(call_entry_probes, irq_get_irq_data(first_irq + line))
		;
	sw_incr(AMOUNT_HARD);
}

/* The line that interrupts the softirq, or one of these. */
static int inner_line;
enum { NO_LINE = -1, UNENDED_LINE = -2 };

static void on_softirq(struct tasklet_struct *tasklet)
{
	sw_incr(AMOUNT_BEFORE);
	if (inner_line == UNENDED_LINE)
		leave_unended(HARD);
	else if (inner_line != NO_LINE)
		raise_line(inner_line);
	sw_incr(AMOUNT_AFTER);
	complete(&softirq_done);
}

static DECLARE_TASKLET(tasklet, on_softirq);

struct handler {
	const char *name;
	int line;
	unsigned int amount;
	unsigned long flags;
};

static struct handler handlers[] = {
	{ "src-hard", HARD, AMOUNT_HARD },
	{ "src-left", SHARED, AMOUNT_LEFT, IRQF_SHARED },
	{ "src-right", SHARED, AMOUNT_RIGHT, IRQF_SHARED },
	{ "src-threaded", THREADED, AMOUNT_PRIMARY },
	{ "src-raising", RAISING, AMOUNT_HARD },
	{ "src-nesting", NESTING, AMOUNT_HARD },
};

static struct handler spare = { "src-spare", SPARE, AMOUNT_SPARE };

static irqreturn_t on_line(int irq, void *data)
{
	const struct handler *handler = data;

	sw_incr(handler->amount - 1);
	if (handler->line == RAISING)
		tasklet_schedule(&tasklet);
	if (handler->line == NESTING)
		raise_nmi();
	sw_incr(1);
	return handler->line == THREADED ? IRQ_WAKE_THREAD : IRQ_HANDLED;
}

static irqreturn_t on_thread(int irq, void *data)
{
	sw_incr(AMOUNT_THREAD);
	complete(&thread_done);
	return IRQ_HANDLED;
}

static int request(struct handler *handler, int line)
{
	return request_threaded_irq(first_irq + line, on_line, line == THREADED ? on_thread : NULL,
				    handler->flags | IRQF_NO_THREAD, handler->name, handler);
}

static void play_hard(void)
{
	raise_line(HARD);
}

static void play_shared(void)
{
	raise_line(SHARED);
}

static void play_threaded(void)
{
	raise_line(THREADED);
	wait_for_completion(&thread_done);
}

static void run_softirq(int line)
{
	inner_line = line;
	local_bh_disable();
	tasklet_schedule(&tasklet);
	local_bh_enable();
	wait_for_completion(&softirq_done);
}

static void play_soft(void)
{
	run_softirq(NO_LINE);
}

static void play_nested(void)
{
	run_softirq(NESTING);
}

/* On a real-time kernel, the handler's thread preempts the softirq. */
static void play_preempted(void)
{
	run_softirq(THREADED);
	wait_for_completion(&thread_done);
}

static void play_raised(void)
{
	inner_line = NO_LINE;
	raise_line(RAISING);
	wait_for_completion(&softirq_done);
}

/* A softirq that a task raises with bottom halves enabled is left to ksoftirqd. */
static void play_deferred(void)
{
	inner_line = NO_LINE;
	tasklet_hi_schedule(&tasklet);
	wait_for_completion(&softirq_done);
}

static void play_spare(void)
{
	int line;

	for (line = SPARE; line < NR_LINES; line++) {
		if (WARN_ON(request(&spare, line)))
			return;
		raise_line(line);
		free_irq(first_irq + line, &spare);
	}
}

static void play_unended(void)
{
	leave_unended(HARD);
}

static void play_unended_pair(void)
{
	leave_unended(HARD);
	leave_unended(RAISING);
}

static void play_unended_inner(void)
{
	run_softirq(UNENDED_LINE);
}

static const struct {
	const char *name;
	void (*play)(void);
} rounds[] = {
	{ "hard", play_hard },
	{ "shared", play_shared },
	{ "threaded", play_threaded },
	{ "soft", play_soft },
	{ "nested", play_nested },
	{ "preempted", play_preempted },
	{ "raised", play_raised },
	{ "deferred", play_deferred },
	{ "spare", play_spare },
	{ "nmi", raise_nmi },
	{ "unended", play_unended },
	{ "unended-pair", play_unended_pair },
	{ "unended-inner", play_unended_inner },
};

static struct hrtimer storm;
static u64 storm_period;

static enum hrtimer_restart on_storm(struct hrtimer *timer)
{
	generic_handle_irq(first_irq + HARD);
	hrtimer_forward_now(timer, storm_period);
	return HRTIMER_RESTART;
}

static void set_storm(unsigned int per_second)
{
	hrtimer_cancel(&storm);
	if (!per_second)
		return;
	storm_period = NSEC_PER_SEC / per_second;
	hrtimer_start(&storm, storm_period, HRTIMER_MODE_REL_PINNED_HARD);
}

static int play(const char *name, unsigned int times)
{
	unsigned int i;

	if (!strcmp(name, "storm")) {
		set_storm(times);
		return 0;
	}
	for (i = 0; i < ARRAY_SIZE(rounds); i++) {
		if (strcmp(name, rounds[i].name))
			continue;
		while (times--) {
			rounds[i].play();
			cond_resched();
		}
		return 0;
	}
	return -EINVAL;
}

static ssize_t round_write(struct file *file, const char __user *user, size_t size, loff_t *pos)
{
	char text[32] = "", name[16];
	unsigned int times;
	int err;

	if (size >= sizeof(text) || copy_from_user(text, user, size) ||
	    sscanf(text, "%15s %u", name, &times) != 2)
		return -EINVAL;

	mutex_lock(&writer);
	migrate_disable();
	err = play(name, times);
	migrate_enable();
	mutex_unlock(&writer);
	return err ?: size;
}

static const struct proc_ops round_ops = {
	.proc_write = round_write,
	.proc_lseek = noop_llseek,
};

static void free_lines(unsigned int nr_handlers)
{
	while (nr_handlers--)
		free_irq(first_irq + handlers[nr_handlers].line, &handlers[nr_handlers]);
	irq_free_descs(first_irq, NR_LINES);
}

static int request_lines(void)
{
	int i, err;

	/* With this module as their owner, its own handlers would pin it. */
	first_irq = __irq_alloc_descs(-1, 1, NR_LINES, NUMA_NO_NODE, NULL, NULL);
	if (first_irq < 0)
		return first_irq;
	for (i = 0; i < NR_LINES; i++) {
		irq_set_chip_and_handler(first_irq + i, &dummy_irq_chip, handle_simple_irq);
		irq_clear_status_flags(first_irq + i, IRQ_NOREQUEST);
	}
	for (i = 0; i < ARRAY_SIZE(handlers); i++) {
		err = request(&handlers[i], handlers[i].line);
		if (err) {
			free_lines(i);
			return err;
		}
	}
	return 0;
}

static int __init irq_source_init(void)
{
	int err;

#if KERNEL_VERSION(6, 13, 0) > LINUX_VERSION_CODE
	hrtimer_init(&storm, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	storm.function = on_storm;
#else
	hrtimer_setup(&storm, on_storm, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
#endif
	err = request_lines();
	if (err)
		return err;
	err = request_nmis();
	if (!err) {
		if (proc_create("irq_source", 0200, NULL, &round_ops))
			return 0;
		err = -ENOMEM;
		free_nmis();
	}
	free_lines(ARRAY_SIZE(handlers));
	return err;
}
module_init(irq_source_init);

static void __exit irq_source_exit(void)
{
	remove_proc_entry("irq_source", NULL);
	set_storm(0);
	irq_work_sync(&delivery);
	tasklet_kill(&tasklet);
	free_nmis();
	free_lines(ARRAY_SIZE(handlers));
}
module_exit(irq_source_exit);

MODULE_DESCRIPTION("Interrupts that cause known amounts of the software increment event");
MODULE_LICENSE("GPL");
