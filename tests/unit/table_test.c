// SPDX-License-Identifier: GPL-2.0-only
/* What no imported file can reach: matching runs, their summary, and streams of intervals. */
#include <sys/mman.h>

#include "kselftest_harness.h"
#include "output/describe.h"
#include "output/format.h"
#include "table/group.h"
#include "table/match.h"
#include "table/order.h"
#include "table/repeat.h"

static struct table *new_run(void)
{
	struct table *table = table_new();

	table_add_event(table, "CYCLES", "cycles:u", MODE_USER);
	table_add_event(table, "INSTR", "instructions:u", MODE_USER);
	return table;
}

static size_t add_task(struct table *table, uint64_t id, uint64_t parent, uint64_t cycles,
		       uint64_t instructions)
{
	size_t row = table_add_row(table, ROW_TASK, "t");

	table->rows[row].id = id;
	table->rows[row].process = id;
	table->rows[row].parent = parent;
	table->rows[row].pid = (int)id;
	table->rows[row].tid = (int)id;
	table_set(table, row, COL_CYCLES, cycles);
	table_set(table, row, COL_INSTR, instructions);
	return row;
}

static uint64_t cell(const struct table *table, size_t row, const char *name)
{
	return table_get(table, row, table_find_column(table, name));
}

static int open_in_memory(struct output *output)
{
	int fd = memfd_create("output", 0);
	char path[32];

	snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	output->path = path;
	output_open(output);
	output->path = "memory";
	return fd;
}

static const char *close_and_read(struct output *output, int fd)
{
	static char text[16384];
	ssize_t size = output_close(output) ? 0 : pread(fd, text, sizeof(text) - 1, 0);

	text[size < 0 ? 0 : size] = '\0';
	close(fd);
	return text;
}

/* Two parents fork at once, so their children are born in another order in each run. */
TEST(tasks_match_by_their_place_in_the_fork_tree)
{
	static const uint64_t first[][2] = { { 1, 0 }, { 2, 1 }, { 3, 1 }, { 4, 2 }, { 5, 3 } };
	static const uint64_t second[][2] = { { 11, 9 },  { 12, 11 }, { 13, 11 },
					      { 14, 13 }, { 15, 12 }, { 16, 12 } };
	static const size_t wanted[] = { 0, 1, 2, 4, 3, NO_ROW };
	struct table *a = new_run(), *b = new_run();
	size_t *matches;

	for (size_t i = 0; i < ARRAY_SIZE(first); i++)
		add_task(a, first[i][0], first[i][1], 1, 1);
	for (size_t i = 0; i < ARRAY_SIZE(second); i++)
		add_task(b, second[i][0], second[i][1], 1, 1);
	matches = table_match(a, b);
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		EXPECT_EQ(wanted[i], matches[i]);
	free(matches);
	table_free(a);
	table_free(b);
}

TEST(a_sum_that_lacks_a_part_is_flagged)
{
	struct table *table = new_run(), *total;

	add_task(table, 1, 0, 5, 7);
	add_task(table, 2, 1, COUNT_NA, 7);
	total = table_total(table);
	EXPECT_EQ(5, cell(total, 0, "CYCLES"));
	EXPECT_EQ(FLAG_PARTIAL, total->rows[0].flags);
	table_free(total);
	table_free(table);
}

TEST(a_total_of_many_rows_skips_na_and_saturates)
{
	static const uint64_t counts[] = { 1, 2, COUNT_NA, 4, COUNT_NA - 8, 1 };
	static const uint64_t sums[] = { 1, 3, 3, 7, COUNT_NA - 1, COUNT_NA - 1 };
	g_autoptr(table_t) table = table_new();

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		g_autoptr(table_t) total = NULL;

		table_set(table, table_add_row(table, ROW_TASK, "a"), COL_FAULTS, counts[i]);
		total = table_total(table);
		EXPECT_EQ(sums[i], table_get(total, 0, COL_FAULTS));
		EXPECT_EQ(i == 5 ? FLAG_PARTIAL : 0, total->rows[0].flags);
	}
}

