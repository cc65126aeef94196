// SPDX-License-Identifier: GPL-2.0-only
/* Each thread's stack of open calls, and its rows. */
#include "account.h"

#include <linux/slab.h>
#include <linux/uprobes.h>
#include <trace/events/sched.h>

#include "call.h"
#include "frame.h"

#define MAX_BYTES   (128L << 20)
#define FIRST_DEPTH 8U
#define MAX_DEPTH   (1U << 20)
/* About what an entry of a sparse xarray takes. */
#define INDEX_BYTES (2 * sizeof(struct xa_node))

struct reading {
	u64 serial;
	u32 gap, partial, nr_gaps, nr_partials;
	u32 forks;
	u64 time, switches, interrupts, faults;
	u64 count[TASKPMU_MAX_EVENTS];
};

/* While a call is open, out.inclusive lacks the thread's sum. Time is in ticks. */
struct row {
	struct thread *thread;
	unsigned int depth;
	struct taskpmu_call_row out;
};

/* A call is known by its stack pointer and return address, which are the same at both ends. */
struct frame {
	struct row *row;
	unsigned long sp, return_address;
	u32 gap, partial;
	const struct taskpmu_meaning *armed_at; /* NULL without a return probe */
};

/* Only the thread itself changes this. */
struct thread {
	struct taskpmu_calls *calls;
	raw_spinlock_t lock; /* for the readers of its IDs, sum and rows */
	pid_t pid, tid;
	u64 sum[TASKPMU_NR_CALL_VALUES]; /* of all that was charged */
	struct xarray rows;		 /* by function */
	struct frame *frames;
	unsigned int depth, capacity;

	/* The latest hit. */
	struct reading last;
	unsigned long ip, sp;
	u8 insn;
	bool returned, had_area, disturbed;
};

static LIST_HEAD(all_calls);
static DEFINE_SPINLOCK(all_calls_lock);

static struct taskpmu_set *set_of(const struct taskpmu_calls *calls)
{
	return calls->watch->reader->set;
}

/* Returns 0, -ENOBUFS if current has no record, or -ESRCH if it is not watched. */
static int read_current(const struct taskpmu_calls *calls, struct reading *now)
{
	struct taskpmu_set *set = set_of(calls);
	const struct taskpmu_tally *own;
	struct taskpmu_record *record;
	unsigned long flags;
	int err = 0;

	local_irq_save(flags);
	record = taskpmu_record_find(set, current);
	if (!record || !taskpmu_watch_covers(calls->watch, record)) {
		err = record ? -ESRCH : -ENOBUFS;
		goto out;
	}
	taskpmu_account_current(set);
	own = taskpmu_usage_own(&record->usage);
	now->serial = record->serial;
	now->gap = own->gap;
	now->partial = own->partial;
	now->nr_gaps = own->nr_gaps;
	now->nr_partials = own->nr_partials;
	now->forks = record->forks;
	now->time = own->time;
	now->switches = own->calls;
	now->interrupts = taskpmu_usage_interrupts(&set->layout, &record->usage);
	now->faults = taskpmu_record_faults(record);
	memcpy(now->count, own->count, set->layout.max_events * sizeof(u64));
out:
	local_irq_restore(flags);
	return err;
}

static void *take_memory(struct taskpmu_calls *calls, size_t size)
{
	size_t cost = roundup_pow_of_two(size) + INDEX_BYTES;
	void *memory = NULL;

	if (atomic_long_sub_return(cost, &calls->room) >= 0)
		memory = kvzalloc(size, GFP_KERNEL | __GFP_NOWARN);
	if (!memory)
		atomic_long_add(cost, &calls->room);
	return memory;
}

static void give_memory(struct taskpmu_calls *calls, void *memory, size_t size)
{
	if (memory)
		atomic_long_add(roundup_pow_of_two(size) + INDEX_BYTES, &calls->room);
	kvfree(memory);
}

static void identify(struct thread *thread)
{
	struct pid_namespace *ns = thread->calls->watch->reader->pids.pid_ns;

	thread->pid = task_tgid_nr_ns(current, ns);
	thread->tid = task_pid_nr_ns(current, ns);
}

