// SPDX-License-Identifier: GPL-2.0-only
/* The text of -f prometheus, for tables that no guest gives twice. */
#include "kselftest_harness.h"
#include "output/output.h"
#include "table/cost.h"

static struct table *new_totals(void)
{
	struct table *table = table_new();

	table_add_event(table, "CYCLES", "cycles:u", MODE_USER);
	table_add_event(table, "INSTR_K", "instructions:k", MODE_KERNEL);
	table_add_cost_column(table, COL_CYCLES, CLASS_SOFT);
	table_add_cost_column(table, COL_INSTR_K, CLASS_SOFT);
	table_add_cost_column(table, COL_INTERRUPTS, CLASS_SOFT);
	table->meta.scope = SCOPE_SYSTEM;
	table->meta.kept_ns = 1700000000000000005;
	return table;
}

static void set(struct table *table, const char *column, uint64_t value)
{
	table_set(table, table->nr_rows - 1,
		  table_add_column(table, column, COLUMN_COUNT, MERGE_SUM), value);
}

static struct row *add(struct table *table, enum row_kind kind, const char *name, uint64_t rank,
		       uint64_t instructions)
{
	size_t row = table_add_row(table, kind, name);

	set(table, RANK_COLUMN, rank);
	set(table, "INSTR_K", instructions);
	return &table->rows[row];
}

/* Frees @table. */
static char *text_of(struct table *table, enum grouping by, size_t rows)
{
	struct output output = { .format = &prometheus_format, .by = by, .max_rows = rows };
	char *text;
	size_t size;

	output.stream = open_memstream(&text, &size);
	output_write(&output, table);
	fclose(output.stream);
	output_discard(&output);
	table_free(table);
	return text;
}

static char *samples_of(struct table *table, enum grouping by, size_t rows)
{
	g_autoptr(GRegex)
		others = g_regex_new("^(#|taskpmu_start).*\n", G_REGEX_MULTILINE, 0, NULL);
	g_autofree char *text = text_of(table, by, rows);

	return g_regex_replace_literal(others, text, -1, 0, "", 0, NULL);
}

TEST(golden)
{
	static const char wanted[] =
		"# HELP taskpmu_cgroup_events_total Hardware events, without those of interrupts.\n"
		"# TYPE taskpmu_cgroup_events_total counter\n"
		"taskpmu_cgroup_events_total{cgroup=\"/z\",event=\"CYCLES\"} 18446744073709551614\n"
		"taskpmu_cgroup_events_total{cgroup=\"/z\",event=\"INSTR_K\"} 0\n"
		"taskpmu_cgroup_events_total{cgroup=\"/\\\"\\\\\\\\x0a\",event=\"INSTR_K\"} 1\n"
		"taskpmu_cgroup_events_total{kind=\"overflow\",event=\"INSTR_K\"} 320\n"
		"taskpmu_cgroup_events_total{kind=\"idle\",event=\"INSTR_K\"} 4000\n"
		"# HELP taskpmu_cgroup_run_seconds_total Time on a CPU, without that of interrupts.\n"
		"# TYPE taskpmu_cgroup_run_seconds_total counter\n"
		"taskpmu_cgroup_run_seconds_total{cgroup=\"/z\"} 12.000000034\n"
		"# HELP taskpmu_cgroup_interrupt_events_total Hardware events in the interrupts that hit it.\n"
		"# TYPE taskpmu_cgroup_interrupt_events_total counter\n"
		"taskpmu_cgroup_interrupt_events_total{cgroup=\"/z\",class=\"softirq\",event=\"INSTR_K\"} 9\n"
		"# HELP taskpmu_cgroup_flag 1 for each flag that applies to the totals.\n"
		"# TYPE taskpmu_cgroup_flag gauge\n"
		"taskpmu_cgroup_flag{kind=\"overflow\",flag=\"gap\"} 1\n"
		"taskpmu_cgroup_flag{kind=\"overflow\",flag=\"overflow\"} 1\n"
		"# HELP taskpmu_cgroup_flag_stamp Changes with each new cause for the flag gap or partial.\n"
		"# TYPE taskpmu_cgroup_flag_stamp gauge\n"
		"taskpmu_cgroup_flag_stamp{kind=\"overflow\"} 3\n"
		"# HELP taskpmu_start_time_seconds Unix time since which the totals count.\n"
		"# TYPE taskpmu_start_time_seconds gauge\n"
		"taskpmu_start_time_seconds{by=\"cgroup\"} 1700000000.000000005\n"
		"# HELP taskpmu_residual_events What the counters counted, less the sum of all rows.\n"
		"# TYPE taskpmu_residual_events gauge\n"
		"taskpmu_residual_events{by=\"cgroup\",event=\"INSTR_K\"} -2\n";
	struct table *table = new_totals();
	g_autofree char *text = NULL;

	add(table, ROW_CGROUP, "/\"\\\n", 4, 1);
	add(table, ROW_CGROUP, "/late", 7, 20)->flags = FLAG_GAP;
	set(table, STAMP_COLUMN, 3);
	add(table, ROW_CGROUP, "/z", 0, 0);
	set(table, "CYCLES", COUNT_NA - 1);
	set(table, "TIME_NS", 12000000034);
	set(table, "CYCLES_IN_SOFTIRQ", 0);
	set(table, "INSTR_K_IN_SOFTIRQ", 9);
	add(table, ROW_OVERFLOW, "other", COUNT_NA, 300);
	add(table, ROW_SOFTIRQ, "TIMER", COUNT_NA, 9);
	add(table, ROW_IDLE, "idle", COUNT_NA, 4000);
	table_add_balance(table, COL_INSTR_K, 0, 5, 5);
	table_add_balance(table, COL_INSTR_K, ID_NA, 4328, 4330);
	text = text_of(table, BY_CGROUP, 2);
	EXPECT_STREQ(wanted, text);
}

