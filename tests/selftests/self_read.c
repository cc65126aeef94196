// SPDX-License-Identifier: GPL-2.0-only
/*
 * Meters and regions without a system call. The oracles are loops of known length, and
 * a meter that uses the ioctl.
 *
 * ci: --arch arm64
 * ci: --arch x86 --pmu skylake
 * ci: --arch x86 --pmu zen4 --smp 4
 * stress: --arch arm64 --kernel all
 * stress: --arch arm64 --append LONG=1
 * stress: --arch x86 --pmu alderlake --smp 4 --kernel latest
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include <taskpmu/region.h>

#include "kselftest_harness.h"
#include "lib/instructions.h"
#include "lib/life.h"

/* Instructions come second, so that the meter's order is not the set's. */
#define EVENTS "cycles,instructions"
#define INSTR  1

#define THREADS 4
#define PAGE	4096UL

static struct taskpmu_meter *meter, *oracle;
static struct taskpmu_regions *collection;

static void set_policy(bool allowed)
{
	if (!RIG_X86)
		rig_write("/proc/sys/kernel/perf_user_access", "%d", allowed);
	else if (rig_has_pmu("alderlake*"))
		rig_write("/sys/bus/event_source/devices/cpu_core/rdpmc", "%d", allowed);
	else
		rig_write("/sys/bus/event_source/devices/cpu/rdpmc", "%d", allowed);
}

static struct taskpmu_meter *open_meter(const char *events)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];
	struct taskpmu_meter *result;

	if (taskpmu_meter_open(&result, events, why, sizeof(why)))
		errx(1, "%s", why);
	return result;
}

static const char *obstacle(const struct taskpmu_meter *of)
{
	const char *cause;

	return taskpmu_meter_leased(of, &cause, NULL) ? "none" : cause;
}

static void open_meters(void)
{
	setenv("TASKPMU_SELF_READ", "ioctl", 1);
	oracle = open_meter("instructions");
	REQUIRE(strstr(obstacle(oracle), "TASKPMU_SELF_READ"));
	unsetenv("TASKPMU_SELF_READ");
	meter = open_meter(EVENTS);
}

static void start(void)
{
	life_reset();
	set_policy(true);
	open_meters();
	if (!taskpmu_meter_leased(meter, NULL, NULL))
		errx(1, "no leases: %s", obstacle(meter));
}

static bool in_order(const struct taskpmu_sample *early, int i, const struct taskpmu_sample *late,
		     int j)
{
	return early->count[i] < late->count[j] && early->time_ns <= late->time_ns &&
	       early->switches <= late->switches && early->interrupts <= late->interrupts &&
	       early->faults <= late->faults && !late->gap && !late->partial;
}

/* Whether a read lies between two of the oracle's. */
static bool agrees(const struct taskpmu_meter *with)
{
	struct taskpmu_sample before, sample, after;

	return !taskpmu_meter_read(oracle, &before) && !taskpmu_meter_read(with, &sample) &&
	       !taskpmu_meter_read(oracle, &after) && in_order(&before, 0, &sample, INSTR) &&
	       in_order(&sample, INSTR, &after, 0) && sample.count[2] == TASKPMU_NONE;
}

static int compare(const void *a, const void *b)
{
	return *(const int64_t *)a < *(const int64_t *)b ? -1 : 1;
}

/* The median, since an interrupt in the middle of a read changes what that read costs. */
static __attribute__((noipa)) int64_t metered(const struct taskpmu_meter *with, void (*work)(void))
{
	struct taskpmu_sample before, after;
	int event = with == oracle ? 0 : INSTR;
	int64_t runs[5];

	for (int i = 0; i < 5; i++) {
		taskpmu_meter_read(with, &before);
		work();
		taskpmu_meter_read(with, &after);
		runs[i] = after.count[event] - before.count[event];
	}
	qsort(runs, 5, sizeof(*runs), compare);
	return runs[2];
}

static __attribute__((noipa)) void nothing(void)
{
}

static __attribute__((noipa)) void short_loop(void)
{
	INSTRUCTIONS(1000);
}

