/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Accounting: who is charged for what a CPU's counters do.
 *
 * A CPU always has one live tally: its task's, or that of the innermost open
 * bucket. To *fold* is to add the counters' advance since the last fold to the
 * live tally. Saving a task's counters is a fold, and restoring the next one's
 * is making its tally live. The hardware is never written.
 *
 * An interrupt is charged to its bucket's pending tally alone. To *settle* is to
 * pass the pending tallies on to the buckets' totals, to the task that was hit,
 * and to its watches. That waits for the next switch or read.
 *
 * Every hook has a fast path, inline here, and a general one. Folding twice does
 * no harm, so the fast path can give up at any point. All but the NMI functions
 * run on their CPU with interrupts off.
 */
#ifndef TASKPMU_ACCOUNT_H
#define TASKPMU_ACCOUNT_H

#include <linux/seqlock.h>

#include "bucket.h"
#include "counter.h"
#include "record.h"

struct taskpmu_slot {
	u64 last; /* the event's total at the last fold */
	struct perf_event *event;
};

/* What a CPU needs only off the fast paths. */
struct taskpmu_ledger {
	struct taskpmu_buckets buckets;
	struct taskpmu_record idle, untracked;

	/* The counters' own totals are their last values less @origin. */
	struct taskpmu_tally origin;
	/* Advances that nobody was charged, and all flags given on this CPU. */
	struct taskpmu_tally lost;

	/* NMIs write the first two, and nothing else but cpu->slow.nmi. */
	struct taskpmu_tally nmi_total, nmi_mark, nmi_folded;

	/* The running task's tally when it was switched in, for listeners. */
	struct taskpmu_tally slice_start;
	bool slice_valid;

	/* For the dump that is under way. */
	struct taskpmu_sheet cut_idle, cut_untracked;
	struct taskpmu_tally cut_lost, cut_total;
};

struct taskpmu_cpu {
	struct taskpmu_bucket *top;
	struct taskpmu_tally *live;
	struct taskpmu_record *record;
	u64 clock; /* at the last fold */
	u64 mask;  /* of all events, unless slow.careful */
	struct taskpmu_ledger *ledger;
	/* Why a switch must take the general path. Each has one writer. */
	union {
		struct {
			bool careful; /* the fast fold will not do on this CPU */
			bool dirty;   /* there is something to settle */
			bool nmi;     /* there is an NMI to fold */
			bool listening;
		};
		u32 any;
	} slow;
	u16 epoch;		    /* the last cut that has seen this CPU */
	u16 first_kernel;	    /* taskpmu_nr_user_events */
	struct taskpmu_table table; /* a copy, to save a cache line */
	/* Unless slow.careful, the events end at the first NULL. */
	struct taskpmu_slot slot[TASKPMU_MAX_EVENTS + 1];

	struct taskpmu_bucket *dirty;
	seqcount_t settling; /* for readers that may not interrupt this CPU */
	unsigned int nmi_seq;
	u32 missing; /* events that this CPU lacks */
	unsigned int id;
	bool counting;
	bool blind; /* it should be counting, but cannot */
	bool direct;
	bool excluded; /* the set counts on other CPUs only */
} ____cacheline_aligned;

/* NULL unless a set runs. */
extern struct taskpmu_cpu __percpu *taskpmu_cpus;

/* Events whose direct read has failed an audit: no row's count is exact. */
extern atomic_t taskpmu_doubt;

static __always_inline bool taskpmu_nmi_pending(const struct taskpmu_cpu *cpu)
{
	/* Test after the read that an NMI would have spoilt. */
	if (TASKPMU_ARCH_NMI)
		barrier();
	return TASKPMU_ARCH_NMI && READ_ONCE(cpu->slow.nmi);
}

static __always_inline bool taskpmu_fold_time(struct taskpmu_cpu *cpu, struct taskpmu_tally *to)
{
	u64 now = taskpmu_arch_clock();
	u64 step = now - cpu->clock;

	if (unlikely(step > TASKPMU_ARCH_MAX_TICKS || taskpmu_nmi_pending(cpu)))
		return false;
	cpu->clock = now;
	to->time += step;
	return true;
}

static __always_inline bool taskpmu_fold_events(struct taskpmu_cpu *cpu, struct taskpmu_tally *to,
						unsigned int first)
{
	struct taskpmu_slot *slot = &cpu->slot[first];
	u64 *count = to->count + first;
	u64 mask = cpu->mask, total, step;
	struct taskpmu_slot was;

	/* Or GCC works each address out again for every use. */
	OPTIMIZER_HIDE_VAR(slot);
	for (was = *slot; was.event; was = *slot) {
		if (unlikely(!taskpmu_counter_try(was.event, mask, TASKPMU_ARCH_NMI, &total)))
			return false;
		step = total - was.last;
		if (unlikely(step > TASKPMU_ARCH_MAX_STEP || taskpmu_nmi_pending(cpu)))
			return false;
		slot++->last = total;
		*count++ += step;
		OPTIMIZER_HIDE_VAR(slot);
	}
	return true;
}

