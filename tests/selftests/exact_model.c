// SPDX-License-Identifier: GPL-2.0-only
/*
 * The x86 read path against a driver that does its worst: counts stay exact
 * through all that is legal, and are flagged otherwise.
 *
 * arch: x86
 * ci: --arch x86 --pmu-model
 */
#include <sched.h>

#include "kselftest_harness.h"

#include "lib/rig.h"

/* Fixed and general counters, and one event that has few to choose from. */
#define EVENTS	  "r0:k,instructions:u,ref-cycles:u,L1-dcache-load-misses:u,branch-misses:u,cycles:k"
#define NR_EVENTS 6
#define WRAP	  (1ULL << 48)
#define TASKS	  3

static const unsigned int rate[NR_EVENTS] = { 0, 1, 3, 9, 5, 0 };

static bool is_direct(struct taskpmu *handle)
{
	const struct taskpmu_info *info;

	return !taskpmu_status(handle, &info) && info->direct;
}

/* Tasks take turns, each adding its own amount. Returns whether their rows hold that. */
static bool turns_exact(int turns, uint64_t amount, const struct taskpmu_snapshot **window)
{
	pid_t children[TASKS];
	bool exact = true;

	for (int i = 0; i < TASKS; i++) {
		children[i] = rig_fork();
		if (children[i])
			continue;
		for (int turn = 0; turn < turns; turn++) {
			rig_increment(amount + i);
			sched_yield();
		}
		_exit(0);
	}
	for (int i = 0; i < TASKS; i++)
		rig_reap(children[i]);

	*window = rig_window();
	for (int i = 0; i < TASKS; i++) {
		const struct taskpmu_tally *own = &rig_task(*window, children[i])->own;

		if (own->count[0] == turns * (amount + i) && !own->gap)
			continue;
		fprintf(stderr, "# wrote %lu, counted %lu, gap %#x\n", turns * (amount + i),
			own->count[0], own->gap);
		exact = false;
	}
	return exact;
}

FIXTURE(driver){};

FIXTURE_VARIANT(driver)
{
	const char *parameters;
	const char *evidence; /* counts what was asked for */
	bool fallback;
};

#define DRIVER(name, ...)                 \
	FIXTURE_VARIANT_ADD(driver, name) \
	{                                 \
		__VA_ARGS__               \
	}

DRIVER(calm, "", "nr_rdpmc");
DRIVER(reloads, "reload=1", "nr_reload");
DRIVER(moves, "move=1", "nr_move");
DRIVER(restarts, "restart=1", "nr_restart");
DRIVER(tears, "torn=1 odds=2", "nr_torn");
DRIVER(does_it_all, "reload=1 move=1 restart=1 torn=1", "nr_disturb");
DRIVER(reads_high, "disagree=1000", NULL, true);
DRIVER(reads_low, "disagree=-1", NULL, true);
DRIVER(reads_high_and_tears, "disagree=1 torn=1", "nr_torn", true);

FIXTURE_SETUP(driver)
{
	rig_model_load(variant->parameters);
}

FIXTURE_TEARDOWN(driver)
{
}

TEST_F(driver, counts_are_exact)
{
	struct taskpmu *handle = rig_start(EVENTS);
	const struct taskpmu_snapshot *window;
	uint64_t direct_reads = rig_model_get("nr_rdpmc");

	EXPECT_TRUE(turns_exact(200, 1000, &window));
	EXPECT_TRUE(rig_balanced(window));

	/* Overflows rewrite the counter, and the totals pass its width. */
	EXPECT_TRUE(turns_exact(4, WRAP / 3, &window));
	EXPECT_TRUE(rig_balanced(window));
	EXPECT_LE(4, rig_model_get("nr_overflows") + rig_model_get("nr_reload") +
			     rig_model_get("nr_move") + rig_model_get("nr_restart"));

	EXPECT_TRUE(rig_loops_exact(EVENTS, rate, 4, 5000001));
	window = rig_window();
	EXPECT_TRUE(rig_balanced(window));
	for (int event = 0; event < NR_EVENTS; event++)
		EXPECT_TRUE(rig_gapless(window, event));

	EXPECT_EQ(!variant->fallback, is_direct(handle));
	if (variant->fallback)
		EXPECT_EQ(direct_reads, rig_model_get("nr_rdpmc"));
	if (variant->evidence)
		EXPECT_LE(10, rig_model_get(variant->evidence));
}

TEST(a_task_outruns_the_counter_in_one_go)
{
	const struct taskpmu_snapshot *window;

	rig_model_load("");
	rig_start(EVENTS);
	EXPECT_TRUE(turns_exact(1, 3 * WRAP + 5, &window));
	EXPECT_TRUE(rig_balanced(window));
}

