// SPDX-License-Identifier: GPL-2.0-only
/* From the module's rows to a table's. */
#include "count/calibration.h"
#include "count/filter.h"
#include "count/session.h"
#include "table/cost.h"
#include "table/index.h"
#include "table/software.h"

/* A column, and those of what interrupts of each class consumed of it. */
struct columns {
	int own, hit[NR_INTERRUPT_CLASSES];
};

struct builder {
	const struct rows_source *source;
	const struct taskpmu_snapshot *snapshot;
	struct table *table;
	struct columns time, calls, events[TASKPMU_MAX_EVENTS];
	int preemptions, user_hits, migrations;
	size_t *tasks, nr_tasks; /* their rows, in order of birth */
	GHashTable *by_pid;	 /* a task row of the latest process with each */
	GHashTable *active;	 /* the pids of processes that ran */
	GHashTable *by_place;	 /* the row of each cgroup or user, by its name or uid */
	size_t by_class[NR_INTERRUPT_CLASSES]; /* rows for what hit the chosen tasks */
	bool adds;			       /* several of the module's rows may make one */
	enum row_kind work;		       /* what tasks and groups become */
	bool by_cpu;
	bool everything; /* the snapshot has all tasks, and not only named ones */
	bool has_work, has_stretch_missing;
};

/* One index serves for both lists of classes. */
#define SAME_CLASS(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)
SAME_CLASS(CLASS_HARD, TASKPMU_CLASS_HARDIRQ);
SAME_CLASS(CLASS_SOFT, TASKPMU_CLASS_SOFTIRQ);
SAME_CLASS(CLASS_NMI, TASKPMU_CLASS_NMI);

static const char *pmu_of(const struct taskpmu_machine *machine, const struct taskpmu_event *event,
			  const struct taskpmu_event_encoding *encoding)
{
	if (!taskpmu_machine_core(machine, 1))
		return NULL;
	for_each_core(core, machine) {
		if (taskpmu_core_encoding(core, event) == encoding)
			return core->pmu;
	}
	return NULL;
}

static int add_event_column(struct builder *builder, const struct taskpmu_event *event)
{
	int column = table_add_event(builder->table, event->column, event->name, event->modes);

	for (uint32_t i = 0; i < event->nr_encodings; i++) {
		const struct taskpmu_event_encoding *from = &event->encodings[i];
		struct event_encoding encoding = {
			pmu_of(builder->source->machine, event, from),
			from->type,
			from->config,
			from->config1,
			from->config2,
		};

		table_add_encoding(builder->table, column, &encoding);
	}
	return column;
}

static void add_cost_columns(struct table *table, struct columns *columns)
{
	for (int i = 0; i < NR_INTERRUPT_CLASSES; i++)
		columns->hit[i] = table_add_cost_column(table, columns->own, i);
}

static void add_columns(struct builder *builder)
{
	const struct taskpmu_info *set = builder->source->set;

	builder->user_hits = NO_COLUMN;
	builder->time.own = COL_TIME_NS;
	builder->calls.own = COL_INTERRUPTS;
	for (uint32_t i = 0; i < set->nr_events; i++)
		builder->events[i].own = add_event_column(builder, &set->events[i]);
	builder->migrations = NO_COLUMN;
	if (builder->source->software & 1U << SOFTWARE_MIGRATIONS)
		builder->migrations = table_add_column(builder->table, MIGRATIONS_COLUMN,
						       COLUMN_COUNT, MERGE_SUM);
	add_cost_columns(builder->table, &builder->calls);
	add_cost_columns(builder->table, &builder->time);
	for (uint32_t i = 0; i < set->nr_events; i++)
		add_cost_columns(builder->table, &builder->events[i]);
	if (builder->source->calibration) {
		builder->preemptions = table_add_column(builder->table, PREEMPTIONS_COLUMN,
							COLUMN_COUNT, MERGE_SUM);
		builder->table->columns[builder->preemptions].detail = true;
#ifdef __x86_64__
		builder->user_hits = table_add_column(builder->table, USER_HITS_COLUMN,
						      COLUMN_COUNT, MERGE_SUM);
		builder->table->columns[builder->user_hits].detail = true;
#endif
	}
}

static bool is_blank(const struct taskpmu_row *row)
{
	uint64_t any = row->own.time_ns | row->own.calls;

	for (uint32_t i = 0; i < row->nr_counts; i++)
		any |= row->own.count[i];
	for (int i = 0; i < TASKPMU_NR_CLASSES; i++)
		any |= row->hit[i].calls | row->hit[i].time_ns;
	return !any && (!row->faults || row->faults == TASKPMU_NONE);
}

