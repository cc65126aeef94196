// SPDX-License-Identifier: GPL-2.0-only
/*
 * An oracle that is exact on any number of CPUs: writing N to /proc/sw_incr
 * advances the event r0:k by N in the writing task. On x86 that is the PMU
 * model's event if that was loaded first, and otherwise the emulated PMU's.
 */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>

#include "sw_incr.h"

#ifdef CONFIG_X86
/* The overflow handler must get its turn before a counter wraps twice. */
#define BATCH BIT_ULL(44)

/* A register of the emulated PMU. Stock QEMU ignores the write. */
#define MSR_INCREMENT 0x74706d75

static void (*increment)(u64 amount);

void sw_incr(u64 amount)
{
	if (increment)
		increment(amount);
	else
		asm volatile("wrmsr"
			     :
			     : "c"(MSR_INCREMENT), "a"(lower_32_bits(amount)),
			       "d"(upper_32_bits(amount))
			     : "memory");
}

static void attach(void)
{
	increment = symbol_get(pmu_model_increment);
}

static void detach(void)
{
	if (increment)
		symbol_put(pmu_model_increment);
}
#else
#define BATCH	     64
#define ALL_COUNTERS GENMASK(30, 0)

void sw_incr(u64 amount)
{
	/* Only the counters that are set to SW_INCR respond. */
	while (amount--)
		write_sysreg(ALL_COUNTERS, pmswinc_el0);
	isb();
}

static void attach(void)
{
}

static void detach(void)
{
}
#endif
EXPORT_SYMBOL_GPL(sw_incr);

static ssize_t amount_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	u64 amount, batch;
	int err;

	err = kstrtou64_from_user(text, size, 0, &amount);
	if (err)
		return err;

	for (; amount; amount -= batch) {
		if (fatal_signal_pending(current))
			return -EINTR;
		batch = min_t(u64, amount, BATCH);
		sw_incr(batch);
		cond_resched();
	}
	return size;
}

static const struct proc_ops amount_ops = {
	.proc_write = amount_write,
	.proc_lseek = noop_llseek,
};

static int __init sw_incr_init(void)
{
	attach();
	if (proc_create("sw_incr", 0200, NULL, &amount_ops))
		return 0;
	detach();
	return -ENOMEM;
}
module_init(sw_incr_init);

static void __exit sw_incr_exit(void)
{
	remove_proc_entry("sw_incr", NULL);
	detach();
}
module_exit(sw_incr_exit);

MODULE_DESCRIPTION("Known amounts of the software increment event");
MODULE_LICENSE("GPL");
