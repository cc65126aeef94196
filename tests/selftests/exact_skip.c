// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tasks that nobody wants are left alone, and are exact from the moment that somebody does.
 *
 * ci: --arch arm64 --smp 4
 * stress: --arch x86 --pmu skylake --smp 4
 * stress: --arch arm64 --smp 4 --kernel rt
 */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "kselftest_harness.h"

#include "lib/alias.h"
#include "vm/modules/irq_source.h"

#define EVENTS (ALIAS(0) | USER_ALIAS(0))
#define SELF   UINT64_MAX

/* A task that keeps its CPU, so that no switch ends that CPU's rest. */
struct spinner {
	volatile uint64_t order; /* an amount to add, or SELF; 0 once done */
	volatile uint64_t seen;	 /* by its self-read */
	pid_t pid;
};

static void obey(struct spinner *spinner, int device)
{
	struct taskpmu_self self;

	if (spinner->order == SELF) {
		REQUIRE(!ioctl(device, TASKPMU_IOC_READ, &self) && !self.gap && !self.partial);
		/* The event of user mode stays 0, in whichever place. */
		spinner->seen = self.count[0] + self.count[1];
	} else {
		rig_increment(spinner->order);
		rig_write("/proc/irq_source", "hard 1");
	}
	spinner->order = 0;
}

static void order(struct spinner *spinner, uint64_t what)
{
	spinner->order = what;
	while (spinner->order)
		usleep(1000);
}

static struct spinner *spin_on(int cpu)
{
	struct spinner *spinner = life_shared(sizeof(*spinner));
	pid_t pid = rig_fork();
	int device;

	if (pid) {
		spinner->pid = pid;
		order(spinner, 1);
		return spinner;
	}
	closefrom(STDERR_FILENO + 1);
	device = open("/dev/" TASKPMU_DEVICE_NAME, O_RDONLY);
	rig_pin(cpu);
	for (;;) {
		if (spinner->order)
			obey(spinner, device);
	}
}

static uint64_t hard_calls(const struct taskpmu_snapshot *dump)
{
	return rig_sum(dump, TASKPMU_KIND_IRQ, "src-hard", 0).calls;
}

FIXTURE(skipped)
{
	struct taskpmu *narrow;
	struct spinner *spinner;
};

FIXTURE_SETUP(skipped)
{
	life_reset();
	rig_shell("modprobe sw_incr && modprobe irq_source");
	rig_pin(0);
	self->spinner = spin_on(2);
	self->narrow = alias_join(EVENTS, ON_ALL, TASKPMU_START_WATCHED_ONLY);
	order(self->spinner, 1000);
}

FIXTURE_TEARDOWN(skipped)
{
	life_kill(self->spinner->pid);
}

TEST_F(skipped, a_client_of_the_whole_machine_is_exact_from_its_start)
{
	uint64_t began = life_status()->start_ns;
	struct taskpmu *whole = alias_join(EVENTS, ON_ALL, 0);
	struct taskpmu_snapshot *dump;

	order(self->spinner, 7);
	dump = life_dump(whole);
	EXPECT_EQ(7, life_count(dump, self->spinner->pid, 0));
	EXPECT_EQ(1, hard_calls(dump));
	EXPECT_EQ(AMOUNT_HARD, rig_sum(dump, TASKPMU_KIND_IRQ, "src-hard", 0).count);
	EXPECT_LT(0, rig_sum(dump, TASKPMU_KIND_IDLE, "*", 0).time_ns);
	EXPECT_TRUE(rig_balanced(dump));
	EXPECT_TRUE(rig_unflagged(dump));
	EXPECT_LT(began, taskpmu_joined(whole)->start_ns);
}

TEST_F(skipped, watching_all_asks_for_the_whole_machine)
{
	ASSERT_EQ(0, taskpmu_watch(self->narrow, TASKPMU_SCOPE_ALL, 0));
	order(self->spinner, 7);
	EXPECT_EQ(7, life_count(life_dump(self->narrow), self->spinner->pid, 0));
}

TEST_F(skipped, a_kept_set_counts_all_after_its_keeper_has_gone)
{
	struct taskpmu_snapshot *dump;

	taskpmu_free(alias_join(EVENTS, ON_ALL, TASKPMU_START_KEEP | TASKPMU_START_WATCHED_ONLY));
	life_finish(life_incrementer(5));
	order(self->spinner, 7);
	dump = life_dump(alias_join(EVENTS, ON_ALL, 0));
	EXPECT_EQ(12, rig_sum(dump, TASKPMU_KIND_TASK, "*", 0).count);
}

TEST_F(skipped, a_running_task_is_exact_from_its_watch)
{
	struct taskpmu_snapshot *dump;

	ASSERT_EQ(0, taskpmu_watch(self->narrow, TASKPMU_SCOPE_THREAD, self->spinner->pid));
	order(self->spinner, 7);
	dump = life_dump(self->narrow);
	EXPECT_EQ(7, life_count(dump, self->spinner->pid, 0));
	EXPECT_EQ(1, hard_calls(dump));
}

