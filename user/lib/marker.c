// SPDX-License-Identifier: LGPL-2.1-or-later
/* The markers, and each thread's stack of open regions. */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "marker.h"
#include "row.h"

#define FIRST_FRAMES 64
#define ALL_GAPS     (TASKPMU_GAP_TIME | ((1U << TASKPMU_MAX_EVENTS) - 1))

/* The inode of the initial user namespace, which is fixed. */
#define INITIAL_USER_NS 0xeffffffdU

enum collecting { COLLECT_NOTHING, COLLECT_SOON, COLLECT_REGIONS, COLLECT_FUNCTIONS };

struct arena *taskpmu_marker_arena;
__thread struct marker_thread *taskpmu_marker_self __attribute__((tls_model("initial-exec")));

static enum collecting collecting;
static unsigned int nr_values;
static pthread_key_t exit_key;
/* Each event's place in a read, or one past any if this process may not see it. */
static unsigned int places[TASKPMU_MAX_EVENTS];

static struct {
	int fd;
	unsigned long request;
	size_t offset; /* an older module fills only @self, and the counts of causes stay 0 */
} device;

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
	return (struct arena_extra *)(record->values + 2 * (size_t)nr_values);
}

static bool read_fails(struct taskpmu_self_flags *into)
{
	return ioctl(device.fd, device.request, (char *)into + device.offset);
}

uint32_t taskpmu_marker_advance(const struct marker_thread *thread, int64_t *values)
{
	const struct taskpmu_self *in = &thread->in.self, *out = &thread->out.self;
	const struct arena *arena = taskpmu_marker_arena;
	unsigned int i, index;
	uint32_t hidden = 0;

	/* Totals go backwards in a child of vfork(), which shares this memory. */
	if (thread->in_failed || thread->out_failed || in->set_id != arena->set_id ||
	    out->set_id != arena->set_id || in->time_ns < out->time_ns)
		return ALL_GAPS;
	values[VALUE_TIME] = in->time_ns - out->time_ns;
	values[VALUE_SWITCHES] = in->switches - out->switches;
	values[VALUE_INTERRUPTS] = in->interrupts - out->interrupts;
	values[VALUE_FAULTS] = in->faults - out->faults;
	for (i = 0; i < nr_values - VALUE_EVENTS; i++) {
		index = places[i];
		if (index < in->nr_counts && index < out->nr_counts) {
			values[VALUE_EVENTS + i] = in->count[index] - out->count[index];
		} else {
			values[VALUE_EVENTS + i] = 0;
			hidden |= 1U << i;
		}
	}
	return hidden;
}

