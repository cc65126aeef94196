// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two core types: an event has a code for each, a task's total covers both, and
 * an event that one type lacks is flagged. Even CPUs are cpu_core.
 *
 * arch: x86
 * ci: --arch x86 --pmu-model --smp 4
 */
#include "kselftest_harness.h"

#include "lib/rig.h"

#define EVENTS "sw_incr:k,core_incr:k,instructions:u,dTLB-load-misses:u"
enum { BOTH, CORE_ONLY, INSTRUCTIONS, TLB_MISSES };

/* A task that is born on @first, and adds 10^n on each CPU n of @first + k x @step. */
static pid_t visit(int first, int step)
{
	static const int amounts[] = { 1, 10, 100, 1000 };
	pid_t child;

	rig_pin(first);
	child = rig_fork();
	if (!child) {
		for (int cpu = first; cpu < 4; cpu += step) {
			rig_pin(cpu);
			rig_increment(amounts[cpu]);
		}
		_exit(0);
	}
	rig_reap(child);
	return child;
}

FIXTURE(hybrid){};

FIXTURE_VARIANT(hybrid)
{
	const char *parameters;
};

FIXTURE_VARIANT_ADD(hybrid, calm){ "hybrid=1" };
FIXTURE_VARIANT_ADD(hybrid, hostile){ "hybrid=1 reload=1 move=1 restart=1 torn=1 odds=32" };

FIXTURE_SETUP(hybrid)
{
	rig_model_load(variant->parameters);
}

FIXTURE_TEARDOWN(hybrid)
{
}

TEST_F(hybrid, totals_cover_both_types)
{
	const struct taskpmu_info *set = taskpmu_joined(rig_start(EVENTS));
	pid_t everywhere = visit(0, 1), on_core = visit(0, 2), on_atom = visit(1, 2);
	const struct taskpmu_snapshot *window = rig_window();
	const struct taskpmu_tally *own;

	EXPECT_TRUE(set->direct);
	EXPECT_EQ(0, set->nr_missing[BOTH]);
	EXPECT_EQ(2, set->nr_missing[CORE_ONLY]);
	EXPECT_EQ(0, set->nr_missing[INSTRUCTIONS]);
	EXPECT_EQ(0, set->nr_missing[TLB_MISSES]);

	own = &rig_task(window, everywhere)->own;
	EXPECT_EQ(1111, own->count[BOTH]);
	EXPECT_EQ(101, own->count[CORE_ONLY]);
	EXPECT_EQ(1 << CORE_ONLY, own->partial);
	/* With the other type's code, the rate would differ. */
	EXPECT_LT(0, own->count[INSTRUCTIONS]);
	EXPECT_EQ(11 * own->count[INSTRUCTIONS], own->count[TLB_MISSES]);

	own = &rig_task(window, on_core)->own;
	EXPECT_EQ(101, own->count[BOTH]);
	EXPECT_EQ(101, own->count[CORE_ONLY]);
	EXPECT_EQ(0, own->partial);

	own = &rig_task(window, on_atom)->own;
	EXPECT_EQ(1010, own->count[BOTH]);
	EXPECT_EQ(0, own->count[CORE_ONLY]);
	EXPECT_EQ(1 << CORE_ONLY, own->partial);

	EXPECT_TRUE(rig_balanced(window));
	EXPECT_TRUE(rig_gapless(window, BOTH));
}

TEST(a_generic_event_that_one_type_lacks)
{
	const struct taskpmu_snapshot *window;
	pid_t on_core, on_atom;

	rig_model_load("hybrid=1");
	EXPECT_EQ(2, taskpmu_joined(rig_start("L1-dcache-load-misses"))->nr_missing[0]);
	on_core = visit(0, 2);
	on_atom = visit(1, 2);
	window = rig_window();
	EXPECT_EQ(0, rig_task(window, on_core)->own.partial);
	EXPECT_LT(0, rig_task(window, on_core)->own.count[0]);
	EXPECT_EQ(1, rig_task(window, on_atom)->own.partial);
}

TEST(the_command_flags_the_row)
{
	rig_model_load("hybrid=1");
	rig_shell(
		"/usr/bin/taskset -c 0 taskpmu stat -f csv -o core.csv -e core_incr:k -- loop 1000");
	rig_shell(
		"/usr/bin/taskset -c 1 taskpmu stat -f csv -o atom.csv -e core_incr:k -- loop 1000");
	EXPECT_EQ(0, system("grep -q '^task,.*,loop,NA,exited,,' core.csv"));
	EXPECT_EQ(0, system("grep -q '^task,.*,loop,NA,exited,partial,' atom.csv"));
}

TEST_HARNESS_MAIN