TEST(cpus_have_their_tasks_idle_and_classes)
{
	struct table *table = new_totals();
	g_autofree char *text = NULL;

	add(table, ROW_TASK, "", COUNT_NA, 1)->cpu = 0;
	add(table, ROW_TASK, "", COUNT_NA, 2)->cpu = 3;
	for (int i = 0; i < 2; i++) {
		add(table, ROW_SOFTIRQ, i ? "RCU" : "TIMER", COUNT_NA, 30)->cpu = 0;
		set(table, "INTERRUPTS", 4);
	}
	add(table, ROW_IDLE, "idle", COUNT_NA, 500)->cpu = 0;
	text = samples_of(table, BY_CPU, 2);
	EXPECT_STREQ(
		"taskpmu_cpu_events_total{cpu=\"0\",event=\"INSTR_K\"} 1\n"
		"taskpmu_cpu_events_total{cpu=\"0\",kind=\"idle\",event=\"INSTR_K\"} 500\n"
		"taskpmu_cpu_events_total{kind=\"overflow\",event=\"INSTR_K\"} 2\n"
		"taskpmu_cpu_interrupts_total{cpu=\"0\",class=\"softirq\"} 8\n"
		"taskpmu_cpu_interrupts_total{kind=\"overflow\",class=\"softirq\"} 0\n"
		"taskpmu_cpu_interrupt_events_total{cpu=\"0\",class=\"softirq\",event=\"INSTR_K\"} 60\n"
		"taskpmu_cpu_interrupt_events_total{kind=\"overflow\",class=\"softirq\",event=\"INSTR_K\"} 0\n"
		"taskpmu_cpu_flag{kind=\"overflow\",flag=\"overflow\"} 1\n",
		text);
}

TEST(users_of_one_name_stay_apart)
{
	struct table *table = new_totals();
	g_autofree char *text = NULL;

	add(table, ROW_USER, "root", 0, 1)->id = 0;
	add(table, ROW_USER, "root", 1, 2)->id = 5;
	text = samples_of(table, BY_USER, 0);
	EXPECT_STREQ("taskpmu_user_events_total{uid=\"0\",user=\"root\",event=\"INSTR_K\"} 1\n"
		     "taskpmu_user_events_total{uid=\"5\",user=\"root\",event=\"INSTR_K\"} 2\n",
		     text);
}

TEST_HARNESS_MAIN