/* With @audit, the values are perf's own, and the direct read is checked. */
void taskpmu_account_fold(struct taskpmu_cpu *cpu, bool audit);
void taskpmu_account_settle(struct taskpmu_cpu *cpu);
/* Bring the sheet of the task on this CPU up to now. */
void taskpmu_account_update(struct taskpmu_cpu *cpu);
/* The record of current, brought up to now, or NULL if it has none. */
struct taskpmu_record *taskpmu_account_current(void);

static __always_inline void taskpmu_account_restore(struct taskpmu_cpu *cpu,
						    struct taskpmu_record *next)
{
	cpu->live = taskpmu_sheet_own(&next->sheet);
	cpu->record = next;
}

static __always_inline struct taskpmu_record *taskpmu_account_find(struct taskpmu_cpu *cpu,
								   const struct task_struct *task)
{
	struct taskpmu_record *record = taskpmu_table_find(&cpu->table, task);

	if (likely(record))
		return record;
	return task->pid ? &cpu->ledger->untracked : &cpu->ledger->idle;
}

static __always_inline bool taskpmu_account_switch_fast(struct taskpmu_cpu *cpu,
							const struct task_struct *task)
{
	struct taskpmu_tally *live = cpu->live;
	struct taskpmu_record *next;

	if (unlikely(READ_ONCE(cpu->slow.any)))
		return false;
	next = taskpmu_account_find(cpu, task);
	if (unlikely(READ_ONCE(next->epoch) != cpu->epoch ||
		     (IS_ENABLED(CONFIG_PREEMPT_RT) && next->softirq)))
		return false;
	if (!taskpmu_fold_time(cpu, live) || !taskpmu_fold_events(cpu, live, 0))
		return false;

	live->calls++;
	taskpmu_account_restore(cpu, next);
	return true;
}

/* The general switch, in two halves. */
void taskpmu_account_switch_out(struct taskpmu_cpu *cpu);
void taskpmu_account_switch_in(struct taskpmu_cpu *cpu, struct taskpmu_record *next);

static __always_inline void taskpmu_account_push(struct taskpmu_cpu *cpu,
						 struct taskpmu_bucket *bucket)
{
	struct taskpmu_bucket *top = cpu->top;
	struct taskpmu_tally *live = cpu->live;

	bucket->outer = top;
	bucket->outer_tally = live;
	cpu->top = bucket;
	cpu->live = &bucket->pending;
}

static __always_inline void taskpmu_account_pop(struct taskpmu_cpu *cpu,
						struct taskpmu_bucket *bucket)
{
	struct taskpmu_bucket *top = bucket->outer;
	struct taskpmu_tally *live = bucket->outer_tally;

	cpu->top = top;
	cpu->live = live;
}

/*
 * An event that counts user mode alone stands still during an interrupt, so it
 * is not read. Without @events, the set has no others.
 */
static __always_inline bool taskpmu_fold_kernel(struct taskpmu_cpu *cpu, struct taskpmu_tally *to,
						bool events)
{
	return taskpmu_fold_time(cpu, to) &&
	       (!events || taskpmu_fold_events(cpu, to, cpu->first_kernel));
}

static __always_inline bool taskpmu_account_enter_fast(struct taskpmu_cpu *cpu,
						       struct taskpmu_bucket *bucket,
						       unsigned long hot, bool events)
{
	OPTIMIZER_HIDE_VAR(bucket);
	if (unlikely(bucket->hot != hot) || !taskpmu_fold_kernel(cpu, cpu->live, events))
		return false;
	taskpmu_account_push(cpu, bucket);
	bucket->pending.calls++;
	return true;
}

static __always_inline bool taskpmu_account_leave_fast(struct taskpmu_cpu *cpu, unsigned long hot,
						       bool events)
{
	struct taskpmu_bucket *bucket = cpu->top;

	if (unlikely(bucket->hot != hot) || !taskpmu_fold_kernel(cpu, &bucket->pending, events))
		return false;
	taskpmu_account_pop(cpu, bucket);
	return true;
}

void taskpmu_account_enter(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket,
			   unsigned long hot, bool is_call);
void taskpmu_account_leave(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket);

void taskpmu_account_nmi_enter(struct taskpmu_cpu *cpu);
void taskpmu_account_nmi_leave(struct taskpmu_cpu *cpu);

void taskpmu_account_begin(struct taskpmu_cpu *cpu, bool in_softirq);
void taskpmu_account_end(struct taskpmu_cpu *cpu);
void taskpmu_account_missed(struct taskpmu_cpu *cpu, struct taskpmu_record *record);

int taskpmu_account_clock_init(void);
u64 taskpmu_account_ns(u64 ticks);

#endif