/* Longer than a tick. */
static __attribute__((noipa)) void long_loop(void)
{
	INSTRUCTIONS(5000000);
}

static int64_t cost_of(const struct taskpmu_meter *with, void (*work)(void))
{
	return metered(with, work) - metered(with, nothing);
}

static void do_sleep(void)
{
	usleep(100);
}

static void migrate(void)
{
	static cpu_set_t cpus;
	static unsigned int move, nr_cpus;

	nr_cpus = nr_cpus ?: rig_nr_cpus();
	*(unsigned long *)&cpus = 1UL << (move++ * 3 % nr_cpus);
	REQUIRE(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

static void on_signal(int number)
{
	INSTRUCTIONS(100);
}

static void take_signal(void)
{
	raise(SIGUSR1);
}

static void touch_page(void)
{
	static char pages[64][PAGE];
	static unsigned int next;

	*(volatile char *)pages[++next] = 1;
}

static void populate(void)
{
	REQUIRE(mmap(NULL, 3 * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
		     0) != MAP_FAILED);
}

/* It makes perf schedule the counters anew, with no interrupt or switch. */
static void own_perf_event(void)
{
	static const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.pinned = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	REQUIRE(fd >= 0);
	INSTRUCTIONS(1000);
	close(fd);
}

static void do_fork(void)
{
	pid_t child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

	if (!child)
		_exit(0);
}

static const struct {
	const char *name;
	void (*work)(void);
} disturbances[] = {
	{ "ticks", long_loop },
	{ "a switch", do_sleep },
	{ "a migration", migrate },
	{ "a signal", take_signal },
	{ "a fault", touch_page },
	{ "MAP_POPULATE", populate },
	{ "a perf event", own_perf_event },
	{ "a fork", do_fork },
};

TEST(two_reads_differ_by_a_constant_and_what_lies_between)
{
	start();
	signal(SIGUSR1, on_signal);
	signal(SIGCHLD, SIG_IGN);
	EXPECT_EQ(1000, cost_of(meter, short_loop));
	EXPECT_EQ(5000000, cost_of(meter, long_loop));
	for (size_t i = 0; i < ARRAY_SIZE(disturbances); i++) {
		printf("# %s\n", disturbances[i].name);
		EXPECT_EQ(cost_of(oracle, disturbances[i].work),
			  cost_of(meter, disturbances[i].work));
		for (int round = 0; round < 3; round++) {
			EXPECT_TRUE(agrees(meter));
			disturbances[i].work();
			EXPECT_TRUE(agrees(meter));
		}
	}
}

/* The long run passes the overflow of a 32-bit counter. */
TEST(totals_hold_over_a_long_run)
{
	start();
	for (long left = life_size(100, 44000); left; left--) {
		INSTRUCTIONS(50000);
		ASSERT_TRUE(agrees(meter));
	}
}

TEST(other_clients_come_and_go)
{
	struct taskpmu_meter *first, *other;

	life_reset();
	first = open_meter("cycles:k");
	set_policy(true);
	open_meters();
	EXPECT_TRUE(agrees(meter));
	taskpmu_meter_close(first);
	EXPECT_TRUE(agrees(meter));
	other = open_meter("instructions:k");
	EXPECT_NE(NULL, strstr(obstacle(other), "kernel mode"));
	EXPECT_TRUE(agrees(meter));
	EXPECT_EQ(1000, cost_of(meter, short_loop));
}

/* A system call takes over a thousand. */
static uint64_t kernel_instructions_of_each(void (*work)(void))
{
	struct taskpmu_meter *kernel = open_meter("instructions:k");
	struct taskpmu_sample before, after;
	const int rounds = 5000;

	work();
	taskpmu_meter_read(kernel, &before);
	for (int i = 0; i < rounds; i++)
		work();
	taskpmu_meter_read(kernel, &after);
	taskpmu_meter_close(kernel);
	return (after.count[0] - before.count[0]) / rounds;
}

static void read_twice(void)
{
	struct taskpmu_reading reading;

	REQUIRE(!taskpmu_meter_read(meter, &reading.sample));
	REQUIRE(!taskpmu_meter_take(meter, &reading));
}

TEST(most_reads_make_no_system_call)
{
	start();
	EXPECT_LT(kernel_instructions_of_each(read_twice), 100);
}

TEST(a_raw_read_has_the_kernel_mode_events_of_others)
{
	struct taskpmu_self_flags before, after;
	struct taskpmu_meter *kernel;
	uint32_t index;

	start();
	index = taskpmu_joined(taskpmu_meter_handle(meter))->index[INSTR];
	ASSERT_EQ(0, taskpmu_meter_read_raw(meter, &before));
	INSTRUCTIONS(100000);
	ASSERT_EQ(0, taskpmu_meter_read_raw(meter, &after));
	EXPECT_LT(after.self.count[index] - before.self.count[index] - 100000, 1000);

	kernel = open_meter("instructions:k");
	index = taskpmu_joined(taskpmu_meter_handle(kernel))->index[0];
	ASSERT_EQ(0, taskpmu_meter_read_raw(meter, &before));
	ASSERT_EQ(0, taskpmu_meter_read_raw(meter, &after));
	EXPECT_GT(after.self.count[index], before.self.count[index]);
}

static volatile int nr_signals, nr_wrong;

static void read_in_handler(int number)
{
	nr_wrong += !agrees(meter);
	nr_signals++;
}

TEST(a_handler_may_read_inside_a_read)
{
	long period = life_has_checkers() || rig_nr_cpus() > 1 ? 1997 : 97;
	struct itimerval timer = { .it_interval.tv_usec = period, .it_value.tv_usec = period };
	struct taskpmu_sample earlier, later;

	start();
	signal(SIGALRM, read_in_handler);
	taskpmu_meter_read(meter, &earlier);
	setitimer(ITIMER_REAL, &timer, NULL);
	while (nr_signals < 100) {
		ASSERT_EQ(0, taskpmu_meter_read(meter, &later));
		ASSERT_TRUE(in_order(&earlier, INSTR, &later, INSTR));
		earlier = later;
	}
	signal(SIGALRM, SIG_IGN);
	EXPECT_EQ(0, nr_wrong);
}

static void *read_alone(void *unused)
{
	REQUIRE(agrees(meter));
	REQUIRE(cost_of(meter, long_loop) == 5000000);
	REQUIRE(kernel_instructions_of_each(read_twice) < 100);
	return NULL;
}

TEST(threads_and_children_have_leases_of_their_own)
{
	pthread_t thread;
	pid_t child;

	start();
	ASSERT_EQ(0, pthread_create(&thread, NULL, read_alone, NULL));
	EXPECT_EQ(5000000, cost_of(meter, long_loop));
	pthread_join(thread, NULL);

	EXPECT_TRUE(agrees(meter));
	child = rig_fork();
	if (!child)
		_exit(!!read_alone(NULL));
	rig_reap(child);

	EXPECT_TRUE(agrees(meter));
	child = vfork();
	if (!child)
		_exit(!agrees(meter));
	EXPECT_TRUE(agrees(meter));
	rig_reap(child);
}

static int nr_perf_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[256];
	int count = 0;

	while (fgets(line, sizeof(line), maps))
		count += !!strstr(line, "[perf_event]");
	fclose(maps);
	return count;
}

static void *read_and_wait(void *barrier)
{
	REQUIRE(agrees(meter));
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	REQUIRE(agrees(meter));
	return NULL;
}

TEST(access_ends_with_the_thread_or_the_last_meter)
{
	pthread_barrier_t barrier;
	pthread_t thread;

	start();
	pthread_barrier_init(&barrier, NULL, 2);
	ASSERT_EQ(0, pthread_create(&thread, NULL, read_and_wait, &barrier));
	pthread_barrier_wait(&barrier);
	EXPECT_EQ(2, nr_perf_mappings());
	taskpmu_meter_close(meter);
	EXPECT_EQ(0, nr_perf_mappings());
	meter = open_meter(EVENTS);
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);
	EXPECT_EQ(1, nr_perf_mappings());
}