TEST(a_late_row_goes_before_those_that_were_in_order)
{
	static const uint64_t ids[] = { 0, 1, 3, 4, 6, 5, 2 };
	g_autoptr(table_t) table = table_new();

	for (size_t row = 0; row < ARRAY_SIZE(ids); row++) {
		table_set(table, table_add_row(table, ROW_TASK, NULL), COL_FAULTS, 10 * ids[row]);
		table->rows[row].id = ids[row];
	}
	table_sort(table);
	for (size_t row = 0; row < ARRAY_SIZE(ids); row++) {
		EXPECT_EQ(row, table->rows[row].id);
		EXPECT_EQ(10 * row, table_get(table, row, COL_FAULTS));
	}
}

TEST(csv_leaves_only_plain_names_as_they_are)
{
	g_autofree char *long_name = g_strnfill(20000, 'a');
	const char *const cases[][2] = {
		{ "a-1/b_c.d", "a-1/b_c.d" }, { "-a", "'-a" }, { "NA", "\"NA\"" },
		{ "a:b", "\"a:b\"" },	      { "", "" },      { long_name, long_name },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		g_autofree char *text = NULL, *known = NULL;
		struct output output = { .separator = ":", .nr_tables = 1 };
		g_autoptr(table_t) table = table_new();
		size_t size;

		table_set(table, table_add_row(table, ROW_TASK, cases[i][0]), COL_TIME_NS, 100);
		output.stream = open_memstream(&text, &size);
		csv_format.write_counts(&output, &(struct counts){ .rows = table });
		fclose(output.stream);
		known = g_strdup_printf("task:NA:NA:NA:NA:%s:NA:NA::100:NA:", cases[i][1]);
		EXPECT_TRUE(g_str_has_prefix(text, known));
	}
}

TEST(a_reused_pid_is_another_process)
{
	struct table *table = new_run(), *grouped;

	add_task(table, 1, 0, 5, 7);
	add_task(table, 2, 0, 5, 8);
	table->rows[1].pid = 1;
	table->rows[1].tid = 1;
	grouped = table_group(table, BY_PROCESS);
	EXPECT_EQ(2, grouped->nr_rows);
	table_free(grouped);
	table_free(table);
}

#define NR_RUNS 4

/* The totals of CYCLES are 41, 13, 32 and 24; INSTR is always 107. The last has a third task. */
static void make_runs(struct table *runs[NR_RUNS])
{
	static const uint64_t cycles[NR_RUNS][2] = { { 40, 1 }, { 10, 3 }, { 30, 2 }, { 20, 4 } };

	for (size_t i = 0; i < NR_RUNS; i++) {
		runs[i] = new_run();
		add_task(runs[i], 10 * i + 1, 0, cycles[i][0], 100);
		add_task(runs[i], 10 * i + 2, 10 * i + 1, cycles[i][1], 7);
	}
	add_task(runs[3], 33, 31, 0, 0);
	runs[2]->rows[1].flags = FLAG_GAP;
}

static void free_runs(struct table *runs[NR_RUNS])
{
	for (size_t i = 0; i < NR_RUNS; i++)
		table_free(runs[i]);
}

static const char *repeats_as(const struct format *format, enum grouping by)
{
	struct output output = { .format = format, .by = by };
	int fd = open_in_memory(&output);
	struct table *runs[NR_RUNS];

	make_runs(runs);
	output_write_repeats(&output, runs, NR_RUNS);
	free_runs(runs);
	return close_and_read(&output, fd);
}

