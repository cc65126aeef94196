// SPDX-License-Identifier: GPL-2.0-only
/* The general paths of accounting. account.h has the terms. */
#include "account.h"

#include <linux/math64.h>

#include "watch.h"

unsigned int taskpmu_nr_events __read_mostly;
unsigned int taskpmu_nr_user_events __read_mostly;
struct taskpmu_cpu __percpu *taskpmu_cpus __read_mostly;
atomic_t taskpmu_doubt;

/* More open buckets than any chain of interrupt controllers leads to. */
#define MAX_OPEN 16

/* Nanoseconds per tick, with 32 bits of fraction. */
static u64 tick_ns __read_mostly;

int taskpmu_account_clock_init(void)
{
	u64 hz = taskpmu_arch_clock_hz();

	if (!hz)
		return -ENODEV;
	WRITE_ONCE(tick_ns, div64_u64((u64)NSEC_PER_SEC << 32, hz));
	return 0;
}

u64 taskpmu_account_ns(u64 ticks)
{
	return mul_u64_u64_shr(ticks, READ_ONCE(tick_ns), 32);
}

static void mark_dirty(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket)
{
	if (bucket->dirty)
		return;
	bucket->dirty = true;
	bucket->next_dirty = cpu->dirty;
	cpu->dirty = bucket;
	cpu->slow.dirty = true;
}

static void flag_gap(struct taskpmu_cpu *cpu, struct taskpmu_tally *tally, u32 bits)
{
	tally->gap |= bits;
	cpu->ledger->lost.gap |= bits;
}

static void make_careful(struct taskpmu_cpu *cpu)
{
	struct taskpmu_bucket *bucket;

	cpu->slow.careful = true;
	for (bucket = cpu->dirty; bucket; bucket = bucket->next_dirty)
		bucket->hot = 0;
}

