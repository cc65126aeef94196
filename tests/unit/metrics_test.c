// SPDX-License-Identifier: GPL-2.0-only
/* Worked examples: counts go into a table, and each metric must come out as worked by hand. */
#include <stdlib.h>

#include "events/selection.h"
#include "kselftest_harness.h"
#include "table/group.h"

struct value {
	const char *column;
	double value;
};

struct example {
	const char *cpu, *sets;
	struct value counts[14], metrics[10];
};

/* clang-format off */
static const struct example examples[] = {
	/* 4000 slots. Bad speculation is (2300 - 2000 + 4 x 25) / 4000; the back end is the rest. */
	{ "skylake", "topdown",
	  { { "CYCLES", 1000 }, { "idq_uops_not_delivered.core:u", 600 },
	    { "uops_retired.retire_slots:u", 2000 }, { "uops_issued.any:u", 2300 },
	    { "int_misc.recovery_cycles:u", 25 } },
	  { { "FRONTEND_BOUND", 15 }, { "RETIRING", 50 }, { "BAD_SPECULATION", 10 },
	    { "BACKEND_BOUND", 25 } } },
	/* The front end is (1100 - 100) / 5000, the back end (1450 + 5 x 10) / 5000. */
	{ "icelake", "topdown",
	  { { "topdown.slots_p:u", 5000 }, { "idq_uops_not_delivered.core:u", 1100 },
	    { "int_misc.uop_dropping:u", 100 }, { "topdown.backend_bound_slots:u", 1450 },
	    { "int_misc.clears_count:u", 10 }, { "uops_retired.slots:u", 2250 } },
	  { { "FRONTEND_BOUND", 20 }, { "BACKEND_BOUND", 30 }, { "RETIRING", 45 },
	    { "BAD_SPECULATION", 5 } } },
	/* The three parts come to 101%, and the rest is held at 0. */
	{ "sapphirerapids", "topdown",
	  { { "topdown.slots_p:u", 6000 }, { "idq_uops_not_delivered.core:u", 660 },
	    { "int_misc.uop_dropping:u", 60 }, { "topdown.backend_bound_slots:u", 2460 },
	    { "uops_retired.slots:u", 3000 } },
	  { { "FRONTEND_BOUND", 10 }, { "BACKEND_BOUND", 41 }, { "RETIRING", 50 },
	    { "BAD_SPECULATION", 0 } } },
	/* Each type of core has its own columns: 8000 slots, and 6 x 500 slots. */
	{ "meteorlake", "topdown",
	  { { "cpu_core/topdown.slots_p/u", 8000 }, { "cpu_core/uops_retired.slots/u", 2000 },
	    { "cpu_atom/cycles/u", 500 }, { "cpu_atom/topdown_retiring.all_p/u", 1200 },
	    { "cpu_atom/topdown_bad_speculation.all_p/u", 150 } },
	  { { "RETIRING_CPU_CORE", 25 }, { "RETIRING_CPU_ATOM", 40 },
	    { "BAD_SPECULATION_CPU_ATOM", 5 }, { "BACKEND_BOUND_CPU_CORE", NAN } } },
	/* 5000 slots. */
	{ "gracemont", "topdown,stalls",
	  { { "CYCLES", 1000 }, { "topdown_fe_bound.all_p:u", 500 },
	    { "topdown_be_bound.all_p:u", 1750 }, { "topdown_retiring.all_p:u", 2400 } },
	  { { "FRONTEND_BOUND", 10 }, { "BACKEND_BOUND", 35 }, { "RETIRING", 48 },
	    { "BAD_SPECULATION", 7 }, { "FRONTEND_STALL_PCT", 10 }, { "BACKEND_STALL_PCT", 35 } } },
	/* 6000 slots. Bad speculation is (2700 - 2400) / 6000. */
	{ "zen4", "topdown",
	  { { "CYCLES", 1000 }, { "de_no_dispatch_per_slot.no_ops_from_frontend:u", 900 },
	    { "de_no_dispatch_per_slot.backend_stalls:u", 1800 }, { "ex_ret_ops:u", 2400 },
	    { "de_src_op_disp.all:u", 2700 }, { "de_no_dispatch_per_slot.smt_contention:u", 600 } },
	  { { "FRONTEND_BOUND", 15 }, { "BACKEND_BOUND", 30 }, { "RETIRING", 40 },
	    { "BAD_SPECULATION", 5 }, { "SMT_CONTENTION", 10 } } },
	/* 8000 slots, in kernel mode. */
	{ "zen5", "topdown:k",
	  { { "CYCLES_K", 1000 }, { "ex_ret_ops:k", 2400 } },
	  { { "RETIRING_K", 30 } } },
	/* 8000 slots, half of them issued, of which 90% retire. Flushes take 4 x 10 cycles. */
	{ "neoverse-v1", "topdown",
	  { { "CYCLES", 1000 }, { "stall_slot_frontend:u", 1600 }, { "stall_slot_backend:u", 2400 },
	    { "stall_slot:u", 4000 }, { "op_retired:u", 3600 }, { "op_spec:u", 4000 },
	    { "br_mis_pred:u", 10 } },
	  { { "FRONTEND_BOUND", 16 }, { "BACKEND_BOUND", 30 }, { "RETIRING", 45 },
	    { "BAD_SPECULATION", 9 } } },
	/* 5000 slots, and 1000 front-end stalls that did not happen. Flushes split 1 to 3. */
	{ "neoverse-n2-r0p2", "topdown",
	  { { "CYCLES", 1000 }, { "stall_slot_frontend:u", 2000 }, { "stall_slot_backend:u", 1500 },
	    { "stall_slot:u", 3500 }, { "op_retired:u", 2250 }, { "op_spec:u", 2500 },
	    { "br_mis_pred:u", 10 } },
	  { { "FRONTEND_BOUND", 19 }, { "BACKEND_BOUND", 27 }, { "RETIRING", 45 },
	    { "BAD_SPECULATION", 9 } } },
	/* 4000 slots. Bad speculation is (2000 - 1800) / 4000; the front end is the rest. */
	{ "ampereone", "topdown,stalls",
	  { { "CYCLES", 1000 }, { "stall_slot_backend:u", 1200 }, { "op_retired:u", 1800 },
	    { "op_spec:u", 2000 } },
	  { { "FRONTEND_BOUND", 20 }, { "BACKEND_BOUND", 30 }, { "RETIRING", 45 },
	    { "BAD_SPECULATION", 5 }, { "FRONTEND_STALL_PCT", 20 } } },
	/* 5000 slots, half of them issued, of which 90% retire. Flushes take 30 cycles. */
	{ "cortex-a725", "topdown",
	  { { "CYCLES", 1000 }, { "stall_slot_frontend:u", 1000 }, { "stall_slot_backend:u", 1500 },
	    { "stall_slot:u", 2500 }, { "op_retired:u", 2250 }, { "op_spec:u", 2500 },
	    { "stall_frontend_flush:u", 30 } },
	  { { "FRONTEND_BOUND", 17 }, { "BACKEND_BOUND", 30 }, { "RETIRING", 45 },
	    { "BAD_SPECULATION", 8 } } },
	/* 8000 slots. The efficiency core's width is not known. */
	{ "novalake", "topdown",
	  { { "cpu_core/topdown.slots_p/u", 8000 }, { "cpu_core/idq_bubbles.core/u", 1600 },
	    { "cpu_core/topdown.backend_bound_slots/u", 2400 },
	    { "cpu_core/uops_retired.slots/u", 3600 } },
	  { { "FRONTEND_BOUND_CPU_CORE", 20 }, { "BAD_SPECULATION_CPU_CORE", 5 },
	    { "RETIRING_CPU_ATOM", NAN } } },
	/* 10000 slots. The CPU counts its 30 cycles of flushes itself. */
	{ "neoverse-v3", "topdown",
	  { { "CYCLES", 1000 }, { "stall_slot_frontend:u", 2000 }, { "stall_slot_backend:u", 3000 },
	    { "stall_slot:u", 5000 }, { "op_retired:u", 4500 }, { "op_spec:u", 5000 },
	    { "stall_frontend_flush:u", 30 } },
	  { { "FRONTEND_BOUND", 17 }, { "BACKEND_BOUND", 30 }, { "RETIRING", 45 },
	    { "BAD_SPECULATION", 8 } } },
	{ "neoverse-n1", "topdown,stalls",
	  { { "CYCLES", 1000 }, { "frontend-stalls:u", 125 }, { "backend-stalls:u", 400 } },
	  { { "RETIRING", NAN }, { "FRONTEND_STALL_PCT", 12.5 }, { "BACKEND_STALL_PCT", 40 } } },
	/* 50 lines of 64 bytes in 2 ms. */
	{ "skylake", "cache,bandwidth",
	  { { "INSTR", 200000 }, { "L1_LOADS", 50000 }, { "L1_MISSES", 2000 }, { "L2_LOADS", 2500 },
	    { "L2_MISSES", 500 }, { "last-level-accesses:u", 400 }, { "last-level-misses:u", 50 },
	    { "TIME_NS", 2000000 } },
	  { { "L1_MISS_PCT", 4 }, { "L1_MPKI", 10 }, { "L2_MISS_PCT", 20 }, { "L2_MPKI", 2.5 },
	    { "LLC_MISS_PCT", 12.5 }, { "LLC_MPKI", 0.25 }, { "EST_BYTES_PER_S", 1600000 } } },
	{ "neoverse-v2", "tlb,branch",
	  { { "INSTR", 200000 }, { "TLB_LOADS", 50000 }, { "TLB_MISSES", 100 },
	    { "dtlb-walks:u", 20 }, { "iTLB-load-misses:u", 4 }, { "BRANCH_INSTR", 40000 },
	    { "branch-mispredicts:u", 800 } },
	  { { "TLB_MISS_PCT", 0.2 }, { "TLB_MPKI", 0.5 }, { "TLB_WALK_PKI", 0.1 },
	    { "ITLB_MPKI", 0.02 }, { "BRANCH_PKI", 200 }, { "BRANCH_MISS_PCT", 2 },
	    { "BRANCH_MPKI", 4 } } },
	/* One counter serves two keys, and a zero divisor gives NA. */
	{ "skylake", "standard,branch",
	  { { "CYCLES", 1000 }, { "INSTR", 2500 }, { "L1_LOADS", 700 }, { "CACHE_MISS", 9 },
	    { "BRANCH_INSTR", 0 }, { "BRANCH_MISSES", 0 } },
	  { { "IPC", 2.5 }, { "TLB_LOADS", 700 }, { "L3_MISSES", 9 }, { "BRANCH_MISS_PCT", NAN },
	    { "BRANCH_MPKI", 0 } } },
	{ "zen3", "standard:k",
	  { { "CYCLES_K", 1000 }, { "INSTR_K", 500 } },
	  { { "IPC_K", 0.5 }, { "IPC", NAN } } },
};
/* clang-format on */