/* From the set's order of events to the collection's. */
static uint32_t reorder(uint32_t mask)
{
	uint32_t result = mask & TASKPMU_GAP_TIME;
	unsigned int i;

	for (i = 0; mask && i < nr_values - VALUE_EVENTS; i++)
		result |= (mask >> places[i] & 1) << i;
	return result;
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

/* With those of the thread's flags that arose in the latest stretch. */
static __attribute__((cold)) void flag_stretch(const struct marker_thread *thread,
					       struct marker_frame *frame)
{
	const struct taskpmu_self_flags *in = &thread->in, *out = &thread->out;

	if (client_flags_apply(out->nr_gaps, in->nr_gaps))
		flag_frame(frame, reorder(in->self.gap), 0);
	if (client_flags_apply(out->nr_partials, in->nr_partials))
		flag_frame(frame, 0, reorder(in->self.partial));
}

/* Charges what ran since the previous marker to the innermost frame. */
static void charge(struct marker_thread *thread, enum mark mark, const struct marker_cost *cost)
{
	struct marker_frame *frame = &thread->frames[thread->depth - 1];
	const int64_t *own = mark == MARK_BEGIN ? cost->between : cost->inside;
	struct arena_record *record = frame->record;
	int64_t values[MAX_VALUES];
	uint32_t unusable = taskpmu_marker_advance(thread, values);
	unsigned int i;

	if (frame->uncounted)
		return;
	if (unusable == ALL_GAPS) {
		count_fault(TASKPMU_REGION_NO_READ);
		flag_frame(frame, ALL_GAPS, 0);
		return;
	}
	for (i = 0; i < nr_values; i++) {
		thread->clock[i] += values[i] - own[i];
		if (!record)
			continue;
		record->values[i] += values[i] - own[i];
		if (extra_of(record)->spread[i] < cost->spread[i])
			extra_of(record)->spread[i] = cost->spread[i];
	}
	thread->stretches++;
	if (record) {
		extra_of(record)->stretches++;
		record->hidden |= unusable;
		if (thread->in.self.gap || thread->in.self.partial)
			flag_stretch(thread, frame);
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

static void open_frame(struct marker_thread *thread, struct marker_frame *frame, const char *name,
		       uint32_t forks)
{
	frame->record = frame->function ?
				taskpmu_marker_find_function(&thread->index, frame->function) :
				taskpmu_marker_find_region(&thread->index, name);
	memcpy(frame->start, thread->clock, nr_values * sizeof(*frame->start));
	frame->stretches = thread->stretches;
	frame->forks = forks;
	frame->others_ns = INT64_MAX;
	if (!frame->record) {
		count_fault(TASKPMU_REGION_NO_MEMORY);
		return;
	}
	/* The threads that this one has started may be a pool that works for it. */
	if (!frame->record->open_calls++ && forks && !extra_of(frame->record)->had_company)
		frame->others_ns = others_at_most();
}

/* Ends the outermost of a record's calls. */
static void close_frame(struct marker_thread *thread, const struct marker_frame *frame)
{
	struct arena_extra *extra = extra_of(frame->record);
	unsigned int i;

	for (i = 0; i < nr_values; i++)
		frame->record->values[nr_values + i] += thread->clock[i] - frame->start[i];
	extra->inclusive_stretches += thread->stretches - frame->stretches;
	extra->forks += thread->in.self.forks - frame->forks;
	if (frame->others_ns != INT64_MAX && others_at_least() > frame->others_ns)
		extra->had_company = true;
}

static bool make_room(struct marker_thread *thread)
{
	size_t size = thread->capacity * sizeof(*thread->frames);
	void *frames;

	if (thread->depth < thread->capacity)
		return true;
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
	struct marker_frame *frame;

	if (thread->unstacked || !cost || !make_room(thread)) {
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
	frame->uncounted = !frame->function && what && !strcmp(what, TASKPMU_REGION_UNCOUNTED);
	if (!frame->uncounted)
		open_frame(thread, frame, what, thread->in.self.forks);
	if (frame->record)
		frame->record->calls++;
}

static void pop(struct marker_thread *thread)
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

/* @function is NULL for a region. Those inside it were left without their exit hook. */
static void pop_to(struct marker_thread *thread, const void *function)
{
	size_t depth = thread->depth;

	if (thread->unstacked) {
		thread->unstacked--;
		return;
	}
	while (depth && thread->frames[depth - 1].function != function)
		depth--;
	if (!depth) {
		count_fault(TASKPMU_REGION_NO_BEGIN);
		return;
	}
	while (thread->depth > depth) {
		count_fault(TASKPMU_REGION_SKIPPED);
		flag_frame(&thread->frames[thread->depth - 1], ALL_GAPS, 0);
		pop(thread);
	}
	pop(thread);
}

static void pop_all(struct marker_thread *thread)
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
	const struct arena_name *name;

	thread->generation = current_generation();
	taskpmu_marker_forget(&thread->index);
	thread->out = (struct taskpmu_self_flags){
		.self.set_id = thread->out.self.set_id,
		.self.nr_counts = thread->out.self.nr_counts,
	};
	for (frame = thread->frames; frame < thread->frames + thread->depth; frame++) {
		parents = frame->record;
		frame->gap = 0;
		frame->partial = 0;
		if (!parents)
			continue;
		name = (void *)((char *)taskpmu_marker_arena + parents->name);
		open_frame(thread, frame, name->text, 0);
		if (frame->record && frame->record->open_calls == 1)
			__atomic_fetch_add(&extra_of(parents)->followers, 1, __ATOMIC_RELAXED);
	}
}

static __attribute__((noinline)) void account(struct marker_thread *thread, enum mark mark,
					      const void *what, void (*probe)(void))
{
	const struct marker_cost *cost = NULL;

	if (thread->trial) {
		taskpmu_marker_sample(thread, mark);
		return;
	}
	if (thread->generation != current_generation())
		follow_fork(thread);
	if (thread->depth)
		cost = thread->frames[thread->depth - 1].cost;
	if (mark == MARK_BEGIN && (!cost || cost->probe != probe)) {
		const struct marker_cost *own = taskpmu_marker_cost(probe);

		cost = own ? own : cost;
	}
	if (thread->depth)
		charge(thread, mark, cost);
	if (mark == MARK_BEGIN)
		push(thread, what, cost);
	else if (mark == MARK_END)
		pop_to(thread, what);
	else
		pop_all(thread);
}

static __attribute__((noinline)) struct marker_thread *thread_new(void)
{
	struct marker_thread *thread = taskpmu_marker_map(sizeof(*thread));

	if (!thread) {
		count_fault(TASKPMU_REGION_NO_MEMORY);
		return NULL;
	}
	thread->busy = true;
	taskpmu_marker_self = thread;
	pthread_setspecific(exit_key, thread);
	thread->busy = false;
	return thread;
}

/* A clock of any rate whose read has no loop and no system call. */
static uint64_t ticks(void)
{
#ifdef __aarch64__
	uint64_t now;

	__asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(now));
	return now;
#else
	return __builtin_ia32_rdtsc();
#endif
}

/*
 * The way back from this read is in the stretch, and now and then the kernel does more
 * on it: arm64 refills the random numbers for its stack offsets there, every few dozen
 * system calls. No average makes up for that, since in a loop it hits the same marker
 * each time. So a read that was slower than the latest ones is made again.
 */
static void read_out(struct marker_thread *thread)
{
	uint64_t fastest, start, lap;
	unsigned int i;

	do {
		fastest = UINT64_MAX;
		for (i = 0; i < NR_LAPS; i++)
			if (thread->laps[i] < fastest)
				fastest = thread->laps[i];
		start = ticks();
		thread->out_failed = read_fails(&thread->out);
		lap = ticks() - start;
		thread->laps[thread->lap++ % NR_LAPS] = lap;
	} while (lap > fastest + fastest / 8 + 1);
}

/* Inside a region, the way to the first read and from the second must never vary. */
static __attribute__((noinline)) void place(const void *what, void (*probe)(void), enum mark mark)
{
	struct marker_thread *thread = taskpmu_marker_self;
	int saved_errno = errno;

	if (!thread)
		thread = thread_new();
	if (thread && !thread->busy) {
		thread->busy = true;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		thread->in_failed = read_fails(&thread->in);
		account(thread, mark, what, probe);
		if (thread->depth)
			read_out(thread);
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		thread->busy = false;
	} else if (thread && mark == MARK_BEGIN) {
		count_fault(TASKPMU_REGION_IN_MARKER);
	}
	errno = saved_errno;
}

void taskpmu_region_enter(const char *name, void (*probe)(void))
{
	if (is_collecting(COLLECT_REGIONS))
		place(name, probe, MARK_BEGIN);
}

void taskpmu_region_leave(void)
{
	if (is_collecting(COLLECT_REGIONS))
		place(NULL, NULL, MARK_END);
}

void __cyg_profile_func_enter(void *function, void *caller)
{
	if (is_collecting(COLLECT_FUNCTIONS))
		place(function, taskpmu_marker_function_probe, MARK_BEGIN);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
	if (is_collecting(COLLECT_FUNCTIONS))
		place(function, NULL, MARK_END);
}

static void thread_exit(void *state)
{
	struct marker_thread *thread = state;

	place(NULL, NULL, MARK_EXIT);
	taskpmu_marker_self = NULL;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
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

/* As the module judges whoever opens its device. */
static bool is_privileged(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3] = {};
	struct stat file;

	if (!stat("/proc/self/ns/user", &file) && file.st_ino != INITIAL_USER_NS)
		return false;
	syscall(SYS_capget, &header, caps);
	return (caps[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON)) ||
	       (caps[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN));
}

/* Without the device each read fails, which the rows then show. */
static void open_device(const struct arena *arena)
{
	bool hides = arena->flags >= ARENA_KERNEL_EVENT(0) && !is_privileged();
	uint64_t set_id = arena->set_id;

	device.fd = open("/dev/" TASKPMU_DEVICE_NAME, O_RDONLY | O_CLOEXEC);
	device.request = TASKPMU_IOC_READ_FLAGS;
	if (ioctl(device.fd, TASKPMU_IOC_BIND, &set_id) && errno == ENOTTY) {
		device.request = TASKPMU_IOC_READ;
		device.offset = offsetof(struct taskpmu_self_flags, self);
	}
	/* For the unprivileged, an event of kernel mode can read as 0 with a gap. */
	for (unsigned int i = 0; i < TASKPMU_MAX_EVENTS; i++)
		places[i] = hides && (arena->flags & ARENA_KERNEL_EVENT(i)) ? TASKPMU_MAX_EVENTS :
									      arena->index[i];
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
	open_device(arena);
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
		place(NULL, NULL, MARK_EXIT);
}
