// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measuring the leak. A thread does the same short stretch of user-mode work many times,
 * and reads its own counts around each. Stretches that an interrupt, a preemption or page
 * faults hit differ from the quiet ones by the leak. Medians keep stray events out.
 *
 * The first interrupt after a read takes a longer way through the hooks. So the leak is
 * what each further one adds, which never takes from a task more than it was given.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "count/calibration.h"
#include "events/probe.h"

#define STRETCH_NS     200000
#define NR_STRETCHES   400 /* at least; more until there are enough of each kind */
#define MAX_STRETCHES  4000
#define NR_PREEMPTIONS 40
#define NR_LONG	       72
#define BARE_STRETCHES 64
#define ENOUGH	       9
#define NR_PAGES       8
#define NR_TIMERS      3

/* After the events. */
#define TIME_VALUE TASKPMU_MAX_EVENTS

enum stretch_kind { QUIET, HARD, SEVERAL_HARD, SOFT, FAULT, PREEMPTED, SPOILT };

struct stretch {
	enum stretch_kind kind;
	unsigned int timers; /* how many of ours were set to hit it */
	uint64_t hard, soft, faults, preemptions;
	double own[TIME_VALUE + 1], handler[TIME_VALUE + 1];
};

struct bench {
	struct taskpmu *handle;
	int device, timers[NR_TIMERS];
	uint64_t spins;
	volatile char *pages;
	size_t page_size;
	struct stretch *stretches;
	size_t count, of_kind[SPOILT + 1];
	atomic_bool done;
	/*
	 * On PREEMPT_RT, a timer of ours would wake a thread outside the hooks, which a tick
	 * seldom does. So none is set, and these stretches are long enough for several ticks.
	 */
	struct bench *ticks;
};

static __attribute__((noinline)) void spin(uint64_t count)
{
	while (count--)
		__asm__ volatile("");
}

static int open_timer(void)
{
	int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);

	if (timer < 0)
		die(NULL, "cannot make a timer to calibrate with: %s", strerror(errno));
	return timer;
}

/* Nobody waits on the timer, so its interrupt wakes no task. */
static void set_timer(int timer, long ns)
{
	struct itimerspec when = { .it_value.tv_nsec = ns };

	timerfd_settime(timer, 0, &when, NULL);
}

/*
 * Closing a timer leaves work for RCU, and so a softirq for a coming tick. The pause lets
 * the threads run that we keep waiting: softirqs are deferred while ksoftirqd is one.
 */
static void invite_softirq(void)
{
	close(open_timer());
	usleep(STRETCH_NS / 1000);
}

/* Not inlined, so that every stretch runs the very same instructions. */
static __attribute__((noinline)) void work(const struct bench *bench, struct taskpmu_self self[2])
{
	int failed = ioctl(bench->device, TASKPMU_IOC_READ, &self[0]);

	for (size_t page = 0; page < NR_PAGES; page++)
		bench->pages[page * bench->page_size] = 1;
	spin(bench->spins);
	if (ioctl(bench->device, TASKPMU_IOC_READ, &self[1]) || failed)
		die("'taskpmu doctor' checks this machine", "cannot read " DEVICE_PATH ": %s",
		    strerror(errno));
}

static struct taskpmu_row *own_row(const struct bench *bench)
{
	struct taskpmu_row *row;

	if (taskpmu_get(bench->handle, gettid(), &row))
		count_die(bench->handle);
	return row;
}

static uint64_t hits(struct taskpmu_row *const rows[2], enum taskpmu_class which)
{
	return rows[1]->hit[which].calls - rows[0]->hit[which].calls;
}

/* Only the rows tell interrupts by class, so none may have come between a row and its self-read. */
static enum stretch_kind classify(const struct stretch *stretch, const struct taskpmu_self self[2])
{
	if (self[1].switches - self[0].switches != stretch->preemptions ||
	    self[1].interrupts - self[0].interrupts != stretch->hard + stretch->soft)
		return SPOILT;
	if (stretch->preemptions)
		return stretch->hard && !stretch->soft && !stretch->faults ? PREEMPTED : SPOILT;
	if (stretch->faults)
		return stretch->hard || stretch->soft ? SPOILT : FAULT;
	if (stretch->soft)
		return stretch->hard ? SOFT : SPOILT;
	if (stretch->hard > 1)
		return SEVERAL_HARD;
	return stretch->hard ? HARD : QUIET;
}