TEST(many_meters_take_turns)
{
	struct taskpmu_meter *others[32];

	start();
	for (int i = 0; i < 32; i++)
		others[i] = open_meter(EVENTS);
	EXPECT_STREQ("none", obstacle(others[30]));
	EXPECT_STREQ("too many meters are open", obstacle(others[31]));
	for (int i = 0; i < 2 * 32; i++)
		EXPECT_TRUE(agrees(others[i % 32]));
}

TEST(without_the_policy_the_ioctl_gives_the_same)
{
	struct taskpmu_meter *late;
	const char *fix;

	start();
	EXPECT_TRUE(agrees(meter));
	set_policy(false);
	EXPECT_TRUE(agrees(meter));
	EXPECT_EQ(1000, cost_of(meter, short_loop));

	late = open_meter(EVENTS);
	EXPECT_FALSE(taskpmu_meter_leased(late, NULL, &fix));
	EXPECT_NE(NULL, strstr(fix, RIG_X86 ? "rdpmc" : "perf_user_access=1"));
	EXPECT_EQ(1000, cost_of(late, short_loop));

	set_policy(true);
	do_sleep();
	EXPECT_LT(kernel_instructions_of_each(read_twice), 100);
}

static void read_as_user(void)
{
	const uint32_t *index = taskpmu_joined(taskpmu_meter_handle(meter))->index;
	int device = open("/dev/" TASKPMU_DEVICE_NAME, O_RDONLY);
	struct taskpmu_lease lease;

	REQUIRE(taskpmu_meter_leased(meter, NULL, NULL));
	REQUIRE(agrees(meter) && cost_of(meter, short_loop) == 1000);
	REQUIRE(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, device, 0) != MAP_FAILED);
	do
		REQUIRE(!ioctl(device, TASKPMU_IOC_LEASE, &lease));
	while (lease.state == TASKPMU_LEASE_AGAIN);
	REQUIRE(lease.state == TASKPMU_LEASE_GRANTED);
	REQUIRE(lease.slots == (1U << index[0] | 1U << index[1]));
	for (int i = 0; i < TASKPMU_MAX_EVENTS; i++)
		REQUIRE(lease.slots >> i & 1 ||
			!(lease.raw[i] || lease.counter[i] || lease.read.self.count[i]));
}