static struct thread *add_thread(struct taskpmu_calls *calls, u64 serial)
{
	struct thread *thread = take_memory(calls, sizeof(*thread));

	if (!thread)
		return NULL;
	thread->calls = calls;
	raw_spin_lock_init(&thread->lock);
	xa_init(&thread->rows);
	identify(thread);
	if (!xa_insert(&calls->threads, serial, thread, GFP_KERNEL | __GFP_NOWARN))
		return thread;
	give_memory(calls, thread, sizeof(*thread));
	return NULL;
}

static struct row *find_row(struct thread *thread, u32 function)
{
	struct row *row = xa_load(&thread->rows, function);
	struct taskpmu_calls *calls = thread->calls;
	u32 index;

	if (row)
		return row;
	row = take_memory(calls, sizeof(*row));
	if (!row)
		return NULL;
	row->thread = thread;
	row->out.function = function;
	if (!xa_insert(&thread->rows, function, row, GFP_KERNEL | __GFP_NOWARN) &&
	    !xa_alloc(&calls->rows, &index, row, xa_limit_32b, GFP_KERNEL | __GFP_NOWARN))
		return row;
	xa_erase(&thread->rows, function);
	give_memory(calls, row, sizeof(*row));
	return NULL;
}

static bool reserve_frame(struct thread *thread)
{
	unsigned int capacity = max(2 * thread->capacity, FIRST_DEPTH);
	struct frame *frames;

	if (thread->depth < thread->capacity)
		return true;
	frames = capacity <= MAX_DEPTH ? take_memory(thread->calls, capacity * sizeof(*frames)) : NULL;
	if (!frames)
		return false;
	if (thread->depth)
		memcpy(frames, thread->frames, thread->depth * sizeof(*frames));
	give_memory(thread->calls, thread->frames, thread->capacity * sizeof(*frames));
	thread->frames = frames;
	thread->capacity = capacity;
	return true;
}

static struct frame *innermost(const struct thread *thread)
{
	return thread->depth ? &thread->frames[thread->depth - 1] : NULL;
}

static void charge(struct thread *thread, unsigned int value, u64 amount)
{
	if (!thread->depth)
		return;
	innermost(thread)->row->out.exclusive[value] += amount;
	thread->sum[value] += amount;
}

/* The callers get these flags as the call ends. */
static void flag(struct thread *thread, u32 gap, u32 partial)
{
	struct frame *frame = innermost(thread);

	if (!frame)
		return;
	frame->gap |= gap;
	frame->partial |= partial;
	frame->row->out.gap |= gap;
	frame->row->out.partial |= partial;
}

/* For a fault that leaves the inclusive counts of the callers right. */
static void spoil(struct thread *thread)
{
	if (thread->depth)
		innermost(thread)->row->out.gap = TASKPMU_ALL_BITS;
}

static void count_fault(struct taskpmu_calls *calls, enum taskpmu_call_fault fault)
{
	atomic64_inc(&calls->faults[fault]);
}

/* The kernel makes a process's area for stepping when that is first needed. */
static bool has_area(void)
{
	return current->mm && READ_ONCE(current->mm->uprobes_state.xol_area);
}

/* The kernel notes the address of an instruction that it steps, but not of one that it emulates. */
static void charge_way_back(struct thread *thread)
{
	if (thread->returned) {
		charge(thread, TASKPMU_CALL_RESUMED, 1);
	} else if (!current->utask || current->utask->vaddr == thread->ip) {
		charge(thread, TASKPMU_CALL_STEPPED, 1);
	} else {
		charge(thread, TASKPMU_CALL_EMULATED, 1);
		charge(thread, TASKPMU_CALL_OWED + thread->insn, 1);
	}
	if (!thread->had_area && has_area())
		charge(thread, TASKPMU_CALL_FIRST, 1);
}