/* A task's row and an interrupt's, with the same counts. */
static struct table *count(const struct example *example)
{
	struct selection *selection = selection_new(NULL, example->sets, example->cpu);
	struct table *table = table_new();

	for (size_t i = 0; i < selection->nr_events; i++) {
		const struct taskpmu_event *event = &selection->events[i];

		table_add_event(table, event->column, event->name, event->modes);
	}
	table_add_row(table, ROW_TASK, "task");
	table_add_row(table, ROW_IRQ, "timer");
	for (const struct value *given = example->counts; given->column; given++) {
		int column = table_find_column(table, given->column);

		for (size_t row = 0; column != NO_COLUMN && row < table->nr_rows; row++)
			table_set(table, row, column, given->value);
	}
	selection_apply(selection, table);
	selection_free(selection);
	return table;
}

TEST(worked_examples)
{
	setenv("XDG_CONFIG_HOME", "/nonexistent", 1);
	unsetenv("TASKPMU_CPUS");
	for (const struct example *example = examples; example < examples + ARRAY_SIZE(examples);
	     example++) {
		struct table *table = count(example);

		for (const struct value *wanted = example->metrics; wanted->column; wanted++) {
			int column = table_find_column(table, wanted->column);

			ASSERT_NE(NO_COLUMN, column) TH_LOG("%s %s", example->cpu, wanted->column);
			for (size_t row = 0; row < table->nr_rows; row++) {
				double got = table_get_ratio(table, row, column);

				EXPECT_TRUE(isnan(wanted->value) ? isnan(got) :
								   fabs(got - wanted->value) < 1e-9)
				TH_LOG("%s %s is %f", example->cpu, wanted->column, got);
			}
		}
		table_free(table);
	}
}

TEST(a_total_is_the_ratio_of_sums)
{
	struct table *table = count(&examples[0]), *total;
	int cycles = table_find_column(table, "CYCLES");

	table->meta.scope = SCOPE_SYSTEM;
	table_set(table, 1, cycles, 3000);
	total = table_total(table);
	/* 2 x 2000 of 4 x 4000 slots, where the rows have 50% and 16.7%. */
	EXPECT_TRUE(table_get_ratio(total, 0, table_find_column(total, "RETIRING")) == 25);
	table_free(total);
	table_free(table);
}

TEST_HARNESS_MAIN