/* An event's total, from perf itself if asked to or if it looks wrong. */
static u64 read_event(struct taskpmu_cpu *cpu, unsigned int i, bool audit)
{
	struct taskpmu_slot *slot = &cpu->slot[i];
	u64 total;

	if (!audit || !cpu->direct) {
		total = taskpmu_counter_read(slot->event, cpu->direct);
		if (!cpu->direct || total - slot->last <= TASKPMU_ARCH_MAX_STEP)
			return total;
	}
	if (!taskpmu_counter_audit(slot->event, &total)) {
		/* There is no telling since when, or who was charged. */
		atomic_or(BIT(i), &taskpmu_doubt);
		cpu->direct = false;
		make_careful(cpu);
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

#define COLUMN(cpu, last_value, to, field)                                           \
	(&(struct column){                                                           \
		.last = &(last_value),                                               \
		.live = &(to)->field,                                                \
		.nmi = &(cpu)->ledger->buckets.at[TASKPMU_BUCKET_NMI].pending.field, \
		.nmi_folded = &(cpu)->ledger->nmi_folded.field,                      \
		.lost = &(cpu)->ledger->lost.field,                                  \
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
		nmi = cpu->ledger->nmi_total.time;
	} while (nmi_retry(cpu, seq));

	if (fold_column(COLUMN(cpu, cpu->clock, cpu->live, time), now, nmi))
		return 0;
	flag_gap(cpu, cpu->live, TASKPMU_GAP_TIME);
	return TASKPMU_GAP_TIME;
}

static u32 fold_event(struct taskpmu_cpu *cpu, unsigned int i, bool audit)
{
	struct taskpmu_slot *slot = &cpu->slot[i];
	struct taskpmu_tally *to = cpu->live;
	unsigned int seq, tries = 64;
	u64 now, nmi;

	/* The entry of an open interrupt may have left this one unread. */
	if (i < cpu->first_kernel)
		to = taskpmu_sheet_own(&cpu->record->sheet);
	if (!slot->event) {
		to->partial |= BIT(i);
		return 0;
	}

	do {
		seq = nmi_begin(cpu);
		now = read_event(cpu, i, audit);
		nmi = cpu->ledger->nmi_total.count[i];
	} while (nmi_retry(cpu, seq) && --tries);

	/* Where firmware names the wrong interrupt, any wrap may have been missed. */
	if (audit && taskpmu_counter_overdue(slot->event))
		atomic_or(BIT(i), &taskpmu_doubt);

	/* An earlier read was too high, and there is no telling who was charged. */
	if ((s64)(now - slot->last) < 0)
		atomic_or(BIT(i), &taskpmu_doubt);

	if (fold_column(COLUMN(cpu, slot->last, to, count[i]), now, nmi) && tries &&
	    !taskpmu_counter_stopped(slot->event))
		return 0;
	flag_gap(cpu, to, BIT(i));
	return i < cpu->first_kernel ? 0 : BIT(i);
}

static void fold_nmi_calls(struct taskpmu_cpu *cpu, u32 gap)
{
	struct taskpmu_ledger *ledger = cpu->ledger;
	struct taskpmu_bucket *bucket = taskpmu_bucket_nmi(&ledger->buckets);
	u64 calls = READ_ONCE(ledger->nmi_total.calls);

	bucket->pending.calls += calls - ledger->nmi_folded.calls;
	ledger->nmi_folded.calls = calls;
	bucket->pending.gap |= gap;
	bucket->pending.partial |= cpu->missing & ~(BIT(cpu->first_kernel) - 1);
	mark_dirty(cpu, bucket);
}

void taskpmu_account_fold(struct taskpmu_cpu *cpu, bool audit)
{
	unsigned int seq = nmi_begin(cpu), i;
	bool nmi = READ_ONCE(cpu->slow.nmi);
	u32 gap;

	/* Cleared before the reads, so that a later NMI is left for next time. */
	WRITE_ONCE(cpu->slow.nmi, false);
	gap = fold_time(cpu);
	for (i = 0; i < taskpmu_nr_events; i++)
		gap |= fold_event(cpu, i, audit);
	if (nmi || nmi_retry(cpu, seq))
		fold_nmi_calls(cpu, gap);
}

/* Fold the events from @first on, as cheaply as this CPU allows. */
static noinline void fold_from(struct taskpmu_cpu *cpu, unsigned int first)
{
	if (cpu->slow.careful || !taskpmu_fold_time(cpu, cpu->live) ||
	    !taskpmu_fold_events(cpu, cpu->live, first))
		taskpmu_account_fold(cpu, false);
}

static bool in_task_tally(const struct taskpmu_cpu *cpu)
{
	return cpu->live == taskpmu_sheet_own(&cpu->record->sheet);
}

static void fold_all(struct taskpmu_cpu *cpu)
{
	if (in_task_tally(cpu))
		fold_from(cpu, 0);
	else
		taskpmu_account_fold(cpu, false);
}

static void close_all(struct taskpmu_cpu *cpu)
{
	struct taskpmu_buckets *buckets = &cpu->ledger->buckets;

	buckets->at[TASKPMU_BUCKET_OTHER].recursion = 0;
	cpu->top = &buckets->at[TASKPMU_BUCKET_NONE];
	taskpmu_account_restore(cpu, cpu->record);
}

/* An exit hook did not run, so a bucket was charged for what came after it. */
static noinline void close_unended(struct taskpmu_cpu *cpu)
{
	struct taskpmu_bucket *bucket;

	for (bucket = cpu->dirty; bucket; bucket = bucket->next_dirty)
		flag_gap(cpu, &bucket->pending, TASKPMU_GAP_ALL);
	close_all(cpu);
	flag_gap(cpu, cpu->live, TASKPMU_GAP_ALL);
}

/*
 * Call before any walk of the open buckets. The fast path trusts that a bucket
 * was closed, and if it was not, makes a ring of them.
 */
static void check_open(struct taskpmu_cpu *cpu)
{
	const struct taskpmu_bucket *open;
	unsigned int depth = 0;

	for (open = cpu->top; open->used; open = open->outer) {
		if (unlikely(++depth > MAX_OPEN)) {
			close_unended(cpu);
			return;
		}
	}
}

static void settle_bucket(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket)
{
	struct taskpmu_tally *pending = &bucket->pending;
	struct taskpmu_record *record = cpu->record;
	struct taskpmu_tally *class = taskpmu_sheet_tally(&record->sheet, bucket->class);
	unsigned long watches = READ_ONCE(record->watches);
	unsigned int i;

	if (watches)
		taskpmu_watch_settle(watches, cpu->id, bucket->index, pending);
	taskpmu_tally_add_from(&bucket->total, pending, cpu->first_kernel);
	taskpmu_tally_add_from(class, pending, cpu->first_kernel);

	pending->time = 0;
	pending->calls = 0;
	pending->gap = 0;
	pending->partial = 0;
	for (i = cpu->first_kernel; i < taskpmu_nr_events; i++)
		WRITE_ONCE(pending->count[i], 0);
	bucket->dirty = false;
	bucket->hot = 0;
}

void taskpmu_account_settle(struct taskpmu_cpu *cpu)
{
	struct taskpmu_bucket *bucket = cpu->dirty;

	if (!bucket)
		return;
	check_open(cpu);
	raw_write_seqcount_begin(&cpu->settling);
	for (; bucket; bucket = bucket->next_dirty)
		settle_bucket(cpu, bucket);
	raw_write_seqcount_end(&cpu->settling);
	cpu->dirty = NULL;
	cpu->slow.dirty = false;

	/* The open ones have more to come. */
	for (bucket = cpu->top; bucket->used; bucket = bucket->outer)
		mark_dirty(cpu, bucket);
}

void taskpmu_account_update(struct taskpmu_cpu *cpu)
{
	if (!cpu->counting)
		return;
	fold_all(cpu);
	taskpmu_account_settle(cpu);
}

struct taskpmu_record *taskpmu_account_current(void)
{
	struct taskpmu_cpu *cpu = this_cpu_ptr(taskpmu_cpus);

	taskpmu_account_update(cpu);
	/* Late in a switch, the CPU's record is already the next task's. */
	if (likely(cpu->record->task == current))
		return cpu->record;
	return taskpmu_record_find(current);
}

void taskpmu_account_switch_out(struct taskpmu_cpu *cpu)
{
	struct taskpmu_record *prev = cpu->record;

	fold_all(cpu);
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && cpu->top->kind == TASKPMU_KIND_SOFTIRQ) {
		/* Many tasks share the untracked record, so it cannot remember. */
		if (prev->task)
			prev->softirq = 1 + cpu->top->id;
		taskpmu_account_pop(cpu, cpu->top);
	}
	if (unlikely(cpu->top->used))
		close_unended(cpu);
	taskpmu_account_settle(cpu);
	cpu->live->calls++;
}

void taskpmu_account_switch_in(struct taskpmu_cpu *cpu, struct taskpmu_record *next)
{
	struct taskpmu_bucket *bucket;

	taskpmu_account_restore(cpu, next);
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) || !next->softirq)
		return;

	bucket = taskpmu_bucket_softirq(&cpu->ledger->buckets, next->softirq - 1);
	next->softirq = 0;
	mark_dirty(cpu, bucket);
	taskpmu_account_push(cpu, bucket);
}

