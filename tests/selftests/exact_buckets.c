// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a handler causes lands in its bucket, and nowhere else.
 *
 * ci: --arch arm64
 * ci: --arch arm64 --kernel rt
 * ci: --arch x86 --pmu skylake
 * ci: --arch x86 --pmu zen4 --smp 4
 * stress: --arch x86 --pmu zen4 --smp 4 --kernel all
 * stress: --arch arm64 --smp 4
 * ci: --arch arm64 --kernel 6.12
 */
#include "kselftest_harness.h"

#include "lib/rig.h"
#include "vm/modules/irq_source.h"

#define ROUNDS 50
/* What the test itself adds between rounds. */
#define AMOUNT_OWN 2

#ifdef __x86_64__
#define HAS_NMI 1
#else
#define HAS_NMI 0
#endif

FIXTURE(buckets){};

/* Amounts per round. Rows that are not listed must count nothing. */
FIXTURE_VARIANT(buckets)
{
	const char *round;
	const char *line, *softirq;
	unsigned int in_line, in_thread, in_nmi;
};

#define ROUND(name, ...)                    \
	FIXTURE_VARIANT_ADD(buckets, name)  \
	{                                   \
		.round = #name, __VA_ARGS__ \
	}

ROUND(hard, "src-hard", NULL, AMOUNT_HARD);
ROUND(shared, "src-left,src-right", NULL, AMOUNT_LEFT + AMOUNT_RIGHT);
ROUND(threaded, "src-threaded", NULL, AMOUNT_PRIMARY, AMOUNT_THREAD);
ROUND(soft, NULL, "TASKLET");
ROUND(raised, "src-raising", "TASKLET", AMOUNT_HARD);
ROUND(deferred, NULL, "HI");
ROUND(nested, "src-nesting", "TASKLET", AMOUNT_HARD, 0, HAS_NMI ? AMOUNT_NMI : 0);
ROUND(preempted, "src-threaded", "TASKLET", AMOUNT_PRIMARY, AMOUNT_THREAD);
#if HAS_NMI
ROUND(nmi, NULL, NULL, 0, 0, AMOUNT_NMI);
#endif

FIXTURE_SETUP(buckets)
{
}

FIXTURE_TEARDOWN(buckets)
{
}

/* The lines are requested only once the set runs. */
static void start(const char *events)
{
	rig_shell("rmmod irq_source 2>/dev/null; modprobe sw_incr");
	rig_start(events);
	rig_shell("modprobe irq_source");
}

static uint64_t hits(const struct taskpmu_snapshot *window, enum taskpmu_class class)
{
	uint64_t sum = 0;

	rig_for_each_row(row, window)
		sum += row->hit[class].count[0];
	return sum;
}

TEST_F(buckets, hold_their_amounts)
{
	const uint64_t in_softirq = variant->softirq ? AMOUNT_SOFT : 0;
	const struct taskpmu_snapshot *window;
	const struct taskpmu_row *me;
	int last_cpu = rig_nr_cpus() - 1;

	rig_pin(last_cpu);
	start(RIG_EVENTS);
	for (int i = 0; i < ROUNDS; i++) {
		rig_increment(AMOUNT_OWN);
		rig_write("/proc/irq_source", "%s 1", variant->round);
	}
	window = rig_window();
	me = rig_task(window, getpid());

	EXPECT_EQ(ROUNDS * AMOUNT_OWN, me->own.count[0]);
	EXPECT_EQ(ROUNDS * variant->in_thread,
		  rig_sum(window, TASKPMU_KIND_TASK, "irq/*-src*", 0).count);
	EXPECT_EQ(ROUNDS * variant->in_nmi, rig_sum(window, TASKPMU_KIND_NMI, "*", 0).count);
	if (variant->in_nmi)
		EXPECT_EQ(ROUNDS, rig_sum(window, TASKPMU_KIND_NMI, "*", 0).calls);
	if (variant->line) {
		struct rig_sum line = rig_sum(window, TASKPMU_KIND_IRQ, variant->line, 0);

		EXPECT_EQ(1, line.rows);
		EXPECT_EQ(ROUNDS, line.calls);
		EXPECT_EQ(ROUNDS * variant->in_line, line.count);
	}
	if (variant->softirq)
		EXPECT_EQ(ROUNDS * in_softirq,
			  rig_sum(window, TASKPMU_KIND_SOFTIRQ, variant->softirq, 0).count);

	/* With the books in balance, that leaves nothing for any other row. */
	EXPECT_EQ(ROUNDS * (AMOUNT_OWN + variant->in_line + variant->in_thread + variant->in_nmi +
			    in_softirq),
		  rig_sum(window, TASKPMU_KIND_CPU_TOTAL, "*", 0).count);
	EXPECT_TRUE(rig_balanced(window));
	EXPECT_TRUE(rig_gapless(window, 0));

	rig_for_each_row(row, window) {
		if (row->kind >= TASKPMU_KIND_IRQ && row->kind <= TASKPMU_KIND_NMI &&
		    row->own.count[0])
			EXPECT_EQ(last_cpu, row->cpu);
	}

	/* The tasks that were hit know by what. */
	EXPECT_EQ(ROUNDS * variant->in_line, hits(window, TASKPMU_CLASS_HARDIRQ));
	EXPECT_EQ(ROUNDS * in_softirq, hits(window, TASKPMU_CLASS_SOFTIRQ));
	EXPECT_EQ(ROUNDS * variant->in_nmi, hits(window, TASKPMU_CLASS_NMI));
}