static void end_stretch(struct thread *thread, const struct reading *now)
{
	struct taskpmu_set *set = set_of(thread->calls);
	const struct reading *last = &thread->last;
	unsigned int i;

	if (!thread->depth)
		return;
	charge(thread, TASKPMU_CALL_TIME_NS, now->time - last->time);
	charge(thread, TASKPMU_CALL_SWITCHES, now->switches - last->switches);
	charge(thread, TASKPMU_CALL_INTERRUPTS, now->interrupts - last->interrupts);
	charge(thread, TASKPMU_CALL_FAULTS, now->faults - last->faults);
	charge(thread, TASKPMU_CALL_FORKS, now->forks - last->forks);
	for (i = 0; i < set->layout.max_events; i++)
		charge(thread, TASKPMU_CALL_COUNT + i, now->count[i] - last->count[i]);
	charge_way_back(thread);

	flag(thread, now->nr_gaps != last->nr_gaps ? now->gap : 0,
	     now->nr_partials != last->nr_partials ? now->partial : 0);
	if (thread->disturbed) {
		flag(thread, TASKPMU_ALL_BITS, 0);
		count_fault(thread->calls, TASKPMU_CALL_DISTURBED);
	}
}

static void begin_stretch(struct thread *thread, struct pt_regs *regs, bool returned)
{
	thread->ip = instruction_pointer(regs);
	thread->sp = user_stack_pointer(regs);
	thread->returned = returned;
	thread->had_area = has_area();
	thread->disturbed = false;
	if (thread->depth)
		read_current(thread->calls, &thread->last);
}

static void push(struct thread *thread, const struct frame *frame)
{
	struct row *row = frame->row;
	unsigned int i;

	thread->frames[thread->depth++] = *frame;
	if (!row->depth++)
		for (i = 0; i < TASKPMU_NR_CALL_VALUES; i++)
			row->out.inclusive[i] -= thread->sum[i];
}

static void pop(struct thread *thread)
{
	const struct frame *frame = &thread->frames[--thread->depth];
	struct row *row = frame->row;
	unsigned int i;

	if (!--row->depth)
		for (i = 0; i < TASKPMU_NR_CALL_VALUES; i++)
			row->out.inclusive[i] += thread->sum[i];
	flag(thread, frame->gap, frame->partial);
}

/* The innermost call has ended unseen, so it has some of its caller's work. */
static void abandon(struct thread *thread)
{
	spoil(thread);
	pop(thread);
	spoil(thread);
	count_fault(thread->calls, TASKPMU_CALL_SKIPPED);
}

/* Drop the calls that the stack has left. Returns the depth below those that began at @sp. */
static unsigned int unwind(struct thread *thread, unsigned long sp)
{
	unsigned int depth;

	while (thread->depth && innermost(thread)->sp < sp)
		abandon(thread);
	for (depth = thread->depth; depth && thread->frames[depth - 1].sp == sp; depth--)
		;
	return depth;
}

/* Whether the kernel will set a return probe after this hit. */
static bool can_arm(void)
{
	return current->utask->depth < MAX_URETPROBE_DEPTH;
}

static void enter(struct thread *thread, const struct taskpmu_meaning *site, u32 roles,
		  const struct frame *call)
{
	unsigned int depth = unwind(thread, call->sp);

	/* Others with this stack pointer may have jumped here. */
	while (depth < thread->depth && thread->frames[depth].row != call->row)
		depth++;
	if (roles & TASKPMU_SITE_LOOPS && depth + 1 == thread->depth &&
	    (call->armed_at || innermost(thread)->return_address == call->return_address))
		return;
	while (depth < thread->depth)
		abandon(thread);

	call->row->out.calls++;
	if (call->armed_at && !can_arm()) {
		/* The work stays with the caller. */
		if (thread->depth && innermost(thread)->row == call->row)
			return;
		spoil(thread);
		call->row->out.gap = TASKPMU_ALL_BITS;
		count_fault(thread->calls, TASKPMU_CALL_TOO_DEEP);
		return;
	}
	charge(thread, TASKPMU_CALL_OWED + TASKPMU_INSN_PLAIN, -(u64)site->lead);
	push(thread, call);
	charge(thread, TASKPMU_CALL_OWED + TASKPMU_INSN_PLAIN, site->lead);
}

