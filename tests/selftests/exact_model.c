// SPDX-License-Identifier: GPL-2.0-only
/*
 * The x86 read path against a driver that does its worst: counts stay exact
 * through all that is legal, and are flagged otherwise.
 *
 * arch: x86
 * ci: --arch x86 --pmu-model
 */
#include "kselftest_harness.h"

#include "lib/rig.h"

/* An unknown code counts its own value for each instruction. */
#define EVENTS	  "r0:k,instructions:u,r3:u,r9:u,r5:u,cycles:k"
#define NR_EVENTS 6
#define WRAP	  (1ULL << 48)

static const unsigned int rate[NR_EVENTS] = { 0, 1, 3, 9, 5, 0 };

static bool is_direct(struct taskpmu *handle)
{
	const struct taskpmu_info *info;

	return !taskpmu_status(handle, &info) && info->direct;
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

	EXPECT_TRUE(rig_turns_exact(200, 1000, &window));
	EXPECT_TRUE(rig_balanced(window));

	/* Overflows rewrite the counter, and the totals pass its width. */
	EXPECT_TRUE(rig_turns_exact(4, WRAP / 3, &window));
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

TEST(nmis_inside_a_read_keep_their_own_counts)
{
	const struct taskpmu_snapshot *window;
	uint64_t in_nmis = 0;

	rig_model_load("odds=3");
	rig_start(EVENTS);
	rig_model_set("nmi_incr", 7);
	EXPECT_TRUE(rig_turns_exact(300, 1000, &window));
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

	EXPECT_TRUE(rig_turns_exact(20, 1000, &window));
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

TEST_HARNESS_MAIN