static bool did_not_run(const struct taskpmu_row *task)
{
	return is_blank(task) && !(task->flags & TASKPMU_ROW_STALE) && !task->own.gap;
}

/* A main thread gives its process a name, also while only the others run. */
static bool is_needless(const struct builder *builder, const struct taskpmu_row *task)
{
	return did_not_run(task) &&
	       (task->tid != task->pid || index_get(builder->active, task->pid) == NO_ROW);
}

static bool is_chosen(const struct builder *builder, const struct taskpmu_row *row)
{
	const struct filter *filter = builder->source->options->filter;

	if (!builder->source->chooses)
		return true;
	return (row->cgroup || builder->work != ROW_CGROUP) &&
	       (!filter || filter_keeps(filter, row));
}

static void find_active_processes(struct builder *builder)
{
	for (size_t i = 0; i < builder->snapshot->nr_rows; i++) {
		const struct taskpmu_row *row = builder->snapshot->rows[i];

		if (row->kind == TASKPMU_KIND_TASK && row->pid > 0 && !did_not_run(row) &&
		    is_chosen(builder, row))
			index_put(builder->active, row->pid, i);
	}
}

static enum row_kind work_kind(const struct count_options *options,
			       const struct taskpmu_snapshot *snapshot)
{
	if (!snapshot->grouped)
		return options->by == BY_CGROUP ? ROW_CGROUP :
		       options->by == BY_USER	? ROW_USER :
						  ROW_TASK;
	return snapshot->by == TASKPMU_BY_CGROUP ? ROW_CGROUP :
	       snapshot->by == TASKPMU_BY_USER	 ? ROW_USER :
						   ROW_NAME;
}

static bool is_work(const struct taskpmu_row *row)
{
	return row->kind == TASKPMU_KIND_TASK || row->kind == TASKPMU_KIND_GROUP;
}

static bool is_listed(const struct builder *builder, const struct taskpmu_row *work)
{
	if (builder->by_cpu || !is_chosen(builder, work))
		return false;
	if (!builder->everything || builder->source->options->keep_idle)
		return true;
	return builder->work == ROW_TASK ? !is_needless(builder, work) : !did_not_run(work);
}

/* The kind of table row that @row becomes, or NR_ROW_KINDS if it is left out. */
static enum row_kind kind_of(const struct builder *builder, const struct taskpmu_row *row)
{
	switch (row->kind) {
	case TASKPMU_KIND_TASK:
	case TASKPMU_KIND_GROUP:
		return is_listed(builder, row) ? builder->work : NR_ROW_KINDS;
	case TASKPMU_KIND_DROPPED:
		return builder->by_cpu ? NR_ROW_KINDS : ROW_OVERFLOW;
	case TASKPMU_KIND_CPU_TASKS:
		return builder->by_cpu ? ROW_TASK : NR_ROW_KINDS;
	}
	if (is_blank(row) || builder->source->chooses)
		return NR_ROW_KINDS;
	switch (row->kind) {
	case TASKPMU_KIND_IRQ:
	case TASKPMU_KIND_VECTOR:
	case TASKPMU_KIND_IPI:
		return ROW_IRQ;
	case TASKPMU_KIND_SOFTIRQ:
		return ROW_SOFTIRQ;
	case TASKPMU_KIND_NMI:
		return ROW_NMI;
	case TASKPMU_KIND_IDLE:
		return ROW_IDLE;
	case TASKPMU_KIND_UNTRACKED:
		return builder->everything || builder->snapshot->nr_untracked ? ROW_OVERFLOW :
										NR_ROW_KINDS;
	default:
		return NR_ROW_KINDS;
	}
}

static const char *name_of(const struct builder *builder, const struct taskpmu_row *row)
{
	static const char *const names[] = {
		[TASKPMU_KIND_IRQ] = "unnamed",	    [TASKPMU_KIND_NMI] = "NMI",
		[TASKPMU_KIND_IDLE] = "idle",	    [TASKPMU_KIND_UNTRACKED] = "untracked",
		[TASKPMU_KIND_DROPPED] = "dropped",
	};

	if (*row->name || is_work(row))
		return row->name;
	if (row->kind == TASKPMU_KIND_DROPPED && builder->snapshot->grouped)
		return OTHER_GROUPS;
	return row->kind < ARRAY_SIZE(names) ? names[row->kind] : NULL;
}

