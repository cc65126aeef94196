// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each client has its own events and CPUs, and disturbs no other.
 *
 * ci: --arch arm64 --smp 4
 * stress: --arch x86 --pmu skylake --smp 4
 * stress: --arch x86 --pmu zen4 --smp 4 --kernel latest
 * stress: --arch arm64 --smp 4 --kernel rt
 */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <time.h>

#include "kselftest_harness.h"

#include "lib/alias.h"
#include "lib/cgroups.h"
#include "vm/modules/irq_source.h"

#define WRITERS 2
#define DEVICE	"/dev/" TASKPMU_DEVICE_NAME

/* Adds 10^n on each CPU n. */
static void tour(void)
{
	static const int amounts[] = { 1, 10, 100, 1000 };

	for (int cpu = 3; cpu >= 0; cpu--) {
		rig_pin(cpu);
		rig_increment(amounts[cpu]);
	}
}

static uint64_t own_count(struct taskpmu *handle, unsigned int event)
{
	return life_count(life_dump(handle), getpid(), event);
}

TEST(events_come_and_go_beside_a_client_that_stays_exact)
{
	struct {
		volatile bool stop;
		uint64_t written[WRITERS];
	} *shared = life_shared(sizeof(*shared));
	const struct taskpmu_snapshot *window;
	pid_t writers[WRITERS];

	life_reset();
	rig_start("r0:k");
	for (int i = 0; i < WRITERS; i++) {
		writers[i] = rig_fork();
		if (writers[i])
			continue;
		rig_pin(1 + i);
		for (; !shared->stop; shared->written[i] += 20000) {
			rig_increment(20000);
			usleep(1000);
		}
		_exit(0);
	}
	for (int round = 1; round <= 6; round++) {
		struct taskpmu *handle = alias_join(ALIAS(round) | USER_ALIAS(round), ON_ALL, 0);
		struct taskpmu_snapshot *dump;

		rig_increment(round);
		dump = life_dump(handle);
		EXPECT_EQ(round, life_count(dump, getpid(), 0));
		EXPECT_EQ(0, life_count(dump, getpid(), 1));
		EXPECT_TRUE(rig_balanced(dump));
		taskpmu_free(handle);
	}
	shared->stop = true;
	for (int i = 0; i < WRITERS; i++)
		rig_reap(writers[i]);

	window = rig_window();
	for (int i = 0; i < WRITERS; i++)
		EXPECT_EQ(shared->written[i], life_count(window, writers[i], 0));
	EXPECT_EQ(21, life_count(window, getpid(), 0));
	EXPECT_TRUE(rig_unflagged(window));
	EXPECT_TRUE(rig_balanced(window));
	EXPECT_EQ(1, life_status()->nr_events);
}

/* Leaves counts in tasks, parts, buckets, and all that holds exited tasks. */
static void count_everywhere(void)
{
	pid_t child = rig_fork();

	if (!child) {
		tour();
		cgroups_move("/a", 0);
		rig_write("/proc/irq_source", "hard 1");
		_exit(0);
	}
	rig_reap(child);
	for (int i = 0; i < 4; i++)
		life_finish(life_incrementer(3));
	rig_increment(5);
	rig_write("/proc/irq_source", "hard 1");
}

/* Every count of @event in every tally, but the CPUs' sums. */
static uint64_t sum_of_all(const struct taskpmu_snapshot *dump, unsigned int event)
{
	uint64_t sum = 0;

	REQUIRE(rig_balanced(dump));
	rig_for_each_row(row, dump) {
		/* A count that is negative could hide in the sum. */
		REQUIRE(row->own.count[event] < 1000000);
		if (row->kind == TASKPMU_KIND_CPU_TASKS || row->kind == TASKPMU_KIND_CPU_TOTAL)
			continue;
		sum += row->own.count[event];
		for (int i = 0; i < TASKPMU_NR_CLASSES; i++)
			sum += row->hit[i].count[event];
	}
	return sum;
}

FIXTURE(slot){};

FIXTURE_VARIANT(slot)
{
	bool last;
};

FIXTURE_VARIANT_ADD(slot, the_last){ true };
FIXTURE_VARIANT_ADD(slot, between_others){ false };

FIXTURE_SETUP(slot)
{
	life_reset();
	life_limit("max_exited", 4);
	life_limit("max_groups", 1);
	cgroups_mount();
}

FIXTURE_TEARDOWN(slot)
{
}

