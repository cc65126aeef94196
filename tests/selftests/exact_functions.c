// SPDX-License-Identifier: GPL-2.0-only
/*
 * Probed functions have exact user-mode counts or a flag, however they begin and end.
 *
 * ci: --arch arm64
 * ci: --arch x86 --pmu skylake
 * stress: --arch arm64 --kernel all --driver overlay
 * stress: --arch x86 --pmu skylake --kernel all
 */
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

#include "kselftest_harness.h"
#include "lib/probed.h"

#define RETURN_PROBE TASKPMU_FUNCTION_RETURN_PROBE

#define EXPECT_ROW(name, text) EXPECT_STREQ(text, probes_text(probes, name))

static struct probes probes;

static void start(void)
{
	probes = probes_open(TASKPMU_SCOPE_PROCESS, getpid());
}

static void repeat(void (*function)(long), long argument, int times)
{
	while (times--)
		function(argument);
}

static uint64_t faults(enum taskpmu_function_fault fault)
{
	return taskpmu_functions_faults(probes.functions, fault);
}

FIXTURE(ends){};
FIXTURE_SETUP(ends)
{
	start();
}
FIXTURE_TEARDOWN(ends)
{
}
FIXTURE_VARIANT(ends)
{
	unsigned int flags;
};
FIXTURE_VARIANT_ADD(ends, at_returns){ 0 };
FIXTURE_VARIANT_ADD(ends, by_return_probe){ RETURN_PROBE };

TEST_F(ends, any_first_instruction)
{
#define LEAF(name, branches)                      \
	{                                         \
#name, name, name##_end, branches \
	}
	static const struct {
		const char *name;
		void (*function)(long argument);
		const char *end;
		uint64_t branches;
	} leaves[] = {
		LEAF(leaf_plain, 999),	      LEAF(leaf_nop, 999),  LEAF(leaf_long_nop, 999),
		LEAF(leaf_jump, 1000),	      LEAF(leaf_push, 999), LEAF(leaf_landing, 999),
		LEAF(leaf_conditional, 1000),
	};

	for (size_t i = 0; i < ARRAY_SIZE(leaves); i++) {
		struct taskpmu_region sum;
		uint64_t leak;

		probes_add(probes, leaves[i].name, leaves[i].function, leaves[i].end,
			   variant->flags);
		repeat(leaves[i].function, 0, 100);
		EXPECT_ROW(leaves[i].name, "calls=100 own=200100 all=200100");

		sum = probes_sum(probes, leaves[i].name);
		EXPECT_EQ(0, sum.exclusive.faults);
		EXPECT_EQ(0, sum.exclusive_error.count[1]);
		if (RIG_X86)
			EXPECT_EQ(100 * leaves[i].branches, sum.exclusive.count[2]);

		/* The checkers' own work varies by more than the function takes. */
		if (life_has_checkers())
			continue;
		leak = PROBES_LEAK * sum.exclusive.interrupts;
		EXPECT_LE(sum.exclusive.count[0], sum.exclusive_error.count[0] + leak);
		/* The emulator takes a nanosecond for each instruction. */
		EXPECT_LE(sum.exclusive.time_ns, 200100 + sum.exclusive_error.time_ns + leak);
		EXPECT_GE(sum.exclusive.time_ns, 200100 - 2 * sum.exclusive_error.time_ns);
		EXPECT_LT(sum.exclusive_error.time_ns, 200100 / 5);
	}
	EXPECT_GT(taskpmu_functions_call_ns(probes.functions), LEAF_LENGTH);
}

TEST_F(ends, nesting_recursion_and_loops)
{
	PROBE(probes, outer, 0);
	PROBE(probes, leaf_plain, variant->flags);
	PROBE(probes, leaf_jump, variant->flags);
	PROBE(probes, only_return, variant->flags);
	PROBE(probes, through, variant->flags);
	PROBE(probes, recurse, variant->flags);
	PROBE(probes, spin, variant->flags | TASKPMU_FUNCTION_LOOPS);
	repeat(outer, 0, 10);
	repeat(through, (long)only_return, 10);
	repeat(recurse, 200, 2);
	repeat(spin, 20, 3);

	EXPECT_ROW("outer", "calls=10 own=50 all=40070");
	EXPECT_ROW("leaf_plain", "calls=10 own=20010 all=20010");
	EXPECT_ROW("leaf_jump", "calls=10 own=20010 all=20010");
	EXPECT_ROW("through", "calls=10 own=40 all=50");
	EXPECT_ROW("only_return", "calls=10 own=10 all=10");
	EXPECT_ROW("recurse", "calls=400 own=2398 all=2398");
	EXPECT_ROW("spin", "calls=3 own=123 all=123");
}