static bool is_open(struct taskpmu_cpu *cpu, const struct taskpmu_bucket *bucket)
{
	const struct taskpmu_bucket *open;

	check_open(cpu);
	for (open = cpu->top; open->used; open = open->outer)
		if (open == bucket)
			return true;
	return false;
}

/* @hot is what the fast path will look for, or 0 to keep off it. */
void taskpmu_account_enter(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket,
			   unsigned long hot, bool is_call)
{
	fold_from(cpu, cpu->first_kernel);
	mark_dirty(cpu, bucket);
	bucket->pending.calls += is_call;

	if (unlikely(is_open(cpu, bucket))) {
		/* Two of the "other lines" can nest. No source nests in itself. */
		if (bucket->index == TASKPMU_BUCKET_OTHER) {
			bucket->recursion++;
			bucket->hot = 0;
			return;
		}
		close_unended(cpu);
	}
	taskpmu_account_push(cpu, bucket);
	bucket->hot = cpu->slow.careful ? 0 : hot;
}

void taskpmu_account_leave(struct taskpmu_cpu *cpu, struct taskpmu_bucket *bucket)
{
	if (unlikely(bucket->recursion)) {
		bucket->recursion--;
		return;
	}
	/* It may have been entered before this CPU began to count. */
	if (!is_open(cpu, bucket))
		return;
	fold_from(cpu, cpu->first_kernel);
	if (likely(cpu->top == bucket))
		taskpmu_account_pop(cpu, bucket);
	else
		close_unended(cpu);
}

/*
 * An NMI can land in the middle of a fold, so it keeps books of its own, and
 * the next fold takes its share out of the live tally.
 */