TEST_F(slot, begins_at_0_when_it_is_used_again)
{
	/* The interrupt is in its bucket, and in the task that it hit. */
	const uint64_t expected = 7 + 2 * AMOUNT_HARD;
	struct taskpmu *watcher = alias_join(ALIAS(0), ON_ALL, TASKPMU_START_SPLIT);
	struct taskpmu *earlier = alias_join(ALIAS(1), ON_ALL, 0), *later;
	uint32_t index = taskpmu_joined(earlier)->index[0];
	struct taskpmu_snapshot *dump;

	if (!variant->last)
		alias_join(ALIAS(3), ON_ALL, 0);
	ASSERT_EQ(0, taskpmu_watch(watcher, TASKPMU_SCOPE_ALL, 0));
	count_everywhere();
	/* So late that the set has an origin. */
	alias_join(ALIAS(0), ON_ALL, TASKPMU_START_KEEP);
	count_everywhere();
	ASSERT_NE(NULL, life_kind(life_dump(earlier), TASKPMU_KIND_DROPPED));
	count_everywhere();
	taskpmu_free(earlier);

	later = alias_join(ALIAS(2), ON_ALL, TASKPMU_START_SPLIT);
	ASSERT_EQ(index, taskpmu_joined(later)->index[0]);
	ASSERT_EQ(0, alias_try(watcher, ALIAS(0) | ALIAS(2), ON_ALL, 0));
	rig_increment(7);
	rig_write("/proc/irq_source", "hard 1");

	EXPECT_EQ(7, own_count(later, 0));
	EXPECT_EQ(expected, sum_of_all(life_dump(later), 0));
	ASSERT_EQ(0, taskpmu_dump(later, TASKPMU_DUMP_SINCE_KEEP, &dump));
	EXPECT_EQ(expected, sum_of_all(dump, 0));
	for (int by = TASKPMU_BY_CGROUP; by <= TASKPMU_BY_PAST_NAME; by++)
		EXPECT_EQ(expected, sum_of_all(life_groups(later, by), 0));
	EXPECT_EQ(expected, sum_of_all(life_dump(watcher), 1));
}

TEST(equal_events_share_a_counter_until_the_last_user_leaves)
{
	struct taskpmu *named, *on_one, *twice;
	int counters;

	life_reset();
	counters = alias_free_counters(1);
	alias_join(ALIAS(1), ON_ALL, 0);
	named = alias_join(ALIAS(0), ON_ALL, 0);
	twice = life_join("r0:k,r00:k");
	on_one = alias_join(ALIAS(0), ON_CPU(1), 0);
	EXPECT_EQ(counters - 2, alias_free_counters(1));
	EXPECT_EQ(2, life_status()->nr_events);
	tour();
	EXPECT_EQ(1111, own_count(named, 0));

	taskpmu_free(named);
	tour();
	EXPECT_EQ(2222, own_count(twice, 0));
	EXPECT_EQ(2222, own_count(twice, 1));

	taskpmu_free(twice);
	EXPECT_EQ(counters - 1, alias_free_counters(0));
	EXPECT_EQ(counters - 2, alias_free_counters(1));
	tour();
	EXPECT_EQ(30, own_count(on_one, 0));

	taskpmu_free(on_one);
	EXPECT_EQ(counters - 1, alias_free_counters(1));
}

/* It fits on the first CPUs, and fails on the last. */
TEST(a_refusal_names_the_holder_and_keeps_nothing)
{
	struct taskpmu *all, *holder, *refused = taskpmu_new();
	char pid[32];
	int counters;

	life_reset();
	counters = alias_free_counters(3);
	all = alias_join(ALIAS(0), ON_ALL, 0);
	holder = alias_join(ALIASES(counters - 1), ON_CPU(3), 0);
	EXPECT_EQ(-ENOSPC, alias_try(refused, ALIAS(14) | ALIAS(15), ON_ALL, 0));
	snprintf(pid, sizeof(pid), "pid %d", getpid());
	EXPECT_NE(NULL, strstr(taskpmu_error(refused), pid));
	EXPECT_NE(NULL, strstr(taskpmu_error(refused), "k0:k,k1:k,k2:k"));
	EXPECT_EQ(counters - 1, alias_free_counters(0));
	EXPECT_EQ(1, alias_free_counters(3));

	ASSERT_EQ(0, alias_try(refused, ALIAS(15), ON_ALL, 0));
	tour();
	EXPECT_EQ(1111, own_count(all, 0));
	EXPECT_EQ(1111, own_count(refused, 0));
	EXPECT_EQ(1000, own_count(holder, 1));
}

