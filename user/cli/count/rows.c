// SPDX-License-Identifier: GPL-2.0-only
/* From the module's rows to a table's. */
#include <inttypes.h>
#include <string.h>

#include "count/calibration.h"
#include "count/session.h"
#include "table/cost.h"
#include "table/index.h"

#define PARAMETERS "/sys/module/taskpmu/parameters/"

/* A column, and those of what interrupts of each class consumed of it. */
struct columns {
	int own, hit[NR_INTERRUPT_CLASSES];
};

struct builder {
	const struct rows_source *source;
	const struct taskpmu_snapshot *snapshot;
	struct table *table;
	struct columns time, calls, events[TASKPMU_MAX_EVENTS];
	int preemptions;
	GHashTable *by_serial, *by_pid; /* the latest task row with each */
	GHashTable *active;		/* the pids of processes that ran */
	bool by_cpu;
	bool has_stretch_missing;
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

	builder->time.own = COL_TIME_NS;
	builder->calls.own = COL_INTERRUPTS;
	for (uint32_t i = 0; i < set->nr_events; i++)
		builder->events[i].own = add_event_column(builder, &set->events[i]);
	add_cost_columns(builder->table, &builder->calls);
	add_cost_columns(builder->table, &builder->time);
	for (uint32_t i = 0; i < set->nr_events; i++)
		add_cost_columns(builder->table, &builder->events[i]);
	if (builder->source->calibration) {
		builder->preemptions = table_add_column(builder->table, PREEMPTIONS_COLUMN,
							COLUMN_COUNT, MERGE_SUM);
		builder->table->columns[builder->preemptions].detail = true;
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

static void find_active_processes(struct builder *builder)
{
	for (size_t i = 0; i < builder->snapshot->nr_rows; i++) {
		const struct taskpmu_row *row = builder->snapshot->rows[i];

		if (row->kind == TASKPMU_KIND_TASK && row->pid > 0 && !did_not_run(row))
			index_put(builder->active, row->pid, i);
	}
}

/* The kind of table row that @row becomes, or NR_ROW_KINDS if it is left out. */
static enum row_kind kind_of(const struct builder *builder, const struct taskpmu_row *row)
{
	const struct count_options *options = builder->source->options;
	bool everything = options_scope(options) == SCOPE_SYSTEM;

	switch (row->kind) {
	case TASKPMU_KIND_TASK:
		if (builder->by_cpu)
			return NR_ROW_KINDS;
		return everything && !options->keep_idle && is_needless(builder, row) ?
			       NR_ROW_KINDS :
			       ROW_TASK;
	case TASKPMU_KIND_DROPPED:
		return builder->by_cpu ? NR_ROW_KINDS : ROW_OVERFLOW;
	case TASKPMU_KIND_CPU_TASKS:
		return builder->by_cpu ? ROW_TASK : NR_ROW_KINDS;
	}
	if (is_blank(row))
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
		return everything || builder->snapshot->nr_untracked ? ROW_OVERFLOW : NR_ROW_KINDS;
	default:
		return NR_ROW_KINDS;
	}
}

static const char *name_of(const struct taskpmu_row *row)
{
	static const char *const names[] = {
		[TASKPMU_KIND_IRQ] = "unnamed",	    [TASKPMU_KIND_NMI] = "NMI",
		[TASKPMU_KIND_IDLE] = "idle",	    [TASKPMU_KIND_UNTRACKED] = "untracked",
		[TASKPMU_KIND_DROPPED] = "dropped",
	};

	if (*row->name || row->kind == TASKPMU_KIND_TASK)
		return row->name;
	return row->kind < ARRAY_SIZE(names) ? names[row->kind] : NULL;
}

/*
 * Rows come in order of birth. A pid alone does not name a process, since pids are reused;
 * nor does tid == pid mark a new one, since a thread that execs takes its leader's tid.
 */
static uint64_t process_of(const struct builder *builder, const struct row *task)
{
	const struct row *rows = builder->table->rows;
	size_t parent = index_get(builder->by_serial, task->parent);
	size_t sibling = index_get(builder->by_pid, task->pid);

	if (task->pid == ID_NA)
		return COUNT_NA;
	if (parent != NO_ROW && rows[parent].pid == task->pid)
		return rows[parent].process;
	return sibling != NO_ROW && task->tid != task->pid ? rows[sibling].process : task->id;
}

static void identify_task(struct builder *builder, size_t index, const struct taskpmu_row *from)
{
	struct row *row = &builder->table->rows[index];

	row->parent = from->parent;
	row->pid = from->pid;
	row->tid = from->tid;
	row->ppid = from->ppid;
	row->state = from->state == TASKPMU_STATE_EXITED ? STATE_EXITED : STATE_LIVE;
	row->process = process_of(builder, row);
	index_put(builder->by_serial, row->id, index);
	if (row->pid != ID_NA)
		index_put(builder->by_pid, row->pid, index);
}

static void set_hits(struct builder *builder, size_t row, const struct taskpmu_row *from)
{
	struct table *table = builder->table;

	for (int i = 0; i < NR_INTERRUPT_CLASSES; i++) {
		const struct taskpmu_tally *hit = &from->hit[i];

		table_add(table, row, COL_INTERRUPTS, hit->calls);
		table_set(table, row, builder->calls.hit[i], hit->calls);
		table_set(table, row, builder->time.hit[i], hit->time_ns);
		for (uint32_t event = 0; event < from->nr_counts; event++)
			table_set(table, row, builder->events[event].hit[i], hit->count[event]);
	}
}

static void add_row(struct builder *builder, enum row_kind kind, const struct taskpmu_row *from)
{
	struct table *table = builder->table;
	size_t index = table_add_row(table, kind, name_of(from));
	struct row *row = &table->rows[index];

	row->cpu = from->cpu;
	row->flags = (from->own.gap ? FLAG_GAP : 0) |
		     (from->own.partial & builder->source->partial_events ? FLAG_PARTIAL : 0) |
		     (from->flags & TASKPMU_ROW_STALE ? FLAG_STALE : 0) |
		     (kind == ROW_OVERFLOW ? FLAG_OVERFLOW : 0);
	if (from->kind == TASKPMU_KIND_DROPPED && from->id == TASKPMU_NONE) {
		row->flags |= FLAG_PARTIAL;
		return;
	}
	if (kind != ROW_OVERFLOW)
		row->id = from->id;
	if (from->kind == TASKPMU_KIND_TASK)
		identify_task(builder, index, from);

	table_set(table, index, COL_TIME_NS, from->own.time_ns);
	for (uint32_t event = 0; event < from->nr_counts; event++)
		table_set(table, index, builder->events[event].own, from->own.count[event]);
	if (row_kind_is_interrupt(kind)) {
		table_set(table, index, COL_INTERRUPTS, from->own.calls);
	} else if (!builder->by_cpu) {
		table_set(table, index, COL_SWITCHES, from->own.calls);
		table_set(table, index, COL_FAULTS, from->faults);
		set_hits(builder, index, from);
		if (from->kind == TASKPMU_KIND_TASK && builder->source->calibration)
			table_set(table, index, builder->preemptions, from->preemptions);
	}
}

static void note_dropped(const struct builder *builder, const struct taskpmu_row *row)
{
	if (row->id == TASKPMU_NONE)
		table_note(
			builder->table,
			"exited tasks may be missing: the module had no room for them, or cannot tell that they were in this user namespace");
	else
		table_note(
			builder->table,
			"%" PRIu64
			" exited tasks did not fit %s, and are summed in the row 'dropped'; %s " PARAMETERS
			"max_exited, then start the set again",
			row->id,
			builder->source->set->privileged ?
				"the module's queue" :
				"an ordinary user's quota, an eighth of the module's queue",
			builder->source->set->privileged ? "raise" : "have an administrator raise");
}

/* A row of NA, so that every total is flagged. */
static void add_missing(struct table *table, const char *name)
{
	size_t row = table_add_row(table, ROW_OVERFLOW, name);

	table->rows[row].flags = FLAG_PARTIAL;
}

static void note_omissions(const struct builder *builder)
{
	const struct taskpmu_snapshot *snapshot = builder->snapshot;
	const struct taskpmu_info *set = builder->source->set;
	struct table *table = builder->table;

	if (snapshot->nr_untracked) {
		table_note(table, "%" PRIu64 " tasks found no record%s", snapshot->nr_untracked,
			   set->privileged ?
				   ": the rows 'untracked' sum all such tasks of the machine" :
				   ", and are missing");
		if (snapshot->untracked_cause)
			table_note(table, "%s; %s", snapshot->untracked_cause,
				   snapshot->untracked_fix);
		if (builder->source->scope != SCOPE_SYSTEM)
			add_missing(table, "untracked");
	}
	if (snapshot->nr_withheld) {
		table_note(
			table,
			"%" PRIu64
			" setuid, privileged or non-dumpable %s missing: counting such programs needs root",
			snapshot->nr_withheld,
			snapshot->nr_withheld == 1 ? "task is" : "tasks are");
		add_missing(table, "withheld");
	}
	if (builder->source->lacks_children)
		add_missing(table, "children");
	if (builder->has_stretch_missing)
		table_note(
			table,
			"a task was setuid, privileged or non-dumpable for a while, and that stretch is missing: counting it needs root");
	/* "status" lists them always. Only a timer is frequent enough to bring up in every result. */
	if (strstr(set->untraced, "timer"))
		table_note(table, "these interrupts have no hook, and stay in tasks' counts: %s",
			   set->untraced);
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
	for (size_t row = 0; row < table->nr_rows; row++)
		printed += table_is_na(table, row, column) ? 0 : table_get(table, row, column);
	if (builder->by_cpu)
		taskpmu_balance(snapshot, TASKPMU_ALL_CPUS, event, &total, &printed);
	table_add_balance(table, column, ID_NA, total, printed);
}

struct table *rows_table(const struct rows_source *source, const struct taskpmu_snapshot *snapshot)
{
	struct builder builder = { source, snapshot, table_new() };

	builder.by_serial = index_new();
	builder.by_pid = index_new();
	builder.active = index_new();
	builder.by_cpu = source->options->by == BY_CPU;
	builder.table->meta.scope = source->scope;
	add_columns(&builder);
	find_active_processes(&builder);
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct taskpmu_row *row = snapshot->rows[i];
		enum row_kind kind = kind_of(&builder, row);

		if (kind == NR_ROW_KINDS)
			continue;
		add_row(&builder, kind, row);
		if (row->kind == TASKPMU_KIND_DROPPED)
			note_dropped(&builder, row);
		builder.has_stretch_missing |= row->own.partial & TASKPMU_GAP_TIME;
	}
	g_hash_table_unref(builder.by_serial);
	g_hash_table_unref(builder.by_pid);
	g_hash_table_unref(builder.active);
	note_omissions(&builder);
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