/* The task with the serial number @id, or NULL. */
static const struct row *find_task(const struct builder *builder, uint64_t id)
{
	size_t low = 0, high = builder->nr_tasks;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct row *task = &builder->table->rows[builder->tasks[middle]];

		if (task->id == id)
			return task;
		if (task->id < id)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

/*
 * Rows come in order of birth. A pid alone does not name a process, since pids are reused;
 * nor does tid == pid mark a new one, since a thread that execs takes its leader's tid.
 */
static uint64_t process_of(const struct builder *builder, const struct row *task, size_t sibling)
{
	const struct row *parent;

	if (task->pid == ID_NA)
		return COUNT_NA;
	if (sibling == NO_ROW)
		return task->id;
	parent = find_task(builder, task->parent);
	if (parent && parent->pid == task->pid)
		return parent->process;
	return task->tid != task->pid ? builder->table->rows[sibling].process : task->id;
}

/* The threads of a pool follow each other, and need no search. */
static void find_process(struct builder *builder, size_t index)
{
	struct row *rows = builder->table->rows, *task = &rows[index];
	const struct row *last = builder->nr_tasks ? &rows[builder->tasks[builder->nr_tasks - 1]] :
						     NULL;
	size_t sibling;

	if (last && last->pid == task->pid && last->parent == task->parent &&
	    task->tid != task->pid) {
		task->process = last->process;
		return;
	}
	sibling = index_get(builder->by_pid, task->pid);
	task->process = process_of(builder, task, sibling);
	if (task->pid != ID_NA && (sibling == NO_ROW || rows[sibling].process != task->process))
		index_put(builder->by_pid, task->pid, index);
}

static void identify_task(struct builder *builder, size_t index, const struct taskpmu_row *from)
{
	struct row *row = &builder->table->rows[index];

	row->id = from->id;
	row->parent = from->parent;
	row->pid = from->pid;
	row->tid = from->tid;
	row->ppid = from->ppid;
	row->state = from->state == TASKPMU_STATE_EXITED ? STATE_EXITED : STATE_LIVE;
	/* It lives on, but not among the chosen. */
	if (row->state == STATE_LIVE && !is_chosen(builder, from))
		row->state = STATE_NA;
	find_process(builder, index);
	builder->tasks[builder->nr_tasks++] = index;
}

static inline void put(const struct builder *builder, size_t row, int column, uint64_t value)
{
	if (builder->adds)
		table_add(builder->table, row, column, value);
	else
		table_set(builder->table, row, column, value);
}

static void set_hits(struct builder *builder, size_t row, const struct taskpmu_row *from)
{
	uint64_t calls = 0;

	for (int i = 0; i < NR_INTERRUPT_CLASSES; i++) {
		const struct taskpmu_tally *hit = &from->hit[i];

		calls += hit->calls;
		put(builder, row, builder->calls.hit[i], hit->calls);
		put(builder, row, builder->time.hit[i], hit->time_ns);
		for (uint32_t event = 0; event < from->nr_counts; event++)
			put(builder, row, builder->events[event].hit[i], hit->count[event]);
	}
	put(builder, row, COL_INTERRUPTS, calls);
}

static void put_tally(struct builder *builder, size_t row, const struct taskpmu_tally *tally)
{
	struct table *table = builder->table;

	if (tally->gap)
		table->rows[row].flags |= FLAG_GAP;
	if (tally->partial & builder->source->partial_events)
		table->rows[row].flags |= FLAG_PARTIAL;
	put(builder, row, COL_TIME_NS, tally->time_ns);
	for (uint32_t event = 0; event < builder->snapshot->nr_events; event++)
		put(builder, row, builder->events[event].own, tally->count[event]);
	if (row_kind_is_interrupt(table->rows[row].kind))
		put(builder, row, COL_INTERRUPTS, tally->calls);
}

static void put_counts(struct builder *builder, size_t row, const struct taskpmu_row *from)
{
	struct table *table = builder->table;

	if (from->flags & TASKPMU_ROW_STALE)
		table->rows[row].flags |= FLAG_STALE;
	put_tally(builder, row, &from->own);
	if (builder->source->options->monotonic)
		monotonic_mark_row(builder->source, table, row, from);
	if (row_kind_is_interrupt(table->rows[row].kind))
		return;
	put(builder, row, COL_FAULTS, from->faults);
	if (builder->migrations != NO_COLUMN)
		put(builder, row, builder->migrations, from->migrations);
	/* A CPU has these from cpu_events.c, and idle's switches are among them. */
	if (builder->by_cpu) {
		if (from->kind == TASKPMU_KIND_CPU_TASKS &&
		    builder->source->software & 1U << SOFTWARE_SWITCHES)
			put(builder, row, COL_SWITCHES, from->own.calls);
		return;
	}
	put(builder, row, COL_SWITCHES, from->own.calls);
	set_hits(builder, row, from);
	if (is_work(from) && builder->source->calibration)
		put(builder, row, builder->preemptions, from->preemptions);
	if (is_work(from) && builder->user_hits != NO_COLUMN)
		table_add(builder->table, row, builder->user_hits,
			  MAX(from->hit[CLASS_HARD].calls, from->kernel_hits) - from->kernel_hits);
}

/* The module knows by source only what hit all tasks, so the chosen ones get a row per class. */
static void add_classes(struct builder *builder, const struct taskpmu_row *from)
{
	static const enum row_kind kinds[] = { ROW_IRQ, ROW_SOFTIRQ, ROW_NMI };
	static const char *const names[] = { "interrupts", "softirqs", "NMI" };

	for (int i = 0; i < NR_INTERRUPT_CLASSES; i++) {
		size_t *row = &builder->by_class[i];

		if (!from->hit[i].calls && !from->hit[i].time_ns)
			continue;
		if (*row == NO_ROW)
			*row = table_add_row(builder->table, kinds[i], names[i]);
		put_tally(builder, *row, &from->hit[i]);
		if (from->flags & TASKPMU_ROW_STALE)
			builder->table->rows[*row].flags |= FLAG_STALE;
	}
}

/* The table's texts are unique, so an address stands for a path. */
static size_t place_row(struct builder *builder, const struct taskpmu_row *from)
{
	struct table *table = builder->table;
	bool by_user = builder->work == ROW_USER;
	const char *path = by_user ? NULL : table_intern(table, from->cgroup);
	uint64_t key = by_user ? from->uid : (uintptr_t)path;
	size_t row = index_get(builder->by_place, key);

	if (row != NO_ROW)
		return row;
	row = table_add_row(table, builder->work, path);
	index_put(builder->by_place, key, row);
	if (by_user && from->uid != TASKPMU_NO_UID) {
		g_autofree char *name = user_name(from->uid);

		table->rows[row].id = from->uid;
		table->rows[row].name = table_intern(table, name);
	}
	return row;
}

/* The parts of a task follow each other, and the last says what became of it. */
static size_t task_row(struct builder *builder, size_t part)
{
	const struct taskpmu_snapshot *snapshot = builder->snapshot;
	struct taskpmu_row *const *rows = snapshot->rows;
	struct table *table = builder->table;
	size_t row = builder->nr_tasks ? builder->tasks[builder->nr_tasks - 1] : NO_ROW;

	if (builder->source->chooses && row != NO_ROW && table->rows[row].id == rows[part]->id)
		return row;
	while (rows[part]->state == TASKPMU_STATE_MOVED && part + 1 < snapshot->nr_rows &&
	       rows[part + 1]->kind == TASKPMU_KIND_TASK && rows[part + 1]->id == rows[part]->id)
		part++;
	row = table_add_row(table, ROW_TASK, rows[part]->name);
	identify_task(builder, row, rows[part]);
	return row;
}

static void add_work(struct builder *builder, size_t index)
{
	const struct taskpmu_row *from = builder->snapshot->rows[index];
	size_t row;

	if (builder->work == ROW_TASK)
		row = task_row(builder, index);
	else if (builder->work == ROW_NAME)
		row = table_add_row(builder->table, ROW_NAME, from->name);
	else
		row = place_row(builder, from);
	put_counts(builder, row, from);
	if (builder->source->chooses)
		add_classes(builder, from);
	builder->has_work = true;
}

/* Where none of the chosen tasks ran, the counts are 0 and not unknown. */
static void add_zeroes(struct builder *builder)
{
	const struct filter *filter = builder->source->options->filter;
	uint64_t zeroes[TASKPMU_MAX_EVENTS] = {};
	struct taskpmu_row none = {
		.nr_counts = builder->snapshot->nr_events,
		.faults = builder->source->set->nr_cpus ? TASKPMU_NONE : 0,
		.migrations = builder->source->set->nr_cpus ? TASKPMU_NONE : 0,
		.own.count = zeroes,
	};

	for (int i = 0; i < NR_INTERRUPT_CLASSES; i++)
		none.hit[i].count = zeroes;
	for (size_t i = 0; filter && builder->work == ROW_CGROUP && i < filter->paths->len; i++) {
		none.cgroup = filter->paths->pdata[i];
		put_counts(builder, place_row(builder, &none), &none);
	}
	for (size_t i = 0; filter && builder->work == ROW_USER && i < filter->uids->len; i++) {
		none.uid = g_array_index(filter->uids, uint32_t, i);
		put_counts(builder, place_row(builder, &none), &none);
	}
	if (!g_hash_table_size(builder->by_place))
		put_counts(builder, table_add_row(builder->table, ROW_TOTAL, NULL), &none);
}

static void add_bucket(struct builder *builder, enum row_kind kind, const struct taskpmu_row *from)
{
	size_t index = table_add_row(builder->table, kind, name_of(builder, from));
	struct row *row = &builder->table->rows[index];
	bool is_dropped = from->kind == TASKPMU_KIND_DROPPED;

	row->cpu = from->cpu;
	if (kind != ROW_OVERFLOW)
		row->id = from->id;
	else
		row->flags = FLAG_OVERFLOW;
	/* The counts of dropped tasks may be a neighbour's. */
	if (is_dropped && (from->id == TASKPMU_NONE || builder->source->chooses))
		row->flags |= FLAG_PARTIAL;
	else
		put_counts(builder, index, from);
}

static void add_rows(struct builder *builder)
{
	for (size_t i = 0; i < builder->snapshot->nr_rows; i++) {
		const struct taskpmu_row *row = builder->snapshot->rows[i];
		enum row_kind kind = kind_of(builder, row);

		if (kind == NR_ROW_KINDS)
			continue;
		if (is_work(row))
			add_work(builder, i);
		else
			add_bucket(builder, kind, row);
		if (row->own.partial & TASKPMU_GAP_TIME && !builder->snapshot->grouped)
			builder->has_stretch_missing = true;
	}
	/* Such rows would vanish with the first work below them. */
	if (builder->source->chooses && !builder->has_work && !builder->source->options->monotonic)
		add_zeroes(builder);
}

/*
 * Over all CPUs, the sum is taken from the table, so that it checks what is printed.
 * But a CPU's tasks are only what is left of its counter, and would check nothing.
 */
static void add_balances(const struct builder *builder, unsigned int event)
{
	const struct taskpmu_snapshot *snapshot = builder->snapshot;
	int column = builder->events[event].own;
	struct table *table = builder->table;
	uint64_t counter, buckets, total = 0, printed = 0;

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct taskpmu_row *row = snapshot->rows[i];

		if (row->kind != TASKPMU_KIND_CPU_TOTAL ||
		    taskpmu_balance(snapshot, row->cpu, event, &counter, &buckets))
			continue;
		table_add_balance(table, column, row->cpu, counter, buckets);
		total += counter;
	}
	for (size_t row = 0; row < table->nr_rows; row++) {
		uint64_t count = table_get(table, row, column);

		printed += count == COUNT_NA ? 0 : count;
	}
	if (builder->by_cpu)
		taskpmu_balance(snapshot, TASKPMU_ALL_CPUS, event, &total, &printed);
	table_add_balance(table, column, ID_NA, total, printed);
}

