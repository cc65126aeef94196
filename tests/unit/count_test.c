// SPDX-License-Identifier: GPL-2.0-only
/* Windows, the balance and the correction, on made-up snapshots. */
#include <errno.h>

#include "../../user/lib/client.h"
#include "count/calibration.h"
#include "count/filter.h"
#include "count/session.h"
#include "table/cost.h"
#include "kselftest_harness.h"
#include "table/group.h"

FIXTURE(books)
{
	struct row_list list;
	struct taskpmu_snapshot snapshot;
	struct taskpmu_row *task, *tasks, *timer, *idle;
	struct taskpmu_info set;
	struct count_options options;
	struct rows_source source;
	struct taskpmu_machine *machine;
};

static struct taskpmu_row *add(struct row_list *list, enum taskpmu_kind kind, int cpu, uint64_t id,
			       uint64_t calls, uint64_t count)
{
	struct taskpmu_row blank = CLIENT_BLANK_ROW, *row;

	blank.nr_counts = 1;
	row = client_new_row_like(&blank);
	row->kind = kind;
	row->cpu = cpu;
	row->id = id;
	row->own.calls = calls;
	row->own.count[0] = count;
	client_add_row(list, row);
	return row;
}

static struct taskpmu_snapshot snapshot_of(struct row_list *list, uint64_t end_ns)
{
	client_sort_rows(list);
	return (struct taskpmu_snapshot){
		.set_id = 1,
		.end_ns = end_ns,
		.nr_events = 1,
		.nr_rows = list->count,
		.rows = list->rows,
	};
}

/* A task that 4 of CPU 0's interrupts hit; all 10 of CPU 1's hit idle. */
FIXTURE_SETUP(books)
{
	self->task = add(&self->list, TASKPMU_KIND_TASK, -1, 1, 1, 1000);
	self->task->hit[TASKPMU_CLASS_HARDIRQ].calls = 4;
	self->tasks = add(&self->list, TASKPMU_KIND_CPU_TASKS, 0, TASKPMU_NONE, 0, 1000);
	self->timer = add(&self->list, TASKPMU_KIND_IRQ, 0, 11, 3, 300);
	add(&self->list, TASKPMU_KIND_IPI, 0, 12, 1, 50);
	add(&self->list, TASKPMU_KIND_CPU_TOTAL, 0, TASKPMU_NONE, 0, 1350);
	add(&self->list, TASKPMU_KIND_IRQ, 1, 11, 10, 700);
	self->idle = add(&self->list, TASKPMU_KIND_IDLE, 1, TASKPMU_NONE, 0, 20);
	self->idle->hit[TASKPMU_CLASS_HARDIRQ].calls = 10;
	add(&self->list, TASKPMU_KIND_CPU_TOTAL, 1, TASKPMU_NONE, 0, 720);
	self->snapshot = snapshot_of(&self->list, 100);

	self->set = (struct taskpmu_info){ .untraced = "", .privileged = true, .nr_events = 1 };
	taskpmu_event_set_name(&self->set.events[0], "instructions:k");
	self->options.all = true;
	self->machine = machine_open(NULL);
	self->source = (struct rows_source){ &self->options, &self->set, self->machine, NULL,
					     SCOPE_SYSTEM };
}

FIXTURE_TEARDOWN(books)
{
	client_free_rows(&self->list);
	taskpmu_machine_close(self->machine);
}

static int64_t residual(const struct taskpmu_snapshot *snapshot, int cpu)
{
	uint64_t counter, buckets;

	return taskpmu_balance(snapshot, cpu, 0, &counter, &buckets) ? INT64_MAX :
								       counter - buckets;
}

static size_t count_imbalances(const struct table *table)
{
	size_t wrong = 0;

	for (size_t i = 0; i < table->nr_balances; i++)
		wrong += table->balances[i].counter != table->balances[i].buckets;
	return wrong;
}