TEST(a_task_knows_what_hit_it)
{
	const struct taskpmu_row *me;

	start(RIG_EVENTS);
	/* Nothing preempts it between raising an interrupt and taking it. */
	rig_shell("/usr/bin/chrt -f -p 99 %d", getpid());
	rig_write("/proc/irq_source", "hard %d", ROUNDS);
	rig_write("/proc/irq_source", "nested %d", ROUNDS);
	me = rig_task(rig_window(), getpid());

	EXPECT_EQ(0, me->own.count[0]);
	EXPECT_EQ(2 * ROUNDS * AMOUNT_HARD, me->hit[TASKPMU_CLASS_HARDIRQ].count[0]);
	EXPECT_LE(2 * ROUNDS, me->hit[TASKPMU_CLASS_HARDIRQ].calls);
	EXPECT_EQ(ROUNDS * AMOUNT_SOFT, me->hit[TASKPMU_CLASS_SOFTIRQ].count[0]);
	EXPECT_LE(ROUNDS, me->hit[TASKPMU_CLASS_SOFTIRQ].calls);
	EXPECT_EQ(HAS_NMI * ROUNDS * AMOUNT_NMI, me->hit[TASKPMU_CLASS_NMI].count[0]);
	EXPECT_EQ(HAS_NMI * ROUNDS, me->hit[TASKPMU_CLASS_NMI].calls);
}

TEST(ksoftirqd_is_not_charged_for_its_softirqs)
{
	const struct taskpmu_snapshot *window;
	uint64_t ran = 0;

	start(RIG_EVENTS);
	rig_write("/proc/irq_source", "deferred %d", ROUNDS);
	window = rig_window();
	rig_for_each_row(row, window) {
		if (row->kind == TASKPMU_KIND_TASK && !strncmp(row->name, "ksoftirqd/", 10))
			ran += row->hit[TASKPMU_CLASS_SOFTIRQ].count[0];
	}
	EXPECT_LT(0, ran);
	EXPECT_EQ(0, rig_sum(window, TASKPMU_KIND_TASK, "*", 0).count);
}

TEST(lines_without_a_bucket_are_summed)
{
	const struct taskpmu_snapshot *window;
	struct rig_sum named, other;

	rig_pin(0);
	start(RIG_EVENTS);
	rig_write("/proc/irq_source", "spare 2");
	window = rig_window();
	named = rig_sum(window, TASKPMU_KIND_IRQ, "src-spare", 0);
	other = rig_sum(window, TASKPMU_KIND_IRQ, "other lines", 0);

	EXPECT_EQ(2 * named.rows, named.calls);
	EXPECT_EQ(named.calls * AMOUNT_SPARE, named.count);
	EXPECT_LT(0, other.count);
	EXPECT_EQ(2 * NR_SPARE_LINES * AMOUNT_SPARE, named.count + other.count);
	EXPECT_TRUE(rig_balanced(window));
}

FIXTURE(unended){};

FIXTURE_VARIANT(unended)
{
	const char *round;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(unended, once) { "unended 1" };
FIXTURE_VARIANT_ADD(unended, within_itself) { "unended 3" };
FIXTURE_VARIANT_ADD(unended, within_each_other) { "unended-pair 3" };
FIXTURE_VARIANT_ADD(unended, within_a_softirq) { "unended-inner 1" };
/* clang-format on */

FIXTURE_SETUP(unended)
{
}

FIXTURE_TEARDOWN(unended)
{
}

TEST_F(unended, flags_the_task_and_the_line)
{
	const struct taskpmu_snapshot *window;
	unsigned int flagged = 0;

	rig_pin(0);
	start(RIG_EVENTS);
	rig_write("/proc/irq_source", "%s", variant->round);
	rig_write("/proc/irq_source", "soft 1");
	usleep(1000);
	rig_write("/proc/irq_source", "shared %d", ROUNDS);
	window = rig_window();

	EXPECT_NE(0, rig_task(window, getpid())->own.gap & 1);
	rig_for_each_row(row, window)
		flagged += !strcmp(row->name, "src-hard") && row->own.gap & 1;
	EXPECT_EQ(1, flagged);
	EXPECT_TRUE(rig_balanced(window));
	/* Counting goes on. */
	EXPECT_EQ(ROUNDS * (AMOUNT_LEFT + AMOUNT_RIGHT),
		  rig_sum(window, TASKPMU_KIND_IRQ, "src-left,src-right", 0).count);
}

TEST(a_storm_leaves_a_loop_its_length)
{
	static const char events[] = "r0:k,instructions:u,instructions:k";
	static const unsigned int rate[] = { 0, 1, 0 };
	const struct taskpmu_snapshot *window;
	bool icount = !strcmp(getenv("GUEST_ICOUNT"), "1");
	struct rig_sum line;

	if (!icount && !rig_has_pmu("?*"))
		SKIP(return, "instructions are exact only under --icount");
	start(events);
	EXPECT_TRUE(rig_loops_exact(events, rate, 1, 50000001));
	rig_write("/proc/irq_source", "storm 20000");
	EXPECT_TRUE(rig_loops_exact(events, rate, 1, 50000001));
	rig_write("/proc/irq_source", "storm 0");

	window = rig_window();
	line = rig_sum(window, TASKPMU_KIND_IRQ, "src-hard", 0);
	/* Under --icount the loop lasts 50 ms; otherwise the host decides. */
	EXPECT_LE(icount ? 1000 : 1, line.calls);
	EXPECT_EQ(line.calls * AMOUNT_HARD, line.count);
	EXPECT_EQ(0, rig_sum(window, TASKPMU_KIND_TASK, "*", 0).count);
	EXPECT_TRUE(rig_balanced(window));
}

TEST_HARNESS_MAIN