TEST(a_driver_with_31_bit_periods)
{
	const struct taskpmu_snapshot *window;

	rig_model_load("narrow=1 move=1 odds=64");
	rig_start(EVENTS);
	EXPECT_TRUE(turns_exact(100, 1 << 30, &window));
	EXPECT_TRUE(rig_balanced(window));
	EXPECT_LE(10, rig_model_get("nr_overflows"));
}

TEST(sixteen_events_among_sixteen_loops)
{
	static const unsigned int rates[] = { 1, 2,  3,	 4,  5,	 6,  7,	   8,
					      9, 10, 11, 12, 13, 14, 0x21, 0x22 };

	rig_model_load("general=13 reload=1 move=1 odds=64");
	EXPECT_TRUE(rig_loops_exact("instructions,cycles,ref-cycles,bus-cycles,branch-misses,"
				    "branch-instructions,cache-misses,cache-references,"
				    "L1-dcache-load-misses,L1-dcache-loads,dTLB-load-misses,"
				    "dTLB-loads,LLC-load-misses,LLC-loads,r21,r22",
				    rates, 16, 4000001));
}

TEST(nmis_inside_a_read_keep_their_own_counts)
{
	const struct taskpmu_snapshot *window;
	uint64_t in_nmis = 0;

	rig_model_load("odds=3");
	rig_start(EVENTS);
	rig_model_set("nmi_incr", 7);
	EXPECT_TRUE(turns_exact(300, 1000, &window));
	EXPECT_TRUE(rig_balanced(window));
	in_nmis += rig_sum(window, TASKPMU_KIND_NMI, "*", 0).count;
	rig_model_set("nmi_incr", 0);
	in_nmis += rig_sum(rig_window(), TASKPMU_KIND_NMI, "*", 0).count;

	EXPECT_LE(1000, rig_model_get("nr_disturb"));
	EXPECT_EQ(7 * rig_model_get("nr_disturb"), in_nmis);
}

TEST(a_stopped_counter_is_a_gap_and_then_recovers)
{
	const struct taskpmu_snapshot *window;
	pid_t child;

	rig_model_load("odds=1");
	rig_start(EVENTS);
	rig_model_set("stall", 1);
	child = rig_fork();
	if (!child) {
		rig_increment(1000);
		_exit(0);
	}
	rig_reap(child);
	rig_model_set("stall", 0);
	ASSERT_LT(0, rig_model_get("nr_stall"));
	EXPECT_EQ((1 << NR_EVENTS) - 1, rig_task(rig_window(), child)->own.gap);

	EXPECT_TRUE(turns_exact(20, 1000, &window));
	EXPECT_TRUE(rig_balanced(window));
}

FIXTURE(lie){};

FIXTURE_VARIANT(lie)
{
	long by;
};

FIXTURE_VARIANT_ADD(lie, slightly_high){ 1 };
FIXTURE_VARIANT_ADD(lie, slightly_low){ -1 };
FIXTURE_VARIANT_ADD(lie, far_off){ 1L << 40 };

FIXTURE_SETUP(lie)
{
	rig_model_load("");
}

FIXTURE_TEARDOWN(lie)
{
}

/* The direct read passes the check at the start, and goes wrong later. */
TEST_F(lie, is_flagged_or_harmless)
{
	struct taskpmu *handle = rig_start(EVENTS);
	const struct taskpmu_tally *own;

	ASSERT_TRUE(is_direct(handle));
	rig_increment(1000);
	rig_model_set("disagree", variant->by);
	usleep(1000);
	rig_increment(1000);
	own = &rig_task(rig_window(), getpid())->own;

	EXPECT_TRUE(own->count[0] == 2000 || own->gap & 1);
	EXPECT_FALSE(is_direct(handle));
}

TEST(events_that_need_the_same_counter_are_refused)
{
	struct taskpmu *handle = taskpmu_new();

	rig_model_load("");
	EXPECT_EQ(-ENOSPC, rig_try(handle, "dTLB-load-misses:u,dTLB-load-misses:k"));
	EXPECT_EQ(-ENOSPC, rig_try(handle, "ref-cycles:u,ref-cycles:k"));
	EXPECT_EQ(-ENOSPC, rig_try(handle, "r21,r22,r23,r24,r25"));
	/* The last one fits only if the driver moves the others. */
	EXPECT_EQ(0, rig_try(handle, "r21,r22,L1-dcache-load-misses,dTLB-load-misses"));
}

TEST_HARNESS_MAIN