TEST_F(skipped, two_gets_differ_by_what_lies_between)
{
	struct taskpmu_row *before, *after;

	ASSERT_EQ(0, taskpmu_get(self->narrow, self->spinner->pid, &before));
	order(self->spinner, 7);
	ASSERT_EQ(0, taskpmu_get(self->narrow, self->spinner->pid, &after));
	EXPECT_EQ(0, before->own.count[0]);
	EXPECT_EQ(7, after->own.count[0]);
}

TEST_F(skipped, so_do_two_self_reads)
{
	order(self->spinner, SELF);
	EXPECT_EQ(0, self->spinner->seen);
	order(self->spinner, 7);
	order(self->spinner, SELF);
	EXPECT_EQ(7, self->spinner->seen);
}

TEST_F(skipped, a_dump_needs_a_watch)
{
	struct taskpmu_snapshot *dump;

	EXPECT_NE(0, taskpmu_dump(self->narrow, 0, &dump));
	EXPECT_NE(NULL, strstr(taskpmu_error(self->narrow), "needs a watch"));
}

TEST_F(skipped, tasks_are_skipped_again_once_nobody_wants_them)
{
	struct taskpmu *watcher = alias_join(EVENTS, ON_ALL, TASKPMU_START_WATCHED_ONLY);
	pid_t watched = life_incrementer(5), other = life_incrementer(3);
	struct taskpmu_snapshot *dump;
	struct taskpmu *late;

	ASSERT_EQ(0, taskpmu_watch(watcher, TASKPMU_SCOPE_PROCESS, watched));
	taskpmu_free(watcher);
	taskpmu_free(alias_join(EVENTS, ON_ALL, 0));
	life_finish(watched);
	life_finish(other);
	usleep(100000);

	late = alias_join(EVENTS, ON_ALL, 0);
	dump = life_dump(late);
	EXPECT_EQ(0, rig_sum(dump, TASKPMU_KIND_CPU_TOTAL, "*", 0).count);
	/* Their exits were seen all the same. */
	EXPECT_EQ(NULL, life_task(dump, watched));
	EXPECT_EQ(NULL, life_task(dump, other));
}

TEST_F(skipped, a_watched_task_stays_exact_while_others_come_and_go)
{
	struct spinner *watched = spin_on(2);
	struct taskpmu_snapshot *dump, *last;
	long rounds = life_size(10, 200);

	ASSERT_EQ(0, taskpmu_watch(self->narrow, TASKPMU_SCOPE_PROCESS, watched->pid));
	for (long i = 0; i < rounds; i++) {
		struct taskpmu *whole;

		watched->order = 1000;
		whole = alias_join(EVENTS, ON_ALL, 0);
		last = life_dump(whole);
		order(self->spinner, 7);
		dump = life_window(whole, &last);
		EXPECT_EQ(7, life_count(dump, self->spinner->pid, 0));
		EXPECT_TRUE(rig_balanced(dump));
		taskpmu_free(whole);
		order(self->spinner, 100);
		while (watched->order)
			usleep(1000);
	}
	dump = life_dump(self->narrow);
	EXPECT_EQ(rounds * 1000, life_count(dump, watched->pid, 0));
	EXPECT_EQ(rounds, hard_calls(dump));
	life_kill(watched->pid);
}

/* A new client watches the spinner, which three interrupts then hit. */
static struct taskpmu *watch_three(struct spinner *spinner)
{
	struct taskpmu *watcher = alias_join(EVENTS, ON_ALL, TASKPMU_START_WATCHED_ONLY);

	REQUIRE(!taskpmu_watch(watcher, TASKPMU_SCOPE_THREAD, spinner->pid));
	for (int i = 0; i < 3; i++)
		order(spinner, 1);
	return watcher;
}

/* Whether ticks, which take the fast path, are in the watch's rows as they are in the task's. */
static bool has_all_ticks(struct taskpmu *watcher, const struct spinner *spinner)
{
	struct taskpmu_snapshot *last = life_dump(watcher), *window;
	uint64_t ticks = 0, rows = 0;

	while (ticks < 20) {
		usleep(50000);
		window = life_window(watcher, &last);
		ticks += life_task(window, spinner->pid)->hit[TASKPMU_CLASS_HARDIRQ].calls;
		rows += rig_sum(window, TASKPMU_KIND_IRQ, "*", 0).calls +
			rig_sum(window, TASKPMU_KIND_VECTOR, "*", 0).calls +
			rig_sum(window, TASKPMU_KIND_IPI, "*", 0).calls;
	}
	return rows == ticks;
}

/* The fast path remembers one watch, by its bit. */
TEST_F(skipped, interrupts_go_to_each_watch_also_when_its_bit_is_used_again)
{
	struct taskpmu *first = watch_three(self->spinner), *second;

	EXPECT_EQ(3, hard_calls(life_dump(first)));
	taskpmu_free(first);
	first = watch_three(self->spinner);
	EXPECT_TRUE(has_all_ticks(first, self->spinner));
	second = watch_three(self->spinner);
	EXPECT_EQ(6, hard_calls(life_dump(first)));
	EXPECT_EQ(3, hard_calls(life_dump(second)));
	EXPECT_TRUE(has_all_ticks(first, self->spinner));
	EXPECT_TRUE(has_all_ticks(second, self->spinner));
}

TEST_HARNESS_MAIN