static bool ends_here(const struct frame *frame, u32 function, const struct frame *here)
{
	return !frame->armed_at && frame->return_address == here->return_address &&
	       (function == TASKPMU_SHARED_EXIT || function == frame->row->out.function);
}

/* After tail calls, several end at once. */
static void leave(struct thread *thread, const struct taskpmu_meaning *site, u32 roles,
		  const struct frame *here)
{
	unsigned int depth = unwind(thread, here->sp);
	u32 function = READ_ONCE(site->ends);

	while (depth < thread->depth && !ends_here(&thread->frames[depth], function, here))
		depth++;
	if (depth == thread->depth)
		return;

	if (roles & TASKPMU_SITE_TAIL_CALL && can_arm()) {
		for (; depth < thread->depth; depth++)
			if (ends_here(&thread->frames[depth], function, here))
				thread->frames[depth].armed_at = site;
		return;
	}

	/* The instruction is the function's, but runs in the caller's stretch. */
	charge(thread, TASKPMU_CALL_OWED + site->insn, 1);
	while (depth < thread->depth) {
		if (!ends_here(innermost(thread), function, here)) {
			abandon(thread);
			continue;
		}
		if (!(roles & TASKPMU_SITE_RETURN)) {
			innermost(thread)->row->out.partial = TASKPMU_ALL_BITS;
			count_fault(thread->calls, TASKPMU_CALL_CUT);
		}
		pop(thread);
	}
	charge(thread, TASKPMU_CALL_OWED + site->insn, -1);
}

void taskpmu_call_disturb_others(const struct taskpmu_calls *calls)
{
	const struct taskpmu_record *record;
	struct taskpmu_calls *other;
	struct thread *thread;

	rcu_read_lock();
	preempt_disable();
	list_for_each_entry_rcu(other, &all_calls, link) {
		record = other == calls ? NULL : taskpmu_record_find(set_of(other), current);
		thread = record ? xa_load(&other->threads, record->serial) : NULL;
		if (thread)
			thread->disturbed = true;
	}
	preempt_enable();
	rcu_read_unlock();
}

bool taskpmu_call_hit(struct taskpmu_calls *calls, const struct taskpmu_meaning *site,
		      struct pt_regs *regs)
{
	struct frame here = {};
	struct thread *thread;
	struct reading now;
	u32 roles;
	int err;

	err = read_current(calls, &now);
	if (err)
		return err != -ESRCH;
	taskpmu_call_disturb_others(calls);

	/* Pairs with add_roles(). */
	roles = smp_load_acquire(&site->roles);
	here.sp = user_stack_pointer(regs);
	here.return_address = taskpmu_arch_return_address(regs);
	here.armed_at = roles & TASKPMU_SITE_RETURN_PROBE ? site : NULL;
	thread = xa_load(&calls->threads, now.serial);
	if (roles & TASKPMU_SITE_ENTRY) {
		thread = thread ?: add_thread(calls, now.serial);
		if (thread && reserve_frame(thread))
			here.row = find_row(thread, site->begins);
		if (!here.row)
			count_fault(calls, TASKPMU_CALL_NO_MEMORY);
	}
	if (!thread)
		return true;

	raw_spin_lock(&thread->lock);
	end_stretch(thread, &now);
	if (here.row)
		enter(thread, site, roles, &here);
	if (roles & TASKPMU_EXIT_ROLES)
		leave(thread, site, roles, &here);
	raw_spin_unlock(&thread->lock);

	thread->insn = site->insn;
	begin_stretch(thread, regs, false);
	return true;
}

void taskpmu_call_returned(struct taskpmu_calls *calls, const struct taskpmu_meaning *site,
			   struct pt_regs *regs)
{
	unsigned long sp = user_stack_pointer(regs);
	struct thread *thread;
	struct reading now;
	unsigned int depth;
	int err;

	err = read_current(calls, &now);
	taskpmu_call_disturb_others(calls);
	thread = err ? NULL : xa_load(&calls->threads, now.serial);
	if (!thread)
		return;

