// SPDX-License-Identifier: GPL-2.0-only
/*
 * The worst that a driver may do to a direct reader, at the worst moments.
 *
 * Some rdpmc instructions are chosen at random. An NMI then changes the counters,
 * either just before the instruction or, by single-stepping the reader, a random
 * number of instructions after it.
 */
#include <linux/module.h>

#include "model.h"
#include "sw_incr.h"

/* Enough to get from one rdpmc to the next. */
#define MAX_STEPS 48

static bool reload, move, restart, torn, stall;
module_param(reload, bool, 0644);
MODULE_PARM_DESC(reload, "Reload counters, at times just short of their wrap");
module_param(move, bool, 0644);
MODULE_PARM_DESC(move, "Move events to other counters");
module_param(restart, bool, 0644);
MODULE_PARM_DESC(restart, "Stop and restart counters");
module_param(torn, bool, 0644);
MODULE_PARM_DESC(torn, "Raise NMIs halfway through the driver's updates");

static unsigned int nmi_incr;
module_param(nmi_incr, uint, 0644);
MODULE_PARM_DESC(nmi_incr, "Software increments in each NMI that disturbs a read");

static unsigned int odds = 8;
module_param(odds, uint, 0644);
MODULE_PARM_DESC(odds, "Disturb one read or update in this many");

static unsigned long nr_disturb, nr_reload, nr_move, nr_restart, nr_torn, nr_stall;
module_param(nr_disturb, ulong, 0444);
module_param(nr_reload, ulong, 0444);
module_param(nr_move, ulong, 0444);
module_param(nr_restart, ulong, 0444);
module_param(nr_torn, ulong, 0444);
module_param(nr_stall, ulong, 0444);

struct hostile {
	u64 seed;
	unsigned int steps; /* until the NMI */
};

static DEFINE_PER_CPU(struct hostile, hostile);

/* Seeded, so that a run under -icount repeats. */
static u32 below(u32 limit)
{
	struct hostile *h = this_cpu_ptr(&hostile);

	h->seed = h->seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return reciprocal_scale(h->seed >> 32, limit);
}

static void reload_event(struct perf_event *event)
{
	model_driver_update(event);
	/* A whole period gives the same prev_count twice running. */
	local64_set(&event->hw.period_left, below(4) ? MODEL_MAX_PERIOD : 2 + below(1000));
	model_driver_reload(event);
	nr_reload++;
}

/* Go to another counter, or swap with its event. */
static void move_event(struct perf_event *event)
{
	int from = event->hw.idx, to = below(MODEL_NR_COUNTERS);
	struct perf_event *other = model_driver_event(to);

	if (to == from || (other && other->hw.state))
		return;

	model_driver_stop(event, PERF_EF_UPDATE);
	if (other) {
		model_driver_stop(other, PERF_EF_UPDATE);
		model_driver_assign(other, from);
		model_driver_start(other, PERF_EF_RELOAD);
	} else {
		model_driver_assign(NULL, from);
		model_counter_write(from, below(U32_MAX));
	}
	model_driver_assign(event, to);
	model_driver_start(event, PERF_EF_RELOAD);
	nr_move++;
}

static void restart_event(struct perf_event *event)
{
	model_driver_stop(event, PERF_EF_UPDATE);
	model_driver_start(event, PERF_EF_RELOAD);
	nr_restart++;
}

static void disturb(void)
{
	struct perf_event *event;
	int idx;

	nr_disturb++;
	pmu_model_increment(nmi_incr);
	for (idx = 0; idx < MODEL_NR_COUNTERS; idx++) {
		event = model_driver_event(idx);
		if (!event || event->hw.state)
			continue;
		if (READ_ONCE(stall)) {
			model_driver_stop(event, PERF_EF_UPDATE);
			nr_stall++;
			continue;
		}
		if (reload && below(2))
			reload_event(event);
		if (restart && below(2))
			restart_event(event);
		if (move && below(2))
			move_event(event);
	}
}

static void end_stall(void *unused)
{
	model_driver_start_all();
}

static int stall_set(const char *text, const struct kernel_param *param)
{
	int err = param_set_bool(text, param);

	if (!err && !stall)
		on_each_cpu(end_stall, NULL, true);
	return err;
}

static const struct kernel_param_ops stall_ops = { .set = stall_set, .get = param_get_bool };
module_param_cb(stall, &stall_ops, &stall, 0644);
MODULE_PARM_DESC(stall, "Stop the counters during a read, until this is cleared");

/* Stepping ends before the trap flag can be saved, or the reader is left. */
static bool may_step(const struct pt_regs *regs)
{
	const u8 *code = (const u8 *)regs->ip;

	if (regs->ip < MODULES_VADDR)
		return false;
	switch (code[0]) {
	case 0x9c: /* pushf */
	case 0x9d: /* popf */
	case 0xcc: /* int3 */
	case 0xfb: /* sti */
		return false;
	case 0x0f:
		return code[1] != 0x33 && code[1] != 0x0b; /* rdpmc, ud2 */
	}
	return true;
}

static bool by_chance(void)
{
	return !in_nmi() && !below(READ_ONCE(odds));
}

/* @regs points to the instruction after an rdpmc whose value is yet to be taken. */
void model_hostile_before_read(struct pt_regs *regs)
{
	if (!(reload || move || restart || stall || nmi_incr) || regs->flags & X86_EFLAGS_IF ||
	    model_frozen() || !by_chance())
		return;

	if (!below(4) || !may_step(regs)) {
		model_nmi(disturb);
		return;
	}
	/* The loads that check a read come soon after it. */
	__this_cpu_write(hostile.steps, 1 + below(below(2) ? MAX_STEPS : MAX_STEPS / 4));
	regs->flags |= X86_EFLAGS_TF;
}

/* Returns whether the single-step trap is ours. */
bool model_hostile_step(struct pt_regs *regs)
{
	struct hostile *h = this_cpu_ptr(&hostile);

	if (!h->steps)
		return false;
	if (--h->steps && may_step(regs))
		return true;
	h->steps = 0;
	regs->flags &= ~X86_EFLAGS_TF;
	model_nmi(disturb);
	return true;
}

/* The driver has changed one field and not yet the next. */
void model_hostile_tear(void)
{
	if (torn && by_chance()) {
		nr_torn++;
		model_nmi(NULL);
	}
}
