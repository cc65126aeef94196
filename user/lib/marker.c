// SPDX-License-Identifier: LGPL-2.1-or-later
/* The markers, and each thread's stack of open regions. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "marker.h"

#define FIRST_FRAMES 64
#define ALL_GAPS     (TASKPMU_GAP_TIME | ((1U << TASKPMU_MAX_EVENTS) - 1))

#define RARE	  __attribute__((noinline))
#define likely(x) __builtin_expect(!!(x), true)

/*
 * Two values, for one vector operation. After an odd number comes the first of what follows
 * them in the thread's own record, and that has 0 added.
 */
typedef int64_t value_pair __attribute__((vector_size(16), aligned(8), may_alias));

#define PAIR(values, i) (*(value_pair *)&(values)[i])

enum collecting { COLLECT_NOTHING, COLLECT_SOON, COLLECT_REGIONS, COLLECT_FUNCTIONS };

struct arena *taskpmu_marker_arena;
__thread struct marker_thread *taskpmu_marker_self __attribute__((tls_model("initial-exec")));

static enum collecting collecting;
static size_t nr_values;
static bool user_only;
static pthread_key_t exit_key;

/* The kernel zeroes this page in a child, however it was forked. */
static uint64_t *generation;
static uint64_t last_generation;

static bool is_collecting(enum collecting what)
{
	return __atomic_load_n(&collecting, __ATOMIC_ACQUIRE) == what;
}

static void count_fault(enum taskpmu_region_fault fault)
{
	__atomic_fetch_add(&taskpmu_marker_arena->faults[fault], 1, __ATOMIC_RELAXED);
}

static struct arena_extra *extra_of(struct arena_record *record)
{
	return (struct arena_extra *)(record->values + 2 * nr_values);
}

static void flag_frame(struct marker_frame *frame, uint32_t gap, uint32_t partial)
{
	if (!frame->record)
		return;
	frame->gap |= gap;
	frame->partial |= partial;
	frame->record->gap |= gap;
	frame->record->partial |= partial;
}

static RARE void widen(struct arena_record *record, const struct marker_cost *cost)
{
	for (size_t i = 0; record && i < nr_values; i++)
		if (extra_of(record)->spread[i] < cost->spread[i])
			extra_of(record)->spread[i] = cost->spread[i];
}

/* Takes out what a stretch's way costs beyond the one in which @cost was measured. */
static void correct(struct marker_stretch *stretch, struct arena_record *record,
		    const struct marker_cost *cost)
{
	/* They were measured before any thread's first lease. */
	const struct marker_cost *ways = taskpmu_marker_ways();

	for (size_t i = 0; i < nr_values; i++)
		stretch->values[i] -= ways[stretch->way].inside[i] - ways[cost->way].inside[i];
	widen(record, &ways[stretch->way]);
	widen(record, &ways[cost->way]);
}

/* All but the time and events of the usual stretch. Returns whether those are to be added. */
static RARE bool charge_rest(struct marker_thread *thread, struct marker_frame *frame,
			     const struct marker_cost *cost)
{
	struct marker_stretch *stretch = &thread->reader.stretch;
	struct arena_record *record = frame->record;

	if (frame->uncounted)
		return false;
	if (stretch->way != WAY_LEASE) {
		if (stretch->failed) {
			count_fault(TASKPMU_REGION_NO_READ);
			flag_frame(frame, ALL_GAPS, 0);
			return false;
		}
		flag_frame(frame, stretch->gap, stretch->partial);
		PAIR(thread->clock, VALUE_INTERRUPTS) += PAIR(stretch->values, VALUE_INTERRUPTS);
		if (record) {
			PAIR(record->values, VALUE_INTERRUPTS) += PAIR(stretch->values,
								       VALUE_INTERRUPTS);
			record->hidden |= stretch->hidden;
		}
	}
	if (cost != frame->cost)
		widen(record, cost);
	if (stretch->way != cost->way)
		correct(stretch, record, cost);
	return true;
}

ALWAYS_INLINE void charge_pair(struct marker_thread *thread, int64_t *values, const int64_t *own,
			       size_t i)
{
	value_pair rise = PAIR(thread->reader.stretch.values, i) - PAIR(own, i);

	PAIR(thread->clock, i) += rise;
	PAIR(values, i) += rise;
}