TEST_F(ends, tail_calls)
{
	PROBE(probes, tail_outer, 0);
	probes_add(probes, "tail", tail, leaf_plain_end, variant->flags);
	repeat(tail_outer, 0, 10);
	repeat(leaf_plain, 0, 3);
	EXPECT_ROW("tail", "calls=10 own=20030 all=20030");

	PROBE(probes, leaf_plain, variant->flags);
	repeat(tail_outer, 0, 10);
	EXPECT_ROW("leaf_plain", "calls=10 own=20010 all=20010");
	EXPECT_ROW("tail", "calls=20 own=20050 all=40060");
	EXPECT_ROW("tail_outer", "calls=20 own=80 all=40140");
}

static jmp_buf landing;

static void jump(void)
{
	longjmp(landing, 1);
}

static void jump_twice(void)
{
	for (volatile int i = 0; i < 2; i++) {
		if (!setjmp(landing))
			through_too((long)jump);
	}
}

TEST_F(ends, longjmp_is_flagged)
{
	PROBE(probes, through, variant->flags);
	PROBE(probes, through_too, variant->flags);
	PROBE(probes, leaf_plain, variant->flags);
	through((long)jump_twice);
	leaf_plain(0);

	EXPECT_NE(0, probes_sum(probes, "through").exclusive.gap);
	EXPECT_NE(0, probes_sum(probes, "through_too").exclusive.gap);
	EXPECT_EQ(2, probes_sum(probes, "through_too").calls);
	EXPECT_EQ(2, faults(TASKPMU_FUNCTION_SKIPPED));
	EXPECT_ROW("leaf_plain", "calls=1 own=2001 all=2001");
}

static void on_signal(int number)
{
	leaf_plain(0);
}

static void send_signal(void)
{
	raise(SIGUSR1);
}

TEST_F(ends, a_signal_handler_nests)
{
	struct taskpmu_region sum;

	PROBE(probes, through, variant->flags);
	PROBE(probes, leaf_plain, variant->flags);
	signal(SIGUSR1, on_signal);
	through((long)send_signal);

	EXPECT_ROW("leaf_plain", "calls=1 own=2001 all=2001");
	sum = probes_sum(probes, "through");
	EXPECT_EQ(LEAF_LENGTH, sum.inclusive.count[1] - sum.exclusive.count[1]);
	EXPECT_EQ(0, sum.exclusive.gap);
}

static void add_tail(bool follow)
{
	struct taskpmu_function function = probes_describe("tail", tail, 0);
	uint64_t exit = probes_offset(tail_end);

	function.jumps = function.tail_calls = &exit;
	function.nr_jumps = !follow;
	function.nr_tail_calls = follow;
	REQUIRE(!taskpmu_functions_add(probes.functions, &function));
	PROBE(probes, tail_outer, 0);
}

TEST(a_jump_to_unknown_code_cuts_the_call_short)
{
	start();
	add_tail(false);
	repeat(tail_outer, 0, 10);
	EXPECT_ROW("tail", "calls=10 own=20 all=20 partial");
	EXPECT_ROW("tail_outer", "calls=10 own=20050 all=20070");
	EXPECT_EQ(10, faults(TASKPMU_FUNCTION_CUT));
}

TEST(a_return_probe_follows_such_a_jump)
{
	start();
	add_tail(true);
	repeat(tail_outer, 0, 10);
	EXPECT_ROW("tail", "calls=10 own=20030 all=20030");

	PROBE(probes, leaf_plain, 0);
	repeat(tail_outer, 0, 10);
	EXPECT_ROW("leaf_plain", "calls=10 own=20010 all=20010");
	EXPECT_ROW("tail", "calls=20 own=20050 all=40060");
	EXPECT_ROW("tail_outer", "calls=20 own=80 all=40140");
}

static void descend(void)
{
	static int depth;

	if (++depth < 64)
		through((long)descend);
	else
		leaf_plain(0);
	depth--;
}

TEST(the_limit_of_return_probes_is_flagged)
{
	start();
	PROBE(probes, through, RETURN_PROBE);
	PROBE(probes, leaf_plain, RETURN_PROBE);
	through((long)descend);
	EXPECT_ROW("leaf_plain", "calls=1 own=0 all=0 gap");
	EXPECT_NE(0, probes_sum(probes, "through").exclusive.gap);
	EXPECT_EQ(1, faults(TASKPMU_FUNCTION_TOO_DEEP));
}

static ucontext_t main_context, other_context;

static void to_main(void)
{
	swapcontext(&other_context, &main_context);
}

static void to_other(void)
{
	swapcontext(&main_context, &other_context);
}

static void coroutine(void)
{
	through_too((long)to_main);
}

TEST(coroutines_run_and_are_flagged)
{
	static char stack[65536];

	start();
	PROBE(probes, through, 0);
	PROBE(probes, through_too, 0);
	getcontext(&other_context);
	other_context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	other_context.uc_link = &main_context;
	makecontext(&other_context, coroutine, 0);
	repeat(through, (long)to_other, 2);
	EXPECT_EQ(2, probes_sum(probes, "through").calls);
	EXPECT_NE(0, probes_sum(probes, "through_too").exclusive.gap);
}

TEST_HARNESS_MAIN
