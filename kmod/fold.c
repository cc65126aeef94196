// SPDX-License-Identifier: GPL-2.0-only
/* The general fold, which copes with NMIs, stopped counters and wrong reads. */
#include "fold.h"

#include "flush.h"
#include "set.h"

/* An event's total, from perf itself if asked to or if it looks wrong. */
static u64 read_event(struct taskpmu_cpu *cpu, struct taskpmu_cpu_counter *counter, bool audit)
{
	u64 total;

	if (!audit || !cpu->direct) {
		total = taskpmu_counter_read(counter->event, cpu->direct);
		if (!cpu->direct || total - counter->last <= TASKPMU_ARCH_MAX_STEP)
			return total;
	}
	if (!taskpmu_counter_audit(counter->event, &total)) {
		/* There is no telling since when, or who was charged. */
		atomic_or(BIT(counter->slot), &cpu->set->unreliable);
		cpu->direct = false;
		cpu->state.slow_fold = true;
	}
	return total;
}

/* One column of the tallies that a fold touches. */
struct column {
	u64 *last, *live, *nmi, *nmi_folded, *lost;
};

/*
 * Split the advance up to @now between NMIs and the live tally. If that is
 * impossible, charge nobody, and go on from @now.
 */
static bool fold_column(const struct column *column, u64 now, u64 nmi_total)
{
	u64 step = now - *column->last;
	u64 nmi_step = nmi_total - *column->nmi_folded;

	*column->last = now;
	*column->nmi_folded = nmi_total;
	if (unlikely((s64)step < 0 || nmi_step > step)) {
		*column->lost += step;
		return false;
	}
	*column->live += step - nmi_step;
	*column->nmi += nmi_step;
	return true;
}

#define COLUMN(cpu, last_value, to, field)				\
	(&(struct column){						\
		.last = &(last_value),					\
		.live = &(to)->field,					\
		.nmi = &(cpu)->tallies->nmi_pending.field,		\
		.nmi_folded = &(cpu)->tallies->nmi_folded.field,	\
		.lost = &(cpu)->tallies->lost.field,			\
	})

static unsigned int nmi_begin(const struct taskpmu_cpu *cpu)
{
	unsigned int seq = READ_ONCE(cpu->nmi_seq);

	barrier();
	return seq;
}

static bool nmi_retry(const struct taskpmu_cpu *cpu, unsigned int seq)
{
	barrier();
	return seq != READ_ONCE(cpu->nmi_seq);
}

/* Returns the gap bits of what could not be folded. */
static u32 fold_time(struct taskpmu_cpu *cpu)
{
	unsigned int seq;
	u64 now, nmi;

	do {
		seq = nmi_begin(cpu);
		now = taskpmu_arch_clock_stable();
		nmi = cpu->tallies->nmi_total.time;
	} while (nmi_retry(cpu, seq));

	if (fold_column(COLUMN(cpu, cpu->clock, cpu->live, time), now, nmi))
		return 0;
	taskpmu_cpu_flag_gap(cpu, cpu->live, TASKPMU_GAP_TIME);
	return TASKPMU_GAP_TIME;
}

static u32 fold_event(struct taskpmu_cpu *cpu, struct taskpmu_cpu_counter *counter, bool audit)
{
	struct taskpmu_tally *to = cpu->live;
	unsigned int i = counter->slot, seq, tries = 64;
	u64 now, nmi;

	/* The entry of an open interrupt may have left this one unread. */
	if (cpu->user_only & BIT(i))
		to = taskpmu_usage_own(&cpu->record->usage);

	do {
		seq = nmi_begin(cpu);
		now = read_event(cpu, counter, audit);
		nmi = cpu->tallies->nmi_total.count[i];
	} while (nmi_retry(cpu, seq) && --tries);

	/* Where firmware names the wrong interrupt, any wrap may have been missed. */
	if (audit && taskpmu_counter_overdue(counter->event))
		atomic_or(BIT(i), &cpu->set->unreliable);

	/* An earlier read was too high, and there is no telling who was charged. */
	if ((s64)(now - counter->last) < 0)
		atomic_or(BIT(i), &cpu->set->unreliable);

	if (fold_column(COLUMN(cpu, counter->last, to, count[i]), now, nmi) && tries &&
	    !taskpmu_counter_stopped(counter->event))
		return 0;
	taskpmu_cpu_flag_gap(cpu, to, BIT(i));
	return cpu->user_only & BIT(i) ? 0 : BIT(i);
}

static void flush_nmis(struct taskpmu_cpu *cpu, u32 gap)
{
	struct taskpmu_cpu_tallies *tallies = cpu->tallies;
	struct taskpmu_bucket *bucket = taskpmu_bucket_nmi(&tallies->buckets);
	struct taskpmu_tally *pending = &tallies->nmi_pending;
	u64 calls = READ_ONCE(tallies->nmi_total.calls);

	pending->calls = calls - tallies->nmi_folded.calls;
	tallies->nmi_folded.calls = calls;
	if (gap)
		taskpmu_tally_flag_gap(pending, gap, 1);
	if (cpu->missing & ~cpu->user_only)
		taskpmu_tally_flag_partial(pending, cpu->missing & ~cpu->user_only, 1);
	taskpmu_flush_prepare(cpu, bucket);
	taskpmu_flush(cpu, bucket, pending);
}

static void flag_missing(struct taskpmu_cpu *cpu)
{
	u32 user = cpu->missing & cpu->user_only, kernel = cpu->missing & ~user;

	if (user)
		taskpmu_tally_flag_partial(taskpmu_usage_own(&cpu->record->usage), user, 1);
	if (kernel)
		taskpmu_tally_flag_partial(cpu->live, kernel, 1);
	taskpmu_tally_flag_partial(&cpu->tallies->lost, cpu->missing, 1);
}

static void flush_open(struct taskpmu_cpu *cpu)
{
	if (cpu->state.depth)
		taskpmu_flush(cpu, cpu->top, &cpu->pending);
}

void taskpmu_fold(struct taskpmu_cpu *cpu, bool audit)
{
	unsigned int seq = nmi_begin(cpu);
	struct taskpmu_cpu_counter *counter;
	bool nmi = READ_ONCE(cpu->state.nmi);
	u32 gap;

	lockdep_assert_irqs_disabled();
	/* Cleared before the reads, so that a later NMI is left for next time. */
	WRITE_ONCE(cpu->state.nmi, false);
	gap = fold_time(cpu);
	taskpmu_for_each_counter(counter, cpu->counter)
		gap |= fold_event(cpu, counter, audit);
	if (cpu->missing)
		flag_missing(cpu);
	if (nmi || nmi_retry(cpu, seq))
		flush_nmis(cpu, gap);
	flush_open(cpu);
}

void taskpmu_fold_all(struct taskpmu_cpu *cpu)
{
	/* In an interrupt, the events of user mode are not for the live tally. */
	if (cpu->state.slow_fold || cpu->state.depth ||
	    !taskpmu_fold_fast(cpu, cpu->counter, 0, TASKPMU_TO(cpu->live)))
		taskpmu_fold(cpu, false);
}

void taskpmu_fold_kernel(struct taskpmu_cpu *cpu)
{
	if (cpu->state.slow_fold ||
	    !taskpmu_fold_fast(cpu, cpu->kernel, 0, TASKPMU_TO(cpu->live)))
		taskpmu_fold(cpu, false);
	else
		flush_open(cpu);
}