static void nmi_mark(struct taskpmu_cpu *cpu, bool charge)
{
	struct taskpmu_tally *total = &cpu->ledger->nmi_total;
	struct taskpmu_tally *mark = &cpu->ledger->nmi_mark;
	u64 now = taskpmu_arch_clock_stable();
	unsigned int i;

	if (charge)
		total->time += now - mark->time;
	else
		total->calls++;
	mark->time = now;

	for (i = cpu->first_kernel; i < taskpmu_nr_events; i++) {
		if (!cpu->slot[i].event)
			continue;
		now = taskpmu_counter_read(cpu->slot[i].event, cpu->direct);
		if (charge)
			total->count[i] += now - mark->count[i];
		mark->count[i] = now;
	}
	WRITE_ONCE(cpu->nmi_seq, cpu->nmi_seq + 1);
	WRITE_ONCE(cpu->slow.nmi, true);
}

void taskpmu_account_nmi_enter(struct taskpmu_cpu *cpu)
{
	if (READ_ONCE(cpu->counting))
		nmi_mark(cpu, false);
}

void taskpmu_account_nmi_leave(struct taskpmu_cpu *cpu)
{
	if (READ_ONCE(cpu->counting))
		nmi_mark(cpu, true);
}

static bool can_read_directly(struct taskpmu_cpu *cpu)
{
	struct perf_event *event;
	unsigned int i;
	u64 total;

	for (i = 0; i < taskpmu_nr_events; i++) {
		event = cpu->slot[i].event;
		if (event && (!taskpmu_arch_direct(event) || !taskpmu_counter_audit(event, &total)))
			return false;
	}
	return true;
}

/* Start counting with the events that are in the slots. */
void taskpmu_account_begin(struct taskpmu_cpu *cpu, bool in_softirq)
{
	struct taskpmu_record *record = taskpmu_account_find(cpu, current);
	struct taskpmu_ledger *ledger = cpu->ledger;
	struct taskpmu_slot *slot;
	unsigned int i;
	bool careful;

	cpu->direct = can_read_directly(cpu);
	careful = !cpu->direct || taskpmu_arch_careful();
	cpu->missing = 0;
	cpu->mask = 0;
	cpu->clock = taskpmu_arch_clock_stable();
	ledger->origin.time += cpu->clock;

	for (i = 0; i < taskpmu_nr_events; i++) {
		slot = &cpu->slot[i];
		if (!slot->event) {
			cpu->missing |= BIT(i);
			continue;
		}
		cpu->mask = cpu->mask ?: taskpmu_counter_mask(slot->event);
		careful |= cpu->mask != taskpmu_counter_mask(slot->event);
		slot->last = taskpmu_counter_read(slot->event, false);
		ledger->origin.count[i] += slot->last;
	}
	ledger->lost.partial |= cpu->missing;

	cpu->epoch = taskpmu_records.epoch;
	ledger->idle.epoch = cpu->epoch;
	ledger->untracked.epoch = cpu->epoch;
	ledger->slice_valid = false;
	/* A task on its way to its last switch may be with the reaper already. */
	if (READ_ONCE(record->flags) & TASKPMU_RECORD_DEAD)
		record = &ledger->untracked;
	taskpmu_account_restore(cpu, record);
	if (in_softirq)
		flag_gap(cpu, cpu->live, TASKPMU_GAP_ALL);
	cpu->slow.careful = careful || cpu->missing;
	cpu->blind = false;
	/* NMIs may read the slots from here on. */
	barrier();
	WRITE_ONCE(cpu->counting, true);
}

/* Stop counting. The caller may then take the events away. */
void taskpmu_account_end(struct taskpmu_cpu *cpu)
{
	struct taskpmu_tally *origin = &cpu->ledger->origin;
	unsigned int i;

	WRITE_ONCE(cpu->counting, false);
	taskpmu_account_fold(cpu, true);
	close_all(cpu);
	taskpmu_account_settle(cpu);
	make_careful(cpu);
	cpu->blind = true;
	taskpmu_account_missed(cpu, cpu->record);
	taskpmu_account_restore(cpu, &cpu->ledger->untracked);

	origin->time -= cpu->clock;
	cpu->clock = 0;
	for (i = 0; i < taskpmu_nr_events; i++) {
		origin->count[i] -= cpu->slot[i].last;
		cpu->slot[i].last = 0;
	}
}

/* @record runs on a CPU that is not counting. */
void taskpmu_account_missed(struct taskpmu_cpu *cpu, struct taskpmu_record *record)
{
	/* Nothing will see the end of a softirq in which it was preempted. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		record->softirq = 0;
	if (READ_ONCE(cpu->blind) && record != &cpu->ledger->idle)
		flag_gap(cpu, taskpmu_sheet_own(&record->sheet), TASKPMU_GAP_ALL);
}
