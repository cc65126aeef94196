// SPDX-License-Identifier: GPL-2.0-only
/* The silicon: counters, their overflow NMI, and rdpmc, which QEMU treats as invalid. */
#include <linux/kdebug.h>
#include <linux/module.h>
#include <asm/debugreg.h>
#include <asm/nmi.h>
#include <asm/trapnr.h>

#include "model.h"
#include "self_nmi.h"
#include "sw_incr.h"

static long disagree;
module_param(disagree, long, 0644);
MODULE_PARM_DESC(disagree, "What rdpmc adds to the value that the driver sees");

static unsigned long nr_rdpmc, nr_overflows;
module_param(nr_rdpmc, ulong, 0444);
module_param(nr_overflows, ulong, 0444);

struct counter {
	u32 config; /* 0 when off */
	u32 rate;
	u64 value; /* when the source stood at @mark */
	u64 mark;
};

struct hardware {
	struct counter counters[MODEL_NR_COUNTERS];
	unsigned long enabled;
	unsigned int frozen;
	u64 increments;
	bool nmi_pending;
	void (*nmi_handler)(void);
};

static DEFINE_PER_CPU(struct hardware, hardware);

static u64 source(const struct hardware *hw, const struct counter *counter)
{
	if (counter->rate != MODEL_RATE_INCREMENT)
		return model_instructions(counter->config) * counter->rate;
	return counter->config & MODEL_KERNEL ? hw->increments : 0;
}

u64 model_counter_read(int idx)
{
	struct hardware *hw = this_cpu_ptr(&hardware);
	struct counter *counter = &hw->counters[idx];

	if (hw->frozen || !counter->config)
		return counter->value;
	return (counter->value + source(hw, counter) - counter->mark) & MODEL_MASK;
}

void model_counter_write(int idx, u64 value)
{
	struct hardware *hw = this_cpu_ptr(&hardware);
	struct counter *counter = &hw->counters[idx];

	counter->value = value & MODEL_MASK;
	counter->mark = source(hw, counter);
}

/* A @config of 0 switches the counter off. Either way it keeps its value. */
void model_counter_select(int idx, u32 config)
{
	struct hardware *hw = this_cpu_ptr(&hardware);
	struct counter *counter = &hw->counters[idx];
	u64 value = model_counter_read(idx);

	counter->config = config;
	counter->rate = model_event_rate(config & MODEL_CODE);
	__assign_bit(idx, &hw->enabled, config);
	model_counter_write(idx, value);
}

/* Counters are loaded with minus their period. */
bool model_counter_overflowed(int idx)
{
	return model_counter_read(idx) <= MODEL_MAX_PERIOD;
}

void model_freeze(void)
{
	struct hardware *hw = this_cpu_ptr(&hardware);
	int idx;

	for_each_set_bit(idx, &hw->enabled, MODEL_NR_COUNTERS)
		hw->counters[idx].value = model_counter_read(idx);
	hw->frozen++;
}

void model_thaw(void)
{
	struct hardware *hw = this_cpu_ptr(&hardware);
	int idx;

	if (--hw->frozen)
		return;
	for_each_set_bit(idx, &hw->enabled, MODEL_NR_COUNTERS)
		model_counter_write(idx, hw->counters[idx].value);
}

bool model_frozen(void)
{
	return this_cpu_ptr(&hardware)->frozen;
}

/* Run @handler, if any, in a real NMI. */
void model_nmi(void (*handler)(void))
{
	struct hardware *hw = this_cpu_ptr(&hardware);

	hw->nmi_handler = handler;
	self_nmi(&hw->nmi_pending);
}

static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	struct hardware *hw = this_cpu_ptr(&hardware);

	if (!READ_ONCE(hw->nmi_pending))
		return NMI_DONE;
	if (hw->nmi_handler)
		hw->nmi_handler();
	WRITE_ONCE(hw->nmi_pending, false);
	return NMI_HANDLED;
}

/* Overflows are noticed after an increment and on the way to user mode. */
void model_poll(void)
{
	struct hardware *hw = this_cpu_ptr(&hardware);
	int idx;

	if (hw->frozen || in_nmi())
		return;
	for_each_set_bit(idx, &hw->enabled, MODEL_NR_COUNTERS) {
		if (model_counter_overflowed(idx)) {
			nr_overflows++;
			model_nmi(model_driver_overflow);
			return;
		}
	}
}

void pmu_model_increment(u64 amount)
{
	unsigned long flags;

	local_irq_save(flags);
	this_cpu_add(hardware.increments, amount);
	model_poll();
	local_irq_restore(flags);
}
EXPORT_SYMBOL_GPL(pmu_model_increment);

static bool emulate_rdpmc(struct pt_regs *regs)
{
	const u8 *code = (const u8 *)regs->ip;
	u32 idx = regs->cx;
	u64 value;

	/* A counter that does not exist faults on silicon too. */
	if (code[0] != 0x0f || code[1] != 0x33 || idx >= MODEL_NR_COUNTERS)
		return false;

	nr_rdpmc++;
	regs->ip += 2;
	model_hostile_before_read(regs);
	value = model_counter_read(idx);
	value = (value + READ_ONCE(disagree)) & MODEL_MASK;
	regs->ax = lower_32_bits(value);
	regs->dx = upper_32_bits(value);
	return true;
}

static int handle_trap(struct notifier_block *block, unsigned long reason, void *data)
{
	struct die_args *args = data;

	if (!args->regs || user_mode(args->regs))
		return NOTIFY_DONE;
	if (reason == DIE_TRAP && args->trapnr == X86_TRAP_UD && emulate_rdpmc(args->regs))
		return NOTIFY_STOP;
	if (reason == DIE_DEBUG && *(unsigned long *)args->err & DR_STEP &&
	    model_hostile_step(args->regs))
		return NOTIFY_STOP;
	return NOTIFY_DONE;
}

static struct notifier_block trap_notifier = { .notifier_call = handle_trap };

int model_hardware_init(void)
{
	int err = register_nmi_handler(NMI_LOCAL, handle_nmi, 0, KBUILD_MODNAME);

	if (err)
		return err;
	err = register_die_notifier(&trap_notifier);
	if (err)
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	return err;
}

void model_hardware_exit(void)
{
	unregister_die_notifier(&trap_notifier);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