TEST(disjoint_lists_of_cpus_each_have_all_the_counters)
{
	struct taskpmu_snapshot *low_dump, *high_dump;
	struct taskpmu *low, *high;
	int counters;

	life_reset();
	counters = alias_free_counters(0);
	low = alias_join(ALIASES(counters), ON_CPU(0) | ON_CPU(1), 0);
	high = alias_join(ALIASES(counters) << counters, ON_CPU(2) | ON_CPU(3), 0);
	tour();
	low_dump = life_dump(low);
	high_dump = life_dump(high);
	for (int event = 0; event < counters; event++) {
		EXPECT_EQ(11, life_count(low_dump, getpid(), event));
		EXPECT_EQ(1100, life_count(high_dump, getpid(), event));
	}
	EXPECT_TRUE(rig_balanced(low_dump));
	EXPECT_TRUE(rig_balanced(high_dump));
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static uint64_t time_of(const struct taskpmu_snapshot *window, enum taskpmu_kind kind)
{
	return rig_sum(window, kind, "*", 0).time_ns;
}

TEST(overlapping_lists_each_have_their_own_counts_and_time)
{
	static const struct {
		uint32_t cpus;
		uint64_t count, interrupts;
	} lists[] = {
		{ ON_CPU(0) | ON_CPU(1), 11, 2 },
		{ ON_CPU(1) | ON_CPU(2), 110, 2 },
		{ ON_CPU(2) | ON_CPU(3), 1100, 0 },
	};
	struct taskpmu_snapshot *last[ARRAY_SIZE(lists)];
	struct taskpmu *handles[ARRAY_SIZE(lists)];
	uint64_t outer, inner;

	life_reset();
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		handles[i] = alias_join(ALIAS(0) | ALIAS(1 + i), lists[i].cpus, 0);
	outer = now_ns();
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		last[i] = life_dump(handles[i]);
	inner = now_ns();
	tour();
	rig_pin(1);
	rig_write("/proc/irq_source", "hard 2");
	usleep(200000);
	inner = now_ns() - inner;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		struct taskpmu_snapshot *window = life_window(handles[i], &last[i]);
		uint64_t total = time_of(window, TASKPMU_KIND_CPU_TOTAL), rows = 0;

		for (int event = 0; event < 2; event++) {
			EXPECT_EQ(lists[i].count, life_count(window, getpid(), event));
			EXPECT_EQ(lists[i].interrupts * AMOUNT_HARD,
				  rig_sum(window, TASKPMU_KIND_IRQ, "src-hard", event).count);
		}
		EXPECT_TRUE(rig_balanced(window));

		/* Two CPUs' time, all in the rows. The clocks' rates are known to 1%. */
		EXPECT_LE(2 * inner * 99 / 100, total);
		EXPECT_GE(2 * (now_ns() - outer) * 101 / 100, total);
		for (int kind = TASKPMU_KIND_TASK; kind <= TASKPMU_KIND_DROPPED; kind++)
			rows += time_of(window, kind);
		EXPECT_GE(window->nr_rows, labs((long)(total - rows)));
	}
}

/* The ID of the set that a descriptor reads, or 0. */
static uint64_t set_of(int device)
{
	struct taskpmu_self self;

	return ioctl(device, TASKPMU_IOC_READ, &self) ? 0 : self.set_id;
}

/* That of a new descriptor in a child, which @watcher watches unless it is NULL. */
static uint64_t set_of_child(struct taskpmu *watcher)
{
	uint64_t *id = life_shared(sizeof(*id));
	pid_t child = rig_fork();

	if (!child) {
		raise(SIGSTOP);
		*id = set_of(open(DEVICE, O_RDONLY));
		_exit(0);
	}
	life_await_stop(child);
	REQUIRE(!watcher || !taskpmu_watch(watcher, TASKPMU_SCOPE_PROCESS, child));
	life_finish(child);
	return *id;
}

TEST(the_self_read_picks_the_callers_set)
{
	struct taskpmu *all, *low, *high;
	uint64_t all_id, low_id, high_id;
	struct taskpmu_self self;
	int device;

	life_reset();
	low = alias_join(ALIAS(0), ON_CPU(0) | ON_CPU(1), 0);
	all = alias_join(ALIAS(0), ON_ALL, 0);
	high = alias_join(ALIAS(0), ON_CPU(2) | ON_CPU(3), 0);
	low_id = taskpmu_joined(low)->set_id;
	all_id = taskpmu_joined(all)->set_id;
	high_id = taskpmu_joined(high)->set_id;
	EXPECT_EQ(all_id, set_of_child(NULL));
	EXPECT_EQ(low_id, set_of_child(low));

	device = open(DEVICE, O_RDONLY);
	tour();
	ASSERT_EQ(0, ioctl(device, TASKPMU_IOC_READ, &self));
	EXPECT_EQ(high_id, self.set_id);
	EXPECT_EQ(1100, self.count[0]);
	ASSERT_EQ(0, ioctl(device, TASKPMU_IOC_BIND, &low_id));
	ASSERT_EQ(0, ioctl(device, TASKPMU_IOC_READ, &self));
	EXPECT_EQ(11, self.count[0]);

	/* One that is bound does not go on with another set. */
	taskpmu_free(low);
	EXPECT_EQ(0, set_of(device));
}

int main(int argc, char **argv)
{
	rig_shell("modprobe irq_source");
	return test_harness_run(argc, argv);
}