static void run_stretch(struct bench *bench, struct stretch *stretch, bool faulting)
{
	const struct taskpmu_info *set = taskpmu_joined(bench->handle);
	const struct taskpmu_tally *before, *after;
	struct taskpmu_self self[2] = {};
	struct taskpmu_row *rows[2];

	if (faulting)
		madvise((void *)bench->pages, NR_PAGES * bench->page_size, MADV_DONTNEED);
	rows[0] = own_row(bench);
	for (unsigned int i = 0; i < stretch->timers; i++)
		set_timer(bench->timers[i], STRETCH_NS * (i + 1) / (NR_TIMERS + 1));
	work(bench, self);
	rows[1] = own_row(bench);

	stretch->hard = hits(rows, TASKPMU_CLASS_HARDIRQ);
	stretch->soft = hits(rows, TASKPMU_CLASS_SOFTIRQ);
	stretch->preemptions = rows[1]->preemptions - rows[0]->preemptions;
	/* A set on chosen CPUs does not count faults. */
	stretch->faults = faulting ? NR_PAGES : self[1].faults - self[0].faults;
	stretch->kind = hits(rows, TASKPMU_CLASS_NMI) ? SPOILT : classify(stretch, self);
	before = &rows[0]->hit[TASKPMU_CLASS_HARDIRQ];
	after = &rows[1]->hit[TASKPMU_CLASS_HARDIRQ];
	stretch->own[TIME_VALUE] = (double)(self[1].time_ns - self[0].time_ns);
	stretch->handler[TIME_VALUE] = (double)(after->time_ns - before->time_ns);
	for (uint32_t i = 0; i < set->nr_events; i++) {
		uint32_t at = set->index[i];

		stretch->own[at] = (double)(self[1].count[at] - self[0].count[at]);
		stretch->handler[at] = (double)(after->count[i] - before->count[i]);
	}
	taskpmu_row_free(rows[0]);
	taskpmu_row_free(rows[1]);
}

static bool has_enough(const struct bench *bench)
{
	if (bench->count < NR_STRETCHES)
		return false;
	/* Softirqs may never come: PREEMPT_RT runs them in threads. */
	return bench->of_kind[QUIET] >= ENOUGH && bench->of_kind[HARD] >= ENOUGH &&
	       (bench->of_kind[SOFT] >= ENOUGH || bench->count >= 2 * NR_STRETCHES);
}

static void run_interrupted(struct bench *bench)
{
	static const unsigned int timers[] = { 0, 1, 0, NR_TIMERS };

	/* If we may: a task that a softirq wakes would preempt us, and spoil that stretch. */
	if (!bench->ticks)
		pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	bench->spins = count_spins(spin, STRETCH_NS);
	for (; bench->count < MAX_STRETCHES && !has_enough(bench); bench->count++) {
		struct stretch *stretch = &bench->stretches[bench->count];

		/* On PREEMPT_RT, RCU's thread would preempt us at every tick. */
		if (!bench->ticks && bench->count % 16 == 0)
			invite_softirq();
		stretch->timers = bench->ticks ? 0 : timers[bench->count % ARRAY_SIZE(timers)];
		run_stretch(bench, stretch, bench->count % 8 == 0);
		bench->of_kind[stretch->kind]++;
	}
}

/* One or two ticks hit each, and in the last third they wake RCU's thread. */
static void run_long(struct bench *bench)
{
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	bench->spins = count_spins(spin, STRETCH_NS) * (tick.tv_nsec * 3 / 2) / STRETCH_NS;
	for (; bench->count < NR_LONG; bench->count++) {
		struct stretch *stretch = &bench->stretches[bench->count];

		if (bench->count >= NR_LONG * 2 / 3)
			invite_softirq();
		/* Or the stretches could keep step with the ticks. */
		spin(bench->spins * (bench->count % 8) / 32);
		run_stretch(bench, stretch, false);
		bench->of_kind[stretch->kind]++;
	}
}

static void *run_rival(void *context)
{
	const struct bench *bench = context;

	while (!bench->done)
		usleep(2 * STRETCH_NS / 1000);
	return NULL;
}

/* A rival keeps waking on our CPU. A switch costs what it does in the class that most tasks have. */
static void run_preempted(struct bench *bench)
{
	size_t tries = MAX_STRETCHES, limit = bench->count + NR_PREEMPTIONS;
	pthread_t rival;
	int error;

	pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){});
	error = pthread_create(&rival, NULL, run_rival, bench);
	if (error)
		die("end some processes, or raise 'ulimit -u'",
		    "cannot start a thread to calibrate with: %s", strerror(error));
	while (tries-- && bench->count < limit) {
		struct stretch *stretch = &bench->stretches[bench->count];

		run_stretch(bench, stretch, false);
		if (stretch->kind == PREEMPTED) {
			bench->of_kind[PREEMPTED]++;
			bench->count++;
		}
	}
	bench->done = true;
	pthread_join(rival, NULL);
}