	raw_spin_lock(&thread->lock);
	/* After tail calls, one trap brings us here for each of them. */
	if (!thread->returned || thread->ip != instruction_pointer(regs) || thread->sp != sp) {
		end_stretch(thread, &now);
		charge(thread, TASKPMU_CALL_RETURNED, 1);
	}
	depth = unwind(thread, sp - TASKPMU_ARCH_CALL_BYTES);
	while (depth < thread->depth && thread->frames[depth].armed_at != site)
		depth++;
	while (depth < thread->depth) {
		if (innermost(thread)->armed_at == site)
			pop(thread);
		else
			abandon(thread);
	}
	raw_spin_unlock(&thread->lock);
	begin_stretch(thread, regs, true);
}

static void end_all(struct taskpmu_calls *calls)
{
	struct thread *thread;
	struct reading now;

	if (read_current(calls, &now))
		return;
	thread = xa_load(&calls->threads, now.serial);
	if (!thread)
		return;

	raw_spin_lock(&thread->lock);
	identify(thread);
	end_stretch(thread, &now);
	while (thread->depth) {
		innermost(thread)->row->out.open_calls++;
		pop(thread);
	}
	raw_spin_unlock(&thread->lock);
}

static void on_exec(void *calls, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	end_all(calls);
}

static void on_exit(void *calls, TASKPMU_EXIT_PARAMETERS)
{
	end_all(calls);
}

bool taskpmu_call_read(struct taskpmu_calls *calls, unsigned long *index,
		       struct taskpmu_call_row *out)
{
	const struct taskpmu_layout *layout = &set_of(calls)->layout;
	const struct row *row = xa_find(&calls->rows, index, ULONG_MAX, XA_PRESENT);
	struct thread *thread;
	unsigned int i;

	if (!row)
		return false;
	++*index;
	thread = row->thread;

	raw_spin_lock(&thread->lock);
	*out = row->out;
	out->pid = thread->pid;
	out->tid = thread->tid;
	out->open_calls += row->depth;
	for (i = 0; row->depth && i < TASKPMU_NR_CALL_VALUES; i++)
		out->inclusive[i] += thread->sum[i];
	raw_spin_unlock(&thread->lock);

	/* The events of others may come and go. */
	out->gap |= atomic_read(&set_of(calls)->unreliable) |
		    (GENMASK(TASKPMU_MAX_EVENTS - 1, 0) & ~calls->slots);
	i = TASKPMU_CALL_TIME_NS;
	out->exclusive[i] = taskpmu_ticks_to_ns(layout, out->exclusive[i]);
	out->inclusive[i] = taskpmu_ticks_to_ns(layout, out->inclusive[i]);
	return true;
}

int taskpmu_call_start(struct taskpmu_calls *calls, const struct taskpmu_watch *watch)
{
	calls->watch = watch;
	xa_init(&calls->threads);
	xa_init_flags(&calls->rows, XA_FLAGS_ALLOC);
	atomic_long_set(&calls->room, MAX_BYTES);

	calls->probes.data = calls;
	taskpmu_probe_attach(&calls->probes, sched_process_exec, on_exec);
	taskpmu_probe_attach(&calls->probes, sched_process_exit, on_exit);
	if (calls->probes.err) {
		taskpmu_probe_detach_all(&calls->probes);
		return calls->probes.err;
	}

	spin_lock(&all_calls_lock);
	list_add_rcu(&calls->link, &all_calls);
	spin_unlock(&all_calls_lock);
	return 0;
}

void taskpmu_call_stop(struct taskpmu_calls *calls)
{
	struct thread *thread;
	unsigned long index;
	struct row *row;

	spin_lock(&all_calls_lock);
	list_del_rcu(&calls->link);
	spin_unlock(&all_calls_lock);
	taskpmu_probe_detach_all(&calls->probes);
	synchronize_rcu();

	xa_for_each(&calls->rows, index, row) {
		kvfree(row);
		cond_resched();
	}
	xa_for_each(&calls->threads, index, thread) {
		xa_destroy(&thread->rows);
		kvfree(thread->frames);
		kvfree(thread);
		cond_resched();
	}
	xa_destroy(&calls->rows);
	xa_destroy(&calls->threads);
}