struct table *rows_table(const struct rows_source *source, const struct taskpmu_snapshot *snapshot)
{
	struct builder builder = { source, snapshot, table_new() };

	builder.tasks = g_new(size_t, snapshot->nr_rows);
	builder.by_pid = index_new();
	builder.active = index_new();
	builder.by_place = index_new();
	for (int i = 0; i < NR_INTERRUPT_CLASSES; i++)
		builder.by_class[i] = NO_ROW;
	builder.adds = options_split_flag(source->options);
	builder.work = work_kind(source->options, snapshot);
	builder.by_cpu = grouping_is_by_cpus(source->options->by);
	builder.everything = source->chooses || options_scope(source->options) == SCOPE_SYSTEM;
	builder.table->meta.scope = source->scope;
	add_columns(&builder);
	if (builder.everything && !source->options->keep_idle)
		find_active_processes(&builder);
	else if (builder.work == ROW_TASK && !builder.by_cpu)
		table_expect_rows(builder.table, snapshot->nr_rows);
	add_rows(&builder);
	g_free(builder.tasks);
	g_hash_table_unref(builder.by_pid);
	g_hash_table_unref(builder.active);
	g_hash_table_unref(builder.by_place);
	omissions_add(source, snapshot, builder.table, builder.work, builder.has_stretch_missing);
	/* A CPU's row holds both its tasks and its interrupts, so there is nothing to move. */
	if (source->calibration && !builder.by_cpu)
		calibration_apply(source->calibration, source->set, builder.table);
	if (source->scope == SCOPE_SYSTEM && source->options->no_ipi)
		table_note(builder.table,
			   "--no-ipi gives no residual: CPUs are read at different moments");
	else if (source->scope == SCOPE_SYSTEM)
		for (uint32_t i = 0; i < snapshot->nr_events; i++)
			add_balances(&builder, i);
	table_sort(builder.table);
	return builder.table;
}