static size_t imbalances(const struct rows_source *source, const struct taskpmu_snapshot *snapshot)
{
	struct table *table = rows_table(source, snapshot);
	size_t wrong = count_imbalances(table);

	table_free(table);
	return wrong;
}

TEST_F(books, balance)
{
	uint64_t counter, buckets;

	EXPECT_EQ(0, residual(&self->snapshot, 0));
	EXPECT_EQ(0, residual(&self->snapshot, 1));
	EXPECT_EQ(0, residual(&self->snapshot, TASKPMU_ALL_CPUS));
	EXPECT_EQ(0, imbalances(&self->source, &self->snapshot));
	EXPECT_EQ(-ENOENT, taskpmu_balance(&self->snapshot, 2, 0, &counter, &buckets));
	EXPECT_EQ(-EINVAL, taskpmu_balance(&self->snapshot, 0, 1, &counter, &buckets));
}

TEST_F(books, a_count_lost_by_an_interrupt_shows_on_its_cpu)
{
	self->timer->own.count[0]--;
	EXPECT_EQ(1, residual(&self->snapshot, 0));
	EXPECT_EQ(0, residual(&self->snapshot, 1));
	EXPECT_EQ(2, imbalances(&self->source, &self->snapshot));
}

TEST_F(books, a_count_gained_by_a_task_shows_over_all_cpus)
{
	self->task->own.count[0]++;
	EXPECT_EQ(0, residual(&self->snapshot, 0));
	EXPECT_EQ(-1, residual(&self->snapshot, TASKPMU_ALL_CPUS));
	EXPECT_EQ(1, imbalances(&self->source, &self->snapshot));
}

TEST_F(books, correction_goes_to_the_interrupts_that_hit_tasks)
{
	struct calibration calibration = { .events[0] = { .hard = 100, .soft = NAN } };
	/* The task, line 11 on each CPU, line 12, idle. */
	const uint64_t wanted[] = { 600, 600, 700, 150, 20 };
	struct table *table;

	self->source.calibration = &calibration;
	table = rows_table(&self->source, &self->snapshot);
	ASSERT_EQ(ARRAY_SIZE(wanted), table->nr_rows);
	for (size_t row = 0; row < table->nr_rows; row++)
		EXPECT_EQ(wanted[row], table_get(table, row, COL_INSTR_K));
	EXPECT_EQ(FLAG_CORRECTED, table->rows[0].flags);
	EXPECT_EQ(0, count_imbalances(table));
	table_free(table);
}

TEST_F(books, correction_takes_no_more_than_a_task_has)
{
	struct calibration calibration = { .events[0] = { .hard = 333.3 } };
	struct table *table;

	self->source.calibration = &calibration;
	table = rows_table(&self->source, &self->snapshot);
	EXPECT_EQ(0, table_get(table, 0, COL_INSTR_K));
	EXPECT_EQ(0, count_imbalances(table));
	table_free(table);
}

/* The CPUs' rows would add up whatever the tasks hold. */
TEST_F(books, by_cpu_is_checked_against_the_tasks)
{
	self->options.by = BY_CPU;
	EXPECT_EQ(0, imbalances(&self->source, &self->snapshot));
	self->snapshot.rows[0]->own.count[0]++;
	EXPECT_EQ(1, imbalances(&self->source, &self->snapshot));
}

/* The task exits into a full queue, with 500 more than the first dump showed. */
TEST_F(books, a_dropped_task_is_not_counted_twice)
{
	struct taskpmu_snapshot later, *window;
	struct row_list list = {};

	add(&list, TASKPMU_KIND_DROPPED, -1, 1, 2, 1500)->hit[TASKPMU_CLASS_HARDIRQ].calls = 4;
	add(&list, TASKPMU_KIND_CPU_TASKS, 0, TASKPMU_NONE, 0, 1500);
	add(&list, TASKPMU_KIND_CPU_TOTAL, 0, TASKPMU_NONE, 0, 1850);
	later = snapshot_of(&list, 200);
	EXPECT_EQ(-EINVAL, taskpmu_window(&later, &self->snapshot, &window));
	ASSERT_EQ(0, taskpmu_window(&self->snapshot, &later, &window));
	EXPECT_EQ(500, window->rows[0]->own.count[0]);
	EXPECT_EQ(0, window->rows[0]->own.gap);
	EXPECT_EQ(0, residual(window, TASKPMU_ALL_CPUS));
	taskpmu_snapshot_free(window);
	client_free_rows(&list);
}