static void *run_stretches(void *context)
{
	struct bench *bench = context;

	run_interrupted(bench);
	run_preempted(bench);
	if (bench->ticks)
		run_long(bench->ticks);
	return NULL;
}

/* In a thread of its own, so that the command does not inherit the affinity. */
static void run_on(int cpu, void *(*function)(void *), void *context)
{
	struct affinity affinity = affinity_of(cpu);
	pthread_attr_t attributes;
	pthread_t thread;
	int error;

	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(affinity), affinity.sets);
	error = pthread_create(&thread, &attributes, function, context);
	if (error)
		die("run where that CPU is online and allowed", "cannot calibrate on CPU %d: %s",
		    cpu, strerror(error));
	pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}

/*
 * What is left of stretches of one @kind after @base, and @per_hard for each hard interrupt
 * but the first: the median, per occurrence of what marks that kind.
 */
static double excess(const struct bench *bench, unsigned int value, enum stretch_kind kind,
		     double base, double per_hard)
{
	g_autofree double *values = g_new(double, bench->count);
	size_t count = 0;

	for (const struct stretch *one = bench->stretches; one < bench->stretches + bench->count;
	     one++) {
		double further = one->hard ? (double)one->hard - 1 : 0;
		const double times[] = {
			[QUIET] = 1,
			[HARD] = 1,
			[SEVERAL_HARD] = further,
			[SOFT] = (double)one->soft,
			[FAULT] = (double)one->faults,
			[PREEMPTED] = (double)one->preemptions,
		};

		if (one->kind == kind)
			values[count++] = (one->own[value] - base - per_hard * further) /
					  times[kind];
	}
	return median_of(values, count);
}

/* The median distance of the stretches of one @kind from their median. */
static double spread(const struct bench *bench, unsigned int value, enum stretch_kind kind)
{
	g_autofree double *values = g_new(double, bench->count);
	double middle = excess(bench, value, kind, 0, 0);
	size_t count = 0;

	for (size_t i = 0; i < bench->count; i++) {
		if (bench->stretches[i].kind == kind)
			values[count++] = fabs(bench->stretches[i].own[value] - middle);
	}
	return median_of(values, count);
}

/* What one of our timers costs inside the hooks. */
static double handler_cost(const struct bench *bench, unsigned int value)
{
	g_autofree double *values = g_new(double, bench->count);
	size_t count = 0;

	for (size_t i = 0; i < bench->count; i++) {
		const struct stretch *stretch = &bench->stretches[i];

		if (stretch->kind == HARD && stretch->timers == 1)
			values[count++] = stretch->handler[value];
	}
	return median_of(values, count);
}

/* What each interrupt after the @first adds; where that cannot be told, the same as the first. */
static double further_cost(const struct bench *bench, unsigned int value, double first)
{
	const struct bench *from = bench->ticks ? bench->ticks : bench;

	if (from->of_kind[HARD] < ENOUGH || from->of_kind[SEVERAL_HARD] < ENOUGH ||
	    (bench->ticks && spread(from, value, HARD) > first / 10))
		return first;
	return excess(from, value, SEVERAL_HARD, excess(from, value, HARD, 0, 0), 0);
}

/*
 * The first interrupt after a switch takes the longer way too, which is part of its cost. On
 * PREEMPT_RT it is mostly the kernel's threads that preempt, at less cost than our rival.
 */
static double preemption_cost(const struct bench *bench, unsigned int value, double first,
			      double further)
{
	const struct bench *from = bench->ticks;

	if (!from || from->of_kind[PREEMPTED] < ENOUGH || from->of_kind[HARD] < ENOUGH ||
	    spread(from, value, HARD) > first / 10)
		from = bench;
	return excess(from, value, PREEMPTED, excess(from, value, HARD, 0, 0) - first + further,
		      further);
}

/* An excess that the noise could explain is not taken from anyone. */
static double significant(double leak, double noise)
{
	return leak <= noise ? 0 : leak;
}

static struct leak fit(const struct bench *bench, unsigned int value, uint32_t modes)
{
	double quiet = excess(bench, value, QUIET, 0, 0), first, further;
	struct leak leak = { .noise = spread(bench, value, QUIET),
			     .whole = handler_cost(bench, value) };

