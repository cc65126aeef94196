// SPDX-License-Identifier: GPL-2.0-only
/* Granting leases, and ending them. */
#include "lease.h"

#include <linux/ftrace.h>
#include <linux/mm.h>

#include "counter.h"

/* A thread needs one for each descriptor that it reads. */
#define MAX_LEASES 4

DEFINE_PER_CPU(unsigned int, taskpmu_nr_leases);
static DEFINE_PER_CPU(u64 *, leased_words[MAX_LEASES]);

static DEFINE_MUTEX(hooks_mutex);
static unsigned int hooks_users;
static bool hooked;

void __taskpmu_lease_end(void)
{
	unsigned int i, nr = raw_cpu_read(taskpmu_nr_leases);

	for (i = 0; i < nr; i++)
		WRITE_ONCE(*raw_cpu_read(leased_words[i]), 0);
	/* An NMI may have interrupted this very loop, so it lets go of nothing. */
	if (in_nmi())
		return;
	/* Pairs with holds(). */
	smp_store_release(raw_cpu_ptr(&taskpmu_nr_leases), 0);
}

enum taskpmu_lease_state taskpmu_lease_check(const struct taskpmu_cpu *cpu)
{
	const struct taskpmu_cpu_counter *counter;

	if (!cpu->counting || cpu->state.slow_fold || !taskpmu_arch_user_clock())
		return TASKPMU_LEASE_INDIRECT;
	taskpmu_for_each_counter(counter, cpu->counter) {
		if (counter == cpu->kernel)
			break;
		if (taskpmu_counter_stopped(counter->event))
			return TASKPMU_LEASE_INDIRECT;
		if (taskpmu_arch_user_counter(&counter->event->hw) < 0)
			return TASKPMU_LEASE_NO_ACCESS;
	}
	return TASKPMU_LEASE_GRANTED;
}

static void hold(u64 *word)
{
	unsigned int i, nr = __this_cpu_read(taskpmu_nr_leases);

	for (i = 0; i < nr; i++)
		if (__this_cpu_read(leased_words[i]) == word)
			return;
	if (nr == MAX_LEASES) {
		__taskpmu_lease_end();
		nr = 0;
	}
	__this_cpu_write(leased_words[nr], word);
	/* For an NMI, and for holds(). */
	smp_store_release(this_cpu_ptr(&taskpmu_nr_leases), nr + 1);
}

bool taskpmu_lease_grant(struct taskpmu_cpu *cpu, u64 *words, u64 token,
			 struct taskpmu_lease *lease)
{
	const struct taskpmu_cpu_counter *counter;
	const struct perf_event *event;

	lockdep_assert_irqs_disabled();
	taskpmu_for_each_counter(counter, cpu->counter) {
		if (counter == cpu->kernel)
			break;
		event = counter->event;
		lease->counter[counter->slot] = taskpmu_arch_user_counter(&event->hw);
		lease->raw[counter->slot] = (local64_read(&event->hw.prev_count) + counter->last -
					     local64_read(&event->count)) & cpu->mask;
	}
	lease->slots = cpu->counted & cpu->user_only;
	lease->mask = cpu->mask;
	lease->clock = cpu->clock;
	/* CPUs that share a word only end each other's leases. */
	lease->word = cpu->id % (PAGE_SIZE / sizeof(*words));
	lease->token = token;

	/* The next switch or interrupt takes the general path. */
	cpu->state.leased = true;
	WRITE_ONCE(words[lease->word], token);
	hold(&words[lease->word]);
	barrier();
	if (!READ_ONCE(cpu->state.nmi))
		return true;
	__taskpmu_lease_end();
	return false;
}

static bool holds(int id, void *words)
{
	/* Pairs with __taskpmu_lease_end() and hold(). */
	unsigned int i, nr = smp_load_acquire(per_cpu_ptr(&taskpmu_nr_leases, id));

	for (i = 0; i < nr; i++)
		if (PTR_ALIGN_DOWN(READ_ONCE(per_cpu(leased_words[i], id)), PAGE_SIZE) == words)
			return true;
	return false;
}

static void end_here(void *unused)
{
	taskpmu_lease_end();
}

void taskpmu_lease_forget(u64 *words)
{
	on_each_cpu_cond(holds, end_here, words, true);
}

#ifdef CONFIG_DYNAMIC_FTRACE
static void on_change(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		      struct ftrace_regs *regs)
{
	unsigned long flags;

	/* If this reads another CPU's, a switch has ended ours. */
	if (likely(!raw_cpu_read(taskpmu_nr_leases)))
		return;
	raw_local_irq_save(flags);
	taskpmu_lease_end();
	raw_local_irq_restore(flags);
}

static struct ftrace_ops change_ops = {
	.func = on_change,
	.flags = FTRACE_OPS_FL_PERMANENT,
};

/*
 * The first counts a fault. Drivers call the second whenever they have reloaded,
 * moved or removed a counter, which the thread's own system call may cause. So
 * may a change of the policy, which the third applies to this CPU without an IPI.
 */
static int hook(void)
{
	return ftrace_set_filter_ip(&change_ops, (unsigned long)handle_mm_fault, 0, 1) ?:
	       ftrace_set_filter_ip(&change_ops, (unsigned long)perf_event_update_userpage, 0, 0) ?:
	       ftrace_set_filter_ip(&change_ops, (unsigned long)on_each_cpu_cond_mask, 0, 0) ?:
	       register_ftrace_function(&change_ops);
}

static void unhook(void)
{
	if (hooked)
		unregister_ftrace_function(&change_ops);
	hooked = false;
}

/* Only once: the filter is left dangling. */
static void free_hooks(void)
{
	ftrace_free_filter(&change_ops);
}
#else
static int hook(void)
{
	return -EOPNOTSUPP;
}

static void unhook(void) {}
static void free_hooks(void) {}
#endif

static void unhook_unused(struct work_struct *work)
{
	mutex_lock(&hooks_mutex);
	if (!hooks_users)
		unhook();
	mutex_unlock(&hooks_mutex);
}

static DECLARE_DELAYED_WORK(unhook_work, unhook_unused);

int taskpmu_lease_get_hooks(void)
{
	int err = mutex_lock_killable(&hooks_mutex);

	if (err)
		return err;
	err = hooked ? 0 : hook();
	hooked = !err;
	hooks_users += !err;
	mutex_unlock(&hooks_mutex);
	return err;
}

/* Patching the kernel disturbs every CPU, so a run of short programs does it only once. */
void taskpmu_lease_put_hooks(void)
{
	mutex_lock(&hooks_mutex);
	if (!--hooks_users)
		mod_delayed_work(system_long_wq, &unhook_work, HZ);
	mutex_unlock(&hooks_mutex);
}

void taskpmu_lease_exit(void)
{
	cancel_delayed_work_sync(&unhook_work);
	unhook();
	free_hooks();
}