TEST(a_user_gets_what_perf_allows_and_sees_no_more)
{
	pid_t child;

	life_reset();
	set_policy(true);
	ASSERT_EQ(0, life_keep("instructions:k," EVENTS, TASKPMU_START_SHARE));
	/* Debian's kernels have a level 3, which forbids all. */
	for (int paranoid = 3; paranoid >= 2; paranoid--) {
		rig_write("/proc/sys/kernel/perf_event_paranoid", "%d", paranoid);
		child = rig_fork();
		if (child) {
			rig_reap(child);
			continue;
		}
		life_become(USER);
		execl("/proc/self/exe", "self_read", paranoid == 3 ? "forbidden" : "allowed", NULL);
		err(1, "exec");
	}
	life_reset();
}

struct sum {
	const char *name;
	uint64_t calls, exclusive, inclusive, interrupts, faults;
	uint32_t flags;
};

static int add(const struct taskpmu_region *region, void *arg)
{
	struct sum *sum = arg;

	if (strcmp(region->name, sum->name))
		return 0;
	sum->calls += region->calls;
	sum->exclusive += region->exclusive.count[INSTR];
	sum->inclusive += region->inclusive.count[INSTR];
	sum->interrupts += region->inclusive.interrupts;
	sum->faults += region->inclusive.faults;
	sum->flags |= region->exclusive.gap | region->exclusive.partial;
	return 0;
}

static struct sum sum_of(const char *name)
{
	struct sum sum = { .name = name };

	REQUIRE(!taskpmu_regions_read(collection, add, &sum));
	return sum;
}

static void start_regions(void)
{
	start();
	REQUIRE(!taskpmu_regions_open(&collection, taskpmu_joined(taskpmu_meter_handle(meter)), 0));
	REQUIRE(!taskpmu_regions_attach(collection));
}