TEST(summary_has_median_and_range_for_each_task)
{
	struct table *runs[NR_RUNS], *summary;

	make_runs(runs);
	summary = table_summarize(runs, NR_RUNS);
	ASSERT_EQ(3, summary->nr_rows);
	EXPECT_EQ(20, cell(summary, 0, "CYCLES"));
	EXPECT_EQ(10, cell(summary, 0, "CYCLES_MIN"));
	EXPECT_EQ(40, cell(summary, 0, "CYCLES_MAX"));
	EXPECT_EQ(2, cell(summary, 1, "CYCLES"));
	EXPECT_EQ(4, cell(summary, 1, "RUNS"));
	EXPECT_EQ(1, cell(summary, 2, "RUNS"));
	EXPECT_EQ(FLAG_GAP, summary->rows[1].flags);
	EXPECT_TRUE(table_is_steady(summary, 0, COL_INSTR));
	EXPECT_FALSE(table_is_steady(summary, 0, COL_CYCLES));
	table_free(summary);
	free_runs(runs);
}

/* Each of two threads forks, and a different one is first in each run. */
TEST(processes_match_by_the_thread_that_forked_them)
{
	struct table *runs[2], *summary;

	for (uint64_t i = 0; i < 2; i++) {
		runs[i] = new_run();
		add_task(runs[i], 1, 0, 1, 1);
		add_task(runs[i], 2, 1, 1, 1);
		runs[i]->rows[1].process = 1;
		runs[i]->rows[1].pid = 1;
		add_task(runs[i], 3, 1 + i, 1, i ? 200 : 100);
		add_task(runs[i], 4, 2 - i, 1, i ? 100 : 200);
	}
	summary = table_summarize_by(runs, 2, BY_PROCESS);
	ASSERT_EQ(3, summary->nr_rows);
	EXPECT_EQ(100, cell(summary, 1, "INSTR_MAX"));
	EXPECT_EQ(200, cell(summary, 2, "INSTR_MIN"));
	table_free(summary);
	table_free(runs[0]);
	table_free(runs[1]);
}

TEST(repeats_report_the_median_of_the_totals)
{
	const char *text = repeats_as(&table_format, BY_THREAD);

	EXPECT_NE(NULL, strstr(text, "CYCLES      24   13   41     116.7%\n"))
	TH_LOG("%s", text);
	EXPECT_NE(NULL, strstr(text, "INSTR      107  107  107  identical\n"));
	EXPECT_NE(NULL, strstr(repeats_as(&shell_format, BY_TOTAL), "CYCLES=24 INSTR=107 "));
	text = repeats_as(&json_format, BY_THREAD);
	EXPECT_NE(NULL, strstr(text, "\"identical\": [ \"INSTR\" ]"));
	EXPECT_NE(NULL, strstr(text, "varied over 4 runs: CYCLES"));
}

TEST(runs_format_has_a_line_for_each_repeat)
{
	const char *text = repeats_as(&runs_format, BY_TOTAL);

	EXPECT_NE(NULL, strstr(text, ",41,107,"));
	EXPECT_NE(NULL, strstr(text, ",24,107,"));
}

/* The first interval is empty. */
static const char *intervals_as(const struct format *format)
{
	struct output output = { .format = format, .intervals = true };
	int fd = open_in_memory(&output);

	for (uint64_t i = 0; i < 3; i++) {
		struct table *table = new_run();
		int time = table_add_interval_column(table);

		if (i)
			table_set(table, add_task(table, 1, 0, 10 * i, i), time, 1000 * i);
		table->meta.wall_ns = 1000;
		output_write(&output, table);
		table_free(table);
	}
	return close_and_read(&output, fd);
}

TEST(intervals_make_one_document)
{
	const char *text = intervals_as(&json_format);
	struct json_object *json = json_tokener_parse(text);

	ASSERT_NE(NULL, json);
	EXPECT_EQ(2, json_object_array_length(json_object_object_get(json, "rows")));
	EXPECT_EQ(3000, json_object_get_int(json_object_object_get(json, "wall_ns")));
	json_object_put(json);
	text = intervals_as(&csv_format);
	EXPECT_NE(NULL, strstr(text, ",T_NS\n"));
	EXPECT_EQ(NULL, strstr(text + 1, "KIND"));
	EXPECT_NE(NULL, strstr(intervals_as(&shell_format), "CYCLES=30 INSTR=3 IPC=0.1 "));
	EXPECT_EQ(NULL, strstr(intervals_as(&table_format), "partial"));
}

TEST_HARNESS_MAIN
