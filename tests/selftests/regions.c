// SPDX-License-Identifier: GPL-2.0-only
/*
 * The self-read and regions, through the shared library.
 *
 * ci: --arch arm64
 * ci: --arch x86 --pmu skylake
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <taskpmu/region.h>

#include "kselftest_harness.h"
#include "lib/instructions.h"
#include "lib/life.h"

#define THREADS 8

struct sum {
	const char *name;
	uint64_t records, calls, open_calls, exclusive, inclusive, kernel, switches, interrupts;
	uint32_t gap;
};

static struct taskpmu_meter *meter;
static struct taskpmu_regions *collection;

static int start(void)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];
	int error = taskpmu_meter_open(&meter, "instructions:k,instructions", why, sizeof(why));

	if (error) {
		printf("# %s\n", why);
		return error;
	}
	error = taskpmu_regions_open(&collection, taskpmu_joined(taskpmu_meter_handle(meter)), 0);
	return error ? error : taskpmu_regions_attach(collection);
}

static int add(const struct taskpmu_region *region, void *arg)
{
	struct sum *sum = arg;

	if (strcmp(region->name, sum->name))
		return 0;
	sum->records++;
	sum->calls += region->calls;
	sum->open_calls += region->open_calls;
	sum->kernel += region->exclusive.count[0];
	sum->exclusive += region->exclusive.count[1];
	sum->inclusive += region->inclusive.count[1];
	sum->switches += region->exclusive.switches;
	sum->interrupts += region->exclusive.interrupts;
	sum->gap |= region->exclusive.gap;
	return 0;
}

static struct sum sum_of(const char *name)
{
	struct sum sum = { .name = name };

	if (taskpmu_regions_read(collection, add, &sum))
		abort();
	return sum;
}

static __attribute__((noinline)) uint64_t between_reads(bool longer)
{
	struct taskpmu_sample before, after;

	if (longer) {
		taskpmu_meter_read(meter, &before);
		INSTRUCTIONS(30001000);
		taskpmu_meter_read(meter, &after);
	} else {
		taskpmu_meter_read(meter, &before);
		INSTRUCTIONS(1000);
		taskpmu_meter_read(meter, &after);
	}
	return after.count[1] - before.count[1];
}

TEST(self_read_follows_the_thread)
{
	struct taskpmu_sample sample;

	ASSERT_EQ(0, start());
	between_reads(false);
	EXPECT_EQ(30000000, between_reads(true) - between_reads(false));
	ASSERT_EQ(0, taskpmu_meter_read(meter, &sample));
	EXPECT_GE(sample.time_ns, 30000000);
	EXPECT_GT(sample.interrupts, 0);
	EXPECT_EQ(0, sample.gap);
	EXPECT_EQ(TASKPMU_NONE, sample.count[2]);
}

TEST(a_second_meter_has_its_own_order)
{
	struct taskpmu_sample first, second;
	struct taskpmu_meter *other;

	ASSERT_EQ(0, start());
	ASSERT_EQ(0, taskpmu_meter_open(&other, "instructions,instructions:k", NULL, 0));
	INSTRUCTIONS(10000000);
	ASSERT_EQ(0, taskpmu_meter_read(meter, &first));
	ASSERT_EQ(0, taskpmu_meter_read(other, &second));
	EXPECT_LT(second.count[0] - first.count[1], 1000);
}

TEST(a_second_meter_adds_its_events)
{
	struct taskpmu_reading before, after;
	struct taskpmu_sample window;
	struct taskpmu_meter *other;

	ASSERT_EQ(0, start());
	taskpmu_region_begin("across");
	ASSERT_EQ(0, taskpmu_meter_open(&other, "cycles,instructions", NULL, 0));
	ASSERT_EQ(0, taskpmu_meter_take(other, &before));
	INSTRUCTIONS(1000000);
	ASSERT_EQ(0, taskpmu_meter_take(other, &after));
	taskpmu_meter_close(other);
	taskpmu_region_end();
	taskpmu_meter_window(&before, &after, &window);
	EXPECT_GT(window.count[0], 0);
	EXPECT_LT(window.count[1] - 1000000, 1000);
	EXPECT_EQ(TASKPMU_NONE, window.count[2]);
	EXPECT_EQ(0, window.gap | window.partial | sum_of("across").gap);
}

TEST(a_meter_adds_no_event_to_a_set_for_chosen_cpus)
{
	struct taskpmu *chosen = taskpmu_new();
	struct taskpmu_meter *same, *other;
	struct taskpmu_sample sample;
	struct taskpmu_event event;
	unsigned int cpu = 0;
	size_t count = 0;

	ASSERT_EQ(0, taskpmu_events_parse(NULL, "instructions", &event, 1, &count, NULL, 0));
	ASSERT_EQ(0, taskpmu_start(chosen, &event, 1, &cpu, 1, 0));
	ASSERT_EQ(0, taskpmu_meter_open(&same, "instructions", NULL, 0));
	ASSERT_EQ(0, taskpmu_meter_open(&other, "cycles", NULL, 0));
	EXPECT_EQ(taskpmu_joined(chosen)->set_id,
		  taskpmu_joined(taskpmu_meter_handle(same))->set_id);
	EXPECT_EQ(0, taskpmu_joined(taskpmu_meter_handle(other))->nr_cpus);
	EXPECT_EQ(0, taskpmu_meter_read(same, &sample));
	EXPECT_EQ(0, taskpmu_meter_read(other, &sample));
}

TEST(refusals_are_explained)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];
	struct taskpmu_meter *other;

	EXPECT_EQ(-ENOENT, taskpmu_meter_open(&other, "instrucions", why, sizeof(why)));
	EXPECT_NE(NULL, strstr(why, "instructions"));
	ASSERT_EQ(0, start());
	EXPECT_EQ(-EBUSY, taskpmu_regions_attach(collection));
}

static __attribute__((noinline)) void leaves(void)
{
	taskpmu_region_begin("empty");
	taskpmu_region_end();
	taskpmu_region_begin("short");
	INSTRUCTIONS(4);
	taskpmu_region_end();
	taskpmu_region_begin("long");
	INSTRUCTIONS(20000000);
	taskpmu_region_end();
}

TEST(n_instructions_report_n)
{
	ASSERT_EQ(0, start());
	leaves();
	EXPECT_EQ(0, sum_of("empty").inclusive);
	EXPECT_EQ(4, sum_of("short").exclusive);
	EXPECT_EQ(20000000, sum_of("long").exclusive);
	EXPECT_EQ(20000000, sum_of("long").inclusive);
	EXPECT_EQ(1, sum_of("long").calls);
	EXPECT_EQ(0, sum_of("long").gap);
}

/* Now and then one refills the kernel's random numbers, at a cost of thousands. */
TEST(the_markers_system_calls_are_subtracted)
{
	struct sum sum;
	int i;

	ASSERT_EQ(0, start());
	for (i = 0; i < 1000; i++) {
		taskpmu_region_begin("outer");
		/* The refills have a period, and this moves the markers along it. */
		if (i % 100 == 0) {
			taskpmu_region_begin(TASKPMU_REGION_UNCOUNTED);
			getppid();
			taskpmu_region_end();
		}
		taskpmu_region_end();
	}
	sum = sum_of("outer");
	printf("# %llu kernel instructions, %llu interrupts\n", (unsigned long long)sum.kernel,
	       (unsigned long long)sum.interrupts);
	EXPECT_LT(sum.kernel, 1000 * 10 + sum.interrupts * (life_has_checkers() ? 100000 : 4000));
	EXPECT_EQ(0, sum_of(TASKPMU_REGION_UNCOUNTED).records);
}