static __attribute__((noinline)) void nest(void)
{
	TASKPMU_REGION("parent");

	INSTRUCTIONS(100);
	taskpmu_region_begin("child");
	INSTRUCTIONS(20);
	taskpmu_region_begin("empty");
	taskpmu_region_end();
	taskpmu_region_end();
	INSTRUCTIONS(4);
}

static bool nests_are_exact(uint64_t calls)
{
	struct sum parent = sum_of("parent"), child = sum_of("child"), empty = sum_of("empty");

	printf("# %lu calls with %lu interrupts: %lu (%lu), %lu, %lu\n", parent.calls,
	       parent.interrupts, parent.exclusive, parent.inclusive, child.exclusive,
	       empty.exclusive);
	return parent.calls == calls && parent.exclusive == calls * 104 &&
	       parent.inclusive == calls * 124 && child.exclusive == calls * 20 &&
	       !empty.exclusive && !parent.flags;
}

TEST(most_markers_make_no_system_call)
{
	start_regions();
	EXPECT_LT(kernel_instructions_of_each(nest), 200);
	EXPECT_TRUE(nests_are_exact(5001));
}

/* The regions are mostly markers, so interrupts land at every point of their reads. */
TEST(regions_are_exact_in_a_storm_of_interrupts)
{
	uint64_t calls = 0;

	start_regions();
	rig_shell("modprobe irq_source");
	rig_write("/proc/irq_source", "storm %d",
		  life_has_checkers() || rig_nr_cpus() > 1 ? 2003 : 20011);
	while (sum_of("parent").interrupts < 200)
		for (int i = 0; i < 1000; i++, calls++)
			nest();
	rig_write("/proc/irq_source", "storm 0");
	EXPECT_TRUE(nests_are_exact(calls));
}

static __attribute__((noipa)) void mark(const char *name, void (*work)(void))
{
	for (int i = 0; i < 5; i++) {
		taskpmu_region_begin(name);
		work();
		taskpmu_region_end();
	}
}

TEST(regions_are_exact_whatever_ends_the_lease)
{
	start_regions();
	signal(SIGUSR1, on_signal);
	signal(SIGCHLD, SIG_IGN);
	mark("nothing", nothing);
	for (size_t i = 0; i < ARRAY_SIZE(disturbances); i++) {
		const char *name = disturbances[i].name;
		int64_t cost = cost_of(oracle, disturbances[i].work);

		printf("# %s\n", name);
		mark(name, disturbances[i].work);
		EXPECT_EQ(5 * cost, sum_of(name).exclusive - sum_of("nothing").exclusive);
	}
	EXPECT_GE(sum_of("a fault").faults, 5);
	EXPECT_GE(sum_of("MAP_POPULATE").faults, 5 * 3);
}

static void *nest_often(void *unused)
{
	for (int i = 0; i < 200; i++) {
		nest();
		if (i % 50 == 0)
			sched_yield();
	}
	return NULL;
}

TEST(regions_are_exact_in_threads_and_children_and_without_the_policy)
{
	pthread_t threads[THREADS];
	pid_t child;

	start_regions();
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, nest_often, NULL));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(1, nr_perf_mappings());

	nest_often(NULL);
	child = rig_fork();
	nest_often(NULL);
	if (!child)
		_exit(nr_perf_mappings() != 1);
	rig_reap(child);

	nest();
	set_policy(false);
	nest_often(NULL);
	set_policy(true);
	nest_often(NULL);
	EXPECT_TRUE(nests_are_exact((THREADS + 5) * 200 + 1));
}

TEST(a_name_is_its_text_and_not_its_address)
{
	char name[] = "a";

	start_regions();
	mark(name, nothing);
	name[0] = 'b';
	mark(name, short_loop);
	EXPECT_EQ(5, sum_of("b").calls);
	EXPECT_EQ(5 * 1000, sum_of("b").exclusive - sum_of("a").exclusive);
}

int main(int argc, char **argv)
{
	if (argc != 2 || *argv[1] == '-')
		return test_harness_run(argc, argv);
	open_meters();
	if (!strcmp(argv[1], "allowed"))
		read_as_user();
	else
		REQUIRE(strstr(obstacle(meter), "may not open perf events") && agrees(meter));
	return 0;
}