static void add_task(struct row_list *list, uint64_t id, uint64_t parent, int pid, int tid)
{
	struct taskpmu_row *row = add(list, TASKPMU_KIND_TASK, -1, id, 1, 1);

	row->parent = parent;
	row->pid = pid;
	row->tid = tid;
}

TEST_F(books, processes_survive_a_threads_exec_and_pid_reuse)
{
	const uint64_t processes[] = { 1, 1, 1, 4, 4 };
	struct taskpmu_snapshot snapshot;
	struct row_list list = {};
	struct table *table;

	add_task(&list, 1, TASKPMU_NONE, 50, 50);
	add_task(&list, 2, 1, 50, 51);
	add_task(&list, 3, 2, 50, 50);
	add_task(&list, 4, TASKPMU_NONE, 50, 50);
	add_task(&list, 5, TASKPMU_NONE, 50, 52);
	snapshot = snapshot_of(&list, 1);
	table = rows_table(&self->source, &snapshot);
	for (size_t row = 0; row < ARRAY_SIZE(processes); row++)
		EXPECT_EQ(processes[row], table->rows[row].process);
	table_free(table);
	client_free_rows(&list);
}

/* Those of the row of @kind. */
static unsigned int flags_of(const struct rows_source *source,
			     const struct taskpmu_snapshot *snapshot, enum row_kind kind)
{
	g_autoptr(table_t) table = rows_table(source, snapshot);

	for (size_t row = 0; row < table->nr_rows; row++) {
		if (table->rows[row].kind == kind)
			return table->rows[row].flags;
	}
	return UINT_MAX;
}

TEST_F(books, a_missed_move_or_a_missing_task_flags_the_cgroups)
{
	self->options.by = BY_CGROUP;
	self->task->cgroup = "/a";
	EXPECT_EQ(0, flags_of(&self->source, &self->snapshot, ROW_CGROUP));
	self->snapshot.nr_unsplit = 1;
	EXPECT_EQ(FLAG_GAP, flags_of(&self->source, &self->snapshot, ROW_CGROUP));
	EXPECT_EQ(0, flags_of(&self->source, &self->snapshot, ROW_IRQ));
	self->snapshot.nr_unsplit = 0;
	self->snapshot.nr_withheld = 1;
	EXPECT_EQ(FLAG_PARTIAL, flags_of(&self->source, &self->snapshot, ROW_CGROUP));
}

TEST_F(books, a_chosen_user_is_flagged_and_not_charged_for_tasks_without_a_row)
{
	static const enum taskpmu_kind kinds[] = { TASKPMU_KIND_DROPPED, TASKPMU_KIND_UNTRACKED };

	filter_add_users(&self->options.filter, "77");
	self->options.by = BY_USER;
	self->source.chooses = true;
	self->source.scope = SCOPE_TASKS;
	self->task->uid = 77;
	self->snapshot.nr_untracked = 1;
	EXPECT_EQ(0, flags_of(&self->source, &self->snapshot, ROW_USER));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		g_autoptr(table_t) table = NULL, total = NULL;

		self->timer->kind = kinds[i];
		table = rows_table(&self->source, &self->snapshot);
		total = table_total(table);
		EXPECT_EQ(FLAG_PARTIAL, table->rows[0].flags);
		EXPECT_EQ(1000, table_get(total, 0, COL_INSTR_K));
	}
	filter_free(self->options.filter);
}

TEST_HARNESS_MAIN