static __attribute__((noinline)) void nest(void)
{
	TASKPMU_REGION("parent");

	INSTRUCTIONS(1000);
	taskpmu_region_begin("child");
	INSTRUCTIONS(200);
	taskpmu_region_begin("a grandchild, whose long name takes longer to look up");
	INSTRUCTIONS(30);
	taskpmu_region_end();
	taskpmu_region_end();
	taskpmu_region_begin("sibling");
	INSTRUCTIONS(4);
	taskpmu_region_end();
	INSTRUCTIONS(50000);
}

TEST(nested_regions_leave_nothing_in_their_parent)
{
	int i;

	ASSERT_EQ(0, start());
	for (i = 0; i < 100; i++)
		nest();
	EXPECT_EQ(100, sum_of("parent").calls);
	EXPECT_EQ(100 * 51000, sum_of("parent").exclusive);
	EXPECT_EQ(100 * 51234, sum_of("parent").inclusive);
	EXPECT_EQ(100 * 200, sum_of("child").exclusive);
	EXPECT_EQ(100 * 230, sum_of("child").inclusive);
	EXPECT_EQ(100 * 4, sum_of("sibling").inclusive);
}

TEST(recursion_is_counted_once)
{
	int i;

	ASSERT_EQ(0, start());
	for (i = 0; i < 1000; i++) {
		taskpmu_region_begin("again");
		INSTRUCTIONS(1000);
	}
	for (i = 0; i < 1000; i++)
		taskpmu_region_end();
	EXPECT_EQ(1000, sum_of("again").calls);
	EXPECT_EQ(sum_of("again").exclusive, sum_of("again").inclusive);
	EXPECT_LT(sum_of("again").inclusive - 1000000, 10000);
}

