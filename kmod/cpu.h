/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A CPU's part of the set: who is being charged there.
 *
 * A CPU always has one *live* tally: its task's, or the pending one for the
 * innermost open bucket. Only the CPU itself changes its state, with interrupts off.
 *
 * Every hook has a fast path, inline in a header, and a general one. Folding
 * twice does no harm, so the fast path can give up at any point.
 */
#ifndef TASKPMU_CPU_H
#define TASKPMU_CPU_H

#include <linux/smp.h>

#include "bucket.h"
#include "record.h"

/* An event that this CPU counts. */
struct taskpmu_cpu_counter {
	u64 last; /* its total at the last fold */
	struct perf_event *event;
	u32 offset; /* of its count in a tally */
	u32 slot;
};

/* Up to the first without an event. */
#define taskpmu_for_each_counter(counter, first) \
	for (counter = (first); counter->event; counter++)

static __always_inline u64 *taskpmu_count_of(const struct taskpmu_tally *tally,
					     const struct taskpmu_cpu_counter *counter)
{
	return (void *)tally + counter->offset;
}

/* A switch may take the fast path if this is just the state of the next task's record. */
union taskpmu_cpu_state {
	struct {
		u16 epoch;	/* of the last snapshot that has copied this CPU */
		u16 zero;
		bool interrupted:1;	/* the task has been, since its last switch or read */
		u8 depth:7;		/* of the open buckets */
		bool slow_fold;		/* the fast fold will not do on this CPU */
		bool nmi;		/* there is an NMI to fold; NMIs write this byte */
		bool resting:1;		/* see skip.h */
		bool leased:1;		/* see lease.h */
		u8 unused:5;
		bool listening:1;
	};
	u64 all;
};

#define TASKPMU_STATE(...) (((union taskpmu_cpu_state){ { __VA_ARGS__ } }).all)

/* The bits in which @state differs from a record's. */
static __always_inline u64 taskpmu_cpu_state_diff(const union taskpmu_cpu_state *state, u32 record)
{
	return READ_ONCE(state->all) ^ (u64)record << (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? 32 : 0);
}

/* A CPU's tallies. They are too large for per-CPU memory. */
struct taskpmu_cpu_tallies {
	struct taskpmu_buckets buckets;
	struct taskpmu_record idle, untracked;
	struct taskpmu_record rest; /* is charged instead of any skipped one */

	/* The counters' own totals are their last values less @origin. */
	struct taskpmu_tally origin;
	/* Advances that nobody was charged, and all flags given on this CPU. */
	struct taskpmu_tally lost;

	/* NMIs write the first two, and nothing else but cpu->state.nmi. */
	struct taskpmu_tally nmi_total, nmi_mark, nmi_folded, nmi_pending;

	/* The running task's tally when it was switched in, for listeners. */
	struct taskpmu_tally slice_start;
	bool slice_valid;

	struct {
		struct taskpmu_usage idle, untracked;
		struct taskpmu_tally lost, total;
	} snapshot;
};

struct taskpmu_cpu {
	struct taskpmu_bucket *top;
	struct taskpmu_tally *live;
	struct taskpmu_record *record;
	u64 clock;	/* at the last fold */
	u64 mask;	/* of all events, unless state.slow_fold */
	struct taskpmu_cpu_tallies *tallies;
	union taskpmu_cpu_state state;
	struct taskpmu_table table; /* a copy, to save a cache line */
	/* Those that count user mode alone come first. This is the first after them. */
	struct taskpmu_cpu_counter *kernel;
	/*
	 * If not 0, the watch bits of a task that has at most one watch of interrupts; then
	 * that watch's tallies for this CPU, or NULL. A new watch makes it 0 from any CPU.
	 */
	unsigned long watches;
	void *watch_tallies;
	struct taskpmu_cpu_counter counter[TASKPMU_MAX_EVENTS + 1];
	struct taskpmu_tally pending; /* empty between folds, but for a call */
	struct taskpmu_tally discard; /* spares the fast path a test for each event */

	struct taskpmu_set *set;
	unsigned int nmi_seq;
	/* Masks of slots. */
	u32 counted;
	u32 missing;	/* this CPU lacks the event */
	u32 user_only;
	u32 nmi_slots;	/* those that NMIs read */
	struct perf_event *event[TASKPMU_MAX_EVENTS]; /* by slot; set before it is counted */

	/* Under the records' lock: a task that was running here when another changed its place. */
	struct {
		const struct task_struct *task;
		bool moved, renamed;
		char name[TASK_COMM_LEN];
		call_single_data_t csd;
	} changed;

	unsigned int id;
	bool counting;
	bool paused;	/* by hotplug or suspend: it should be counting, but cannot */
	bool direct;	/* the counters are read without perf's driver */
	bool excluded;	/* the set counts on other CPUs only */
} ____cacheline_aligned;

int taskpmu_cpu_alloc(struct taskpmu_set *set);
void taskpmu_cpu_free(struct taskpmu_set *set);

/* These three reach into other CPUs. */
bool taskpmu_cpu_all_direct(const struct taskpmu_set *set);
unsigned int taskpmu_cpu_nr_missing(const struct taskpmu_set *set, unsigned int event);
void taskpmu_cpu_clear(struct taskpmu_set *set, u32 slots);

/* Whether @depth buckets are open, and nothing keeps interrupts off the fast path. */
static __always_inline bool taskpmu_cpu_plain_at(const struct taskpmu_cpu *cpu, u8 depth)
{
	u64 any = TASKPMU_STATE(.epoch = U16_MAX, .zero = U16_MAX, .interrupted = true,
				.listening = true);

	return (READ_ONCE(cpu->state.all) & ~any) == TASKPMU_STATE(.depth = depth);
}

/* Restore a task's counters. The hardware is never written. */
static __always_inline void taskpmu_cpu_restore(struct taskpmu_cpu *cpu,
						struct taskpmu_record *record)
{
	cpu->live = taskpmu_usage_own(&record->usage);
	cpu->record = record;
}

/* The record to charge while @task runs on @cpu. */
static __always_inline struct taskpmu_record *
taskpmu_cpu_record_of(struct taskpmu_cpu *cpu, const struct task_struct *task)
{
	struct taskpmu_record *record = taskpmu_table_find(&cpu->table, task);

	if (likely(record))
		return record;
	return task->pid ? &cpu->tallies->untracked : &cpu->tallies->idle;
}

static inline void taskpmu_cpu_flag_gap(struct taskpmu_cpu *cpu, struct taskpmu_tally *tally,
					u32 bits)
{
	taskpmu_tally_flag_gap(tally, bits, 1);
	taskpmu_tally_flag_gap(&cpu->tallies->lost, bits, 1);
}

/* For time, and every event that the CPU should count. */
static inline u32 taskpmu_cpu_all_bits(const struct taskpmu_cpu *cpu)
{
	return TASKPMU_GAP_TIME | cpu->counted | cpu->missing;
}

#endif