/* Charges what ran since the previous marker to @frame, the innermost. @own is from @cost. */
ALWAYS_INLINE void charge(struct marker_thread *thread, struct marker_frame *frame,
			  const struct marker_cost *cost, const int64_t *own)
{
	struct arena_record *record = frame->record;
	size_t count = nr_values;
	int64_t *values;

	if (likely(record && thread->reader.stretch.way == WAY_LEASE && cost == frame->cost &&
		   cost->way == WAY_LEASE) ||
	    charge_rest(thread, frame, cost)) {
		/* Without a record, the second sum goes where it does no harm. */
		values = record ? record->values : thread->reader.stretch.values;
		if (record)
			extra_of(record)->stretches++;
		thread->stretches++;
		charge_pair(thread, values, own, VALUE_TIME);
		for (size_t i = VALUE_EVENTS; i < count; i += 2)
			charge_pair(thread, values, own, i);
	}
}

static int64_t cpu_time(clockid_t clock)
{
	struct timespec time = {};

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* The CPU time of the process's other threads. Our own goes on between the two reads. */
static int64_t others_at_most(void)
{
	int64_t own = cpu_time(CLOCK_THREAD_CPUTIME_ID);

	return cpu_time(CLOCK_PROCESS_CPUTIME_ID) - own;
}

static int64_t others_at_least(void)
{
	int64_t all = cpu_time(CLOCK_PROCESS_CPUTIME_ID);

	return all - cpu_time(CLOCK_THREAD_CPUTIME_ID);
}

static RARE struct arena_record *find(struct marker_thread *thread, struct marker_recent *recent,
				      const struct marker_frame *frame, const char *name)
{
	struct arena_record *record =
		frame->function ? taskpmu_marker_find_function(&thread->index, frame->function) :
				  taskpmu_marker_find_region(&thread->index, name);

	if (!record) {
		count_fault(TASKPMU_REGION_NO_MEMORY);
		return NULL;
	}
	widen(record, frame->cost);
	*recent = (struct marker_recent){ frame->function ?: marker_name_of(record), frame->cost,
					  record };
	return record;
}

/* The text at a name's address may have changed. */
ALWAYS_INLINE struct arena_record *find_recent(struct marker_thread *thread,
					       const struct marker_frame *frame, const char *name)
{
	uintptr_t address = (uintptr_t)(frame->function ?: name);
	struct marker_recent *recent = &thread->recent[(address ^ address >> 6) % NR_RECENT];

	if (likely(recent->cost == frame->cost &&
		   (frame->function ? recent->key == frame->function : !strcmp(recent->key, name))))
		return recent->record;
	return find(thread, recent, frame, name);
}

/* The threads that this one has started may be a pool that works for it. */
static RARE void watch_others(struct marker_frame *frame)
{
	/* Any others are io_uring's, which never leave kernel mode. */
	if (user_only && __libc_single_threaded)
		return;
	if (!extra_of(frame->record)->had_company)
		frame->others_ns = others_at_most();
}

ALWAYS_INLINE void open_frame(struct marker_thread *thread, struct marker_frame *frame,
			      const char *name, uint32_t forks)
{
	frame->record = find_recent(thread, frame, name);
	if (!frame->record || frame->record->open_calls++)
		return;
	memcpy(frame->start, thread->clock, sizeof(frame->start));
	frame->stretches = thread->stretches;
	frame->forks = forks;
	frame->others_ns = INT64_MAX;
	if (forks)
		watch_others(frame);
}

/* Ends the outermost of a record's calls. */
ALWAYS_INLINE void close_frame(struct marker_thread *thread, const struct marker_frame *frame)
{
	struct arena_extra *extra = extra_of(frame->record);
	int64_t *inclusive = frame->record->values + nr_values;
	size_t i = 0, count = nr_values;

	do
		PAIR(inclusive, i) += PAIR(thread->clock, i) - PAIR(frame->start, i);
	while ((i += 2) < count);
	extra->inclusive_stretches += thread->stretches - frame->stretches;
	extra->forks += thread->reader.in.self.forks - frame->forks;
	if (frame->others_ns != INT64_MAX && others_at_least() > frame->others_ns)
		extra->had_company = true;
}

static RARE bool make_room(struct marker_thread *thread)
{
	size_t size = thread->capacity * sizeof(*thread->frames);
	void *frames;

	frames = size ? mremap(thread->frames, size, 2 * size, MREMAP_MAYMOVE) :
			taskpmu_marker_map(FIRST_FRAMES * sizeof(*thread->frames));
	if (!frames || frames == MAP_FAILED)
		return false;
	thread->frames = frames;
	thread->capacity = size ? 2 * thread->capacity : FIRST_FRAMES;
	return true;
}

static void push(struct marker_thread *thread, const void *what, const struct marker_cost *cost)
{
	const char *name = what ?: "";
	struct marker_frame *frame;

	if (thread->unstacked || !cost ||
	    (thread->depth == thread->capacity && !make_room(thread))) {
		count_fault(TASKPMU_REGION_NO_MEMORY);
		thread->unstacked++;
		return;
	}
	frame = &thread->frames[thread->depth++];
	frame->function = is_collecting(COLLECT_FUNCTIONS) ? what : NULL;
	frame->cost = cost;
	frame->record = NULL;
	frame->gap = 0;
	frame->partial = 0;
	frame->uncounted = !frame->function && *name == *TASKPMU_REGION_UNCOUNTED &&
			   !strcmp(name, TASKPMU_REGION_UNCOUNTED);
	if (!frame->uncounted)
		open_frame(thread, frame, name, thread->reader.in.self.forks);
	if (frame->record)
		frame->record->calls++;
}

ALWAYS_INLINE void pop(struct marker_thread *thread)
{
	struct marker_frame *frame = &thread->frames[--thread->depth];
	struct arena_record *record = frame->record;

	if (!record)
		return;
	if (!--record->open_calls)
		close_frame(thread, frame);
	if ((frame->gap || frame->partial) && thread->depth)
		flag_frame(frame - 1, frame->gap, frame->partial);
}

/* Ends the frames inside @function's, which were left without their exit hook, if it has one. */
static RARE bool unwind_to(struct marker_thread *thread, const void *function)
{
	size_t depth = thread->depth;

	while (depth && thread->frames[depth - 1].function != function)
		depth--;
	if (!depth) {
		count_fault(TASKPMU_REGION_NO_BEGIN);
		return false;
	}
	while (thread->depth > depth) {
		count_fault(TASKPMU_REGION_SKIPPED);
		flag_frame(&thread->frames[thread->depth - 1], ALL_GAPS, 0);
		pop(thread);
	}
	return true;
}

static RARE void pop_all(struct marker_thread *thread)
{
	while (thread->depth) {
		if (is_collecting(COLLECT_REGIONS))
			count_fault(TASKPMU_REGION_NO_END);
		pop(thread);
	}
}

static uint64_t current_generation(void)
{
	uint64_t now = __atomic_load_n(generation, __ATOMIC_RELAXED), next;

	if (now)
		return now;
	next = __atomic_add_fetch(&last_generation, 1, __ATOMIC_RELAXED);
	if (__atomic_compare_exchange_n(generation, &now, next, false, __ATOMIC_RELAXED,
					__ATOMIC_RELAXED))
		return next;
	return now;
}

/* A child's counters start from 0. Its open regions go on, in records of its own. */
static void follow_fork(struct marker_thread *thread)
{
	struct marker_frame *frame;
	struct arena_record *parents;

	taskpmu_marker_forget(&thread->index);
	memset(thread->recent, 0, sizeof(thread->recent));
	taskpmu_marker_restart(&thread->reader);
	for (frame = thread->frames; frame < thread->frames + thread->depth; frame++) {
		parents = frame->record;
		frame->gap = 0;
		frame->partial = 0;
		if (!parents)
			continue;
		open_frame(thread, frame, marker_name_of(parents), 0);
		if (frame->record && frame->record->open_calls == 1)
			__atomic_fetch_add(&extra_of(parents)->followers, 1, __ATOMIC_RELAXED);
	}
}

/* Each marker of a stand-in comes here, and the first of a thread or child. False for the former. */
static RARE bool admit(struct marker_thread *thread, enum mark mark)
{
	struct marker_reader *reader = &thread->reader;

	if (thread->trial) {
		taskpmu_marker_sample(thread, mark);
		return false;
	}
	thread->generation = current_generation();
	follow_fork(thread);
	reader->leasing = mark != MARK_EXIT && taskpmu_marker_open_access(reader) &&
			  taskpmu_marker_ways();
	if (!reader->leasing)
		taskpmu_lease_close_access(&reader->access);
	return true;
}

/* No process has the generation that a thread starts with, or that of a new child. */
ALWAYS_INLINE bool is_admitted(struct marker_thread *thread, enum mark mark)
{
	return likely(thread->generation &&
		      thread->generation == __atomic_load_n(generation, __ATOMIC_RELAXED)) ||
	       admit(thread, mark);
}

static __attribute__((noinline)) void begin(struct marker_thread *thread, const void *what,
					    void (*probe)(void))
{
	const struct marker_cost *cost = thread->cost;

	if (!is_admitted(thread, MARK_BEGIN))
		return;
	if (!likely(cost && cost->probe == probe))
		thread->cost = cost = taskpmu_marker_cost(probe) ?: cost;
	if (thread->depth)
		charge(thread, &thread->frames[thread->depth - 1], cost, cost->between);
	push(thread, what, cost);
}

/* @function is NULL for a region. */
static __attribute__((noinline)) void end(struct marker_thread *thread, const void *function,
					  enum mark mark)
{
	struct marker_frame *frame = NULL;

	if (!is_admitted(thread, mark))
		return;
	if (likely(thread->depth)) {
		frame = &thread->frames[thread->depth - 1];
		charge(thread, frame, frame->cost, frame->cost->inside);
	}
	if (mark == MARK_EXIT)
		pop_all(thread);
	else if (thread->unstacked)
		thread->unstacked--;
	else if ((frame && frame->function == function) || unwind_to(thread, function))
		pop(thread);
}

static RARE struct marker_thread *thread_new(void)
{
	int saved_errno = errno;
	struct marker_thread *thread = taskpmu_marker_map(sizeof(*thread));

	if (thread) {
		thread->errno_at = &errno;
		thread->busy = true;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		taskpmu_marker_self = thread;
		pthread_setspecific(exit_key, thread);
		thread->busy = false;
	} else {
		count_fault(TASKPMU_REGION_NO_MEMORY);
	}
	errno = saved_errno;
	return thread;
}

/* Inside a region, the way to the first read and from the second must never vary. */
ALWAYS_INLINE void place(const void *what, void (*probe)(void), enum mark mark)
{
	struct marker_thread *thread = taskpmu_marker_self ?: thread_new();
	int saved_errno;

	if (!thread || thread->busy) {
		if (thread && mark == MARK_BEGIN)
			count_fault(TASKPMU_REGION_IN_MARKER);
		return;
	}
	saved_errno = *thread->errno_at;
	thread->busy = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (likely(thread->depth) || !marker_is_leased(&thread->reader))
		taskpmu_marker_read_in(&thread->reader);
	if (mark == MARK_BEGIN)
		begin(thread, what, probe);
	else
		end(thread, what, mark);
	if (thread->depth)
		taskpmu_marker_read_out(&thread->reader);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	thread->busy = false;
	*thread->errno_at = saved_errno;
}

static __attribute__((noinline)) void place_begin(const void *what, void (*probe)(void))
{
	place(what, probe, MARK_BEGIN);
}

static __attribute__((noinline)) void place_end(const void *what, enum mark mark)
{
	place(what, NULL, mark == MARK_EXIT ? MARK_EXIT : MARK_END);
}

void taskpmu_region_enter(const char *name, void (*probe)(void))
{
	if (is_collecting(COLLECT_REGIONS))
		place_begin(name, probe);
}

void taskpmu_region_leave(void)
{
	if (is_collecting(COLLECT_REGIONS))
		place_end(NULL, MARK_END);
}

void __cyg_profile_func_enter(void *function, void *caller)
{
	if (is_collecting(COLLECT_FUNCTIONS))
		place_begin(function, taskpmu_marker_function_probe);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
	if (is_collecting(COLLECT_FUNCTIONS))
		place_end(function, MARK_END);
}

static void thread_exit(void *state)
{
	struct marker_thread *thread = state;

	place_end(NULL, MARK_EXIT);
	taskpmu_marker_self = NULL;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	taskpmu_lease_close_access(&thread->reader.access);
	taskpmu_marker_forget(&thread->index);
	if (thread->frames)
		munmap(thread->frames, thread->capacity * sizeof(*thread->frames));
	munmap(thread, sizeof(*thread));
}

static bool is_sound(const struct arena *arena, size_t size)
{
	unsigned int i;

	if (size < sizeof(*arena) || arena->size != size || arena->nr_events > TASKPMU_MAX_EVENTS)
		return false;
	for (i = 0; i < arena->nr_events; i++)
		if (arena->index[i] >= TASKPMU_MAX_EVENTS)
			return false;
	return true;
}

static int prepare_process(const struct arena *arena)
{
	size_t size = sizeof(*generation);
	int error;

	generation = taskpmu_marker_map(size);
	if (!generation)
		return -ENOMEM;
	error = madvise(generation, size, MADV_WIPEONFORK) ?
			errno :
			pthread_key_create(&exit_key, thread_exit);
	if (error) {
		munmap(generation, size);
		return -error;
	}
	taskpmu_marker_open_device(arena);
	return 0;
}

static int map_arena(int fd)
{
	struct arena *arena;
	struct stat file;
	int error;

	if (fstat(fd, &file))
		return -errno;
	arena = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (arena == MAP_FAILED)
		return -errno;
	error = is_sound(arena, file.st_size) ? prepare_process(arena) : -EBADMSG;
	if (error) {
		munmap(arena, file.st_size);
		return error;
	}
	madvise(arena, file.st_size, MADV_DONTDUMP);
	nr_values = VALUE_EVENTS + arena->nr_events;
	user_only = arena_is_user_only(arena);
	taskpmu_marker_arena = arena;
	return 0;
}

/* The mapping is for life: other threads may be in a marker at any time. */
int taskpmu_marker_attach(int fd)
{
	enum collecting what = COLLECT_NOTHING;
	int error;

	if (!__atomic_compare_exchange_n(&collecting, &what, COLLECT_SOON, false, __ATOMIC_ACQUIRE,
					 __ATOMIC_RELAXED))
		return -EBUSY;
	error = map_arena(fd);
	if (!error)
		what = taskpmu_marker_arena->flags & TASKPMU_REGIONS_FUNCTIONS ? COLLECT_FUNCTIONS :
										 COLLECT_REGIONS;
	__atomic_store_n(&collecting, what, __ATOMIC_RELEASE);
	return error;
}

/* An inherited number may by now belong to another file. */
static bool is_arena(int fd, unsigned long long inode)
{
	struct stat file;
	int seals = fcntl(fd, F_GET_SEALS);

	return seals > 0 && (seals & F_SEAL_SHRINK) && !fstat(fd, &file) && file.st_ino == inode;
}

/* Before the program's own constructors, which may hold markers. */
static __attribute__((constructor(101))) void process_start(void)
{
	const char *value = secure_getenv(ARENA_VARIABLE);
	int saved_errno = errno, version, fd, pid;
	unsigned long long inode;
	struct stat file;
	char path[64];

	if (!value || sscanf(value, "%d:%d:%d:%llu", &version, &fd, &pid, &inode) != 4 ||
	    version != ARENA_VERSION)
		return;
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
	if (is_arena(fd, inode)) {
		taskpmu_marker_attach(fd);
	} else if (!stat(path, &file) && S_ISREG(file.st_mode) && file.st_ino == inode) {
		fd = open(path, O_RDWR | O_CLOEXEC);
		if (is_arena(fd, inode))
			taskpmu_marker_attach(fd);
		if (fd >= 0)
			close(fd);
	}
	errno = saved_errno;
}

static __attribute__((destructor(101))) void process_exit(void)
{
	if (taskpmu_marker_self)
		place_end(NULL, MARK_EXIT);
}