static void *compete(void *unused)
{
	int i;

	for (i = 0; i < 3; i++) {
		taskpmu_region_begin("shared");
		INSTRUCTIONS(4000000);
		taskpmu_region_end();
	}
	return NULL;
}

TEST(counts_continue_across_switches)
{
	pthread_t threads[THREADS];
	int i;

	ASSERT_EQ(0, start());
	for (i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, compete, NULL));
	for (i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(THREADS, sum_of("shared").records);
	EXPECT_GT(sum_of("shared").switches, 0);
	EXPECT_EQ(THREADS * 3 * 4000000, sum_of("shared").exclusive);
}

TEST(a_child_goes_on_from_zero)
{
	pid_t pid;

	ASSERT_EQ(0, start());
	taskpmu_region_begin("around");
	INSTRUCTIONS(5000000);
	pid = fork();
	INSTRUCTIONS(1000000);
	taskpmu_region_end();
	nest();
	if (!pid)
		_exit(0);
	ASSERT_EQ(pid, waitpid(pid, NULL, 0));
	EXPECT_EQ(2, sum_of("parent").records);
	EXPECT_EQ(2 * 51234, sum_of("parent").inclusive);
	EXPECT_EQ(1, sum_of("around").calls);
	EXPECT_EQ(0, sum_of("around").open_calls);
	EXPECT_EQ(0, sum_of("around").gap);
	EXPECT_LT(sum_of("around").inclusive - 7000000, 10000);
}

static int nr_signals;

static void on_signal(int number)
{
	taskpmu_region_begin("handler");
	INSTRUCTIONS(100);
	taskpmu_region_end();
	__atomic_fetch_add(&nr_signals, 1, __ATOMIC_RELAXED);
}

TEST(a_handlers_region_is_exact_or_noted)
{
	/* A signal must cost less than the period. */
	long period = life_has_checkers() ? 1997 : 97;
	struct itimerval timer = { .it_interval.tv_usec = period, .it_value.tv_usec = period };
	uint64_t missed;

	ASSERT_EQ(0, start());
	signal(SIGALRM, on_signal);
	setitimer(ITIMER_REAL, &timer, NULL);
	while (__atomic_load_n(&nr_signals, __ATOMIC_RELAXED) < 100) {
		taskpmu_region_begin("busy");
		INSTRUCTIONS(4000);
		taskpmu_region_end();
	}
	signal(SIGALRM, SIG_IGN);
	missed = taskpmu_regions_faults(collection, TASKPMU_REGION_IN_MARKER);
	EXPECT_GT(missed, 0);
	EXPECT_GT(sum_of("handler").calls, 0);
	EXPECT_EQ(nr_signals, sum_of("handler").calls + missed);
	EXPECT_EQ(100 * sum_of("handler").calls, sum_of("handler").exclusive);
	EXPECT_EQ(0, sum_of("busy").open_calls);
	EXPECT_EQ(0, taskpmu_regions_faults(collection, TASKPMU_REGION_NO_BEGIN));
}

TEST(a_closed_device_leaves_a_gap)
{
	ASSERT_EQ(0, start());
	taskpmu_region_begin("blind");
	close_range(3, ~0U, 0);
	errno = EDOM;
	taskpmu_region_end();
	EXPECT_EQ(EDOM, errno);
	EXPECT_NE(0, sum_of("blind").gap);
	EXPECT_EQ(1, taskpmu_regions_faults(collection, TASKPMU_REGION_NO_READ));
}

TEST_HARNESS_MAIN