	/*
	 * In user mode, only an event that is otherwise exact shows an overcount. More misses
	 * or cycles after an interrupt are the task's own work, as is a fault's kernel part.
	 */
	if (modes == TASKPMU_COUNT_USER && leak.noise)
		return leak;
	first = excess(bench, value, HARD, quiet, 0);
	further = further_cost(bench, value, first);
	leak.hard = significant(further, leak.noise);
	leak.whole += significant(first, 0);
	if (modes == TASKPMU_COUNT_USER) {
		leak.fault = significant(excess(bench, value, FAULT, quiet, 0), 0);
		return leak;
	}
	/* A stretch's first softirq takes the longer way too. */
	leak.soft = significant(excess(bench, value, SOFT, quiet + 2 * first - further, further),
				leak.noise);
	leak.preemption = significant(preemption_cost(bench, value, first, further), leak.noise);
	return leak;
}

static int counted_cpu(const struct taskpmu_info *set)
{
	int here = sched_getcpu();

	return cpu_is_chosen(&(struct cpu_choice){ set->cpus, set->nr_cpus }, here) ?
		       here :
		       (int)set->cpus[0];
}

static bool is_realtime_kernel(void)
{
	struct utsname system;

	return !uname(&system) && strstr(system.version, "PREEMPT_RT");
}

void leak_measure(struct taskpmu *handle, struct calibration *calibration)
{
	const struct taskpmu_info *set = taskpmu_joined(handle);
	struct bench bench = { handle, open(DEVICE_PATH, O_RDONLY | O_CLOEXEC) }, ticks;
	void *pages;

	if (bench.device < 0)
		die("a container needs that device passed in",
		    "cannot open " DEVICE_PATH " to calibrate: %s", strerror(errno));
	for (size_t i = 0; i < NR_TIMERS; i++)
		bench.timers[i] = open_timer();
	bench.page_size = sysconf(_SC_PAGESIZE);
	pages = mmap(NULL, NR_PAGES * bench.page_size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bench.pages = xcheck(pages == MAP_FAILED ? NULL : pages);
	madvise(pages, NR_PAGES * bench.page_size, MADV_NOHUGEPAGE);
	bench.stretches = g_new0(struct stretch, MAX_STRETCHES + NR_PREEMPTIONS);
	ticks = bench;
	ticks.stretches = g_new0(struct stretch, NR_LONG);
	bench.ticks = is_realtime_kernel() ? &ticks : NULL;
	run_on(counted_cpu(set), run_stretches, &bench);
	if (bench.of_kind[QUIET] < ENOUGH || bench.of_kind[HARD] < ENOUGH)
		die("run 'taskpmu calibrate' with the same events when the machine is quieter",
		    "cannot calibrate: of %zu trials, only %zu were undisturbed and %zu hit by interrupts alone",
		    bench.count, bench.of_kind[QUIET], bench.of_kind[HARD]);

	*calibration = (struct calibration){
		.time = fit(&bench, TIME_VALUE, TASKPMU_COUNT_USER | TASKPMU_COUNT_KERNEL),
	};
	for (uint32_t i = 0; i < set->nr_events; i++)
		calibration->events[set->index[i]] = fit(&bench, set->index[i],
							 set->events[i].modes);
	g_free(bench.stretches);
	g_free(ticks.stretches);
	munmap(pages, NR_PAGES * bench.page_size);
	for (size_t i = 0; i < NR_TIMERS; i++)
		close(bench.timers[i]);
	close(bench.device);
}

struct bare {
	int counter, timer;
	double cost;
};

static void *run_bare(void *context)
{
	double totals[2][BARE_STRETCHES / 2];
	uint64_t spins = count_spins(spin, STRETCH_NS), before, after;
	struct bare *bare = context;

	for (size_t i = 0; i < BARE_STRETCHES; i++) {
		ssize_t size;

		set_timer(bare->timer, i % 2 ? STRETCH_NS / 2 : 0);
		size = read(bare->counter, &before, sizeof(before));
		spin(spins);
		size += read(bare->counter, &after, sizeof(after));
		if (size != sizeof(before) + sizeof(after))
			return NULL;
		totals[i % 2][i / 2] = (double)(after - before);
	}
	bare->cost = median_of(totals[1], BARE_STRETCHES / 2) -
		     median_of(totals[0], BARE_STRETCHES / 2);
	return NULL;
}

double leak_measure_bare(const struct taskpmu_event *event)
{
	struct bare bare = { .counter = -1, .cost = NAN };
	int cpu = sched_getcpu();

	for (uint32_t i = 0; bare.counter < 0 && i < event->nr_encodings; i++)
		bare.counter = trial_open(&event->encodings[i], event->modes, -1, cpu, true);
	if (bare.counter < 0)
		return NAN;
	bare.timer = open_timer();
	run_on(cpu, run_bare, &bare);
	close(bare.timer);
	close(bare.counter);
	return bare.cost;
}
