// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "table/group.h"
#include "table/index.h"

const char *const grouping_names[NR_GROUPINGS] = {
	"thread", "process", "name", "total",  "cpu",		"region",	   "function",
	"cgroup", "user",    "core", "socket", "region-thread", "function-thread",
};

/* Rows with equal identities and equal key columns become one row. */
struct identity {
	enum row_kind kind;
	uint64_t id;
	int number;
	const char *name;
};

struct grouper {
	const struct table *from;
	enum grouping by;
	bool keep_keys;
	bool only_code; /* the table has nothing but regions or functions */
	bool has_interrupts;
};

static bool in_total(const struct grouper *grouper, enum row_kind kind)
{
	/* Regions and functions are parts of tasks, which would count twice. */
	if (row_kind_is_code(kind))
		return grouper->only_code;
	return grouper->from->meta.scope == SCOPE_SYSTEM ||
	       !(row_kind_is_interrupt(kind) || kind == ROW_IDLE);
}

/* Returns false for a row that the grouping leaves out. */
static bool identify(const struct grouper *grouper, size_t index, struct identity *identity)
{
	const struct row *row = &grouper->from->rows[index];

	*identity = (struct identity){ row->kind, COUNT_NA, ID_NA, NULL };
	if (grouper->by == BY_TOTAL || grouper->by == BY_CPU) {
		identity->kind = grouper->by == BY_CPU ? ROW_CPU : ROW_TOTAL;
		identity->number = grouper->by == BY_CPU ? row->cpu : ID_NA;
		return in_total(grouper, row->kind);
	}
	if (row_kind_is_code(row->kind) || grouping_is_by_code(grouper->by)) {
		identity->name = row->name;
		if (grouping_is_by_code_and_thread(grouper->by)) {
			identity->id = row->id;
			identity->number = row->tid;
		}
		return grouping_is_by_code(grouper->by) ?
			       row->kind == grouping_code_kind(grouper->by) :
			       grouper->only_code;
	}
	if (!row_kind_is_task(row->kind)) {
		identity->id = row->id;
		identity->name = row->name;
		identity->number = row->kind == ROW_CPU ? row->cpu : ID_NA;
		return true;
	}
	if (grouper->by == BY_NAME) {
		identity->kind = ROW_NAME;
		identity->name = row->name;
		return true;
	}
	identity->kind = ROW_PROCESS;
	identity->id = row->kind == ROW_PROCESS ? row->id : row->process;
	if (identity->id != COUNT_NA)
		return true;
	identity->number = row->pid;
	/* With no process known, as outside our pid namespace, a task stands alone. */
	if (row->pid == ID_NA)
		*identity = (struct identity){ ROW_PROCESS, row->id, row->tid, row->name };
	return true;
}

static bool same_cell(const struct table *a, size_t a_row, const struct table *b, size_t b_row,
		      int column)
{
	long double x = table_get_exact(a, a_row, column), y = table_get_exact(b, b_row, column);

	return (x == y || (isnan(x) && isnan(y))) &&
	       !g_strcmp0(table_get_text(a, a_row, column), table_get_text(b, b_row, column));
}

static bool same_keys(const struct table *table, size_t a, size_t b)
{
	for (int column = 0; column < table->nr_columns; column++) {
		if (table->columns[column].merge == MERGE_KEY &&
		    !same_cell(table, a, table, b, column))
			return false;
	}
	return true;
}

size_t table_key_run_end(const struct table *table, size_t row)
{
	size_t end = row + 1;

	while (end < table->nr_rows && same_keys(table, row, end))
		end++;
	return end;
}

uint64_t table_hash_keys(const struct table *table, size_t row, uint64_t hash)
{
	for (int column = 0; column < table->nr_columns; column++) {
		if (table->columns[column].merge != MERGE_KEY)
			continue;
		hash = hash_u64(hash, table_get(table, row, column));
		hash = hash_text(hash, table_get_text(table, row, column));
	}
	return hash;
}

static bool same_group(const struct grouper *grouper, const struct identity *identity, size_t row,
		       size_t other_row)
{
	struct identity other;

	return identify(grouper, other_row, &other) && identity->kind == other.kind &&
	       identity->id == other.id && identity->number == other.number &&
	       (identity->name == other.name || !g_strcmp0(identity->name, other.name)) &&
	       (!grouper->keep_keys || same_keys(grouper->from, row, other_row));
}

static void merge_cell(struct table *table, size_t row, const struct table *from, size_t from_row,
		       int column)
{
	const struct column *own = &table->columns[column];
	double value = table_get_ratio(table, row, column);
	double other = table_get_ratio(from, from_row, column);

	if (own->merge == MERGE_SAME || own->merge == MERGE_KEY || own->type == COLUMN_TEXT) {
		if (!same_cell(table, row, from, from_row, column))
			table_copy_cell(table, row, column, from, from_row, NO_COLUMN);
		return;
	}
	if (own->event && isnan(value) != isnan(other))
		table->rows[row].flags |= FLAG_PARTIAL;
	if (isnan(other))
		return;
	if (own->merge == MERGE_SUM && own->type == COLUMN_COUNT)
		table_add(table, row, column, table_get(from, from_row, column));
	else if (own->merge == MERGE_SUM)
		table_set_ratio(table, row, column, isnan(value) ? other : value + other);
	else if (isnan(value) || (own->merge == MERGE_MIN ? other < value : other > value))
		table_copy_cell(table, row, column, from, from_row, column);
}

/* ChampSim gives this rate without the count behind it, so it is weighted by the instructions. */
static double merged_mpki(const struct table *a, size_t a_row, const struct table *b, size_t b_row,
			  int column)
{
	double a_rate = table_get_ratio(a, a_row, column),
	       a_size = table_get_ratio(a, a_row, COL_INSTR);
	double b_rate = table_get_ratio(b, b_row, column),
	       b_size = table_get_ratio(b, b_row, COL_INSTR);

	if (a_rate == b_rate || (isnan(b_rate) && !(b_size > 0)))
		return a_rate;
	if (isnan(a_rate) && !(a_size > 0))
		return b_rate;
	return ratio_of(a_rate * a_size + b_rate * b_size, a_size + b_size);
}

/* Adds from the row @first on, while the counts are known and fit. Returns where it stopped. */
static size_t add_plain_counts(struct table *table, size_t row, const struct table *from,
			       size_t first, size_t end, int column)
{
	const struct column *parts = &from->columns[column];
	const union cell *cells = parts->cells;
	uint64_t sum = table_get(table, row, column);

	if (table->columns[column].merge != MERGE_SUM || parts->type != COLUMN_COUNT ||
	    sum == COUNT_NA)
		return first;
	end = MIN(end, parts->nr_cells);
	for (; first < end && cells[first].count < COUNT_NA - sum; first++)
		sum += cells[first].count;
	table_set(table, row, column, sum);
	return first;
}

/* A column at a time, since a total has many rows. */
static void merge_cells(struct table *table, size_t row, const struct table *from, size_t first,
			size_t end)
{
	for (size_t i = first; i < end; i++)
		table->rows[row].flags |= from->rows[i].flags;
	for (int column = 0; column < from->nr_columns; column++) {
		if (table->columns[column].formula) {
			table_set_ratio(table, row, column, NAN);
		} else if (table->columns[column].cells || from->columns[column].cells) {
			for (size_t i = first;
			     (i = add_plain_counts(table, row, from, i, end, column)) < end; i++)
				merge_cell(table, row, from, i, column);
		}
	}
}

static void merge_rows(struct table *table, size_t row, const struct table *from, size_t first,
		       size_t end)
{
	int mpki = table_find_column(from, "BRANCH_MPKI");

	if (mpki == NO_COLUMN || table->columns[mpki].type != COLUMN_RATIO ||
	    table->columns[mpki].formula) {
		merge_cells(table, row, from, first, end);
		return;
	}
	for (size_t i = first; i < end; i++) {
		double rate = merged_mpki(table, row, from, i, mpki);

		merge_cells(table, row, from, i, i + 1);
		table_set_ratio(table, row, mpki, rate);
	}
}

void table_merge_row(struct table *table, size_t row, const struct table *from, size_t from_row)
{
	merge_rows(table, row, from, from_row, from_row + 1);
}

GHashTable *table_index(const struct table *table, row_key key)
{
	GHashTable *index = index_new();

	for (size_t row = 0; row < table->nr_rows; row++)
		index_put(index, key(&table->rows[row]), row);
	return index;
}

static uint64_t thread_serial(const struct row *row)
{
	return row->kind == ROW_TASK ? row->id : COUNT_NA;
}

GHashTable *table_index_threads(const struct table *table)
{
	GHashTable *index = table_index(table, thread_serial);

	index_put(index, COUNT_NA, NO_ROW);
	return index;
}

void table_fold(struct table *table, row_key key)
{
	g_autofree size_t *sums = g_new(size_t, table->nr_rows);
	g_autoptr(GHashTable) index = index_new();
	size_t count = 0;

	for (size_t row = 0; row < table->nr_rows; row++) {
		size_t sum = index_get(index, key(&table->rows[row]));

		if (sum == NO_ROW) {
			index_put(index, key(&table->rows[row]), row);
			sums[count++] = row;
			continue;
		}
		table_merge_row(table, sum, table, row);
		if (table->rows[row].name)
			table->rows[sum].name = table->rows[row].name;
	}
	if (count < table->nr_rows)
		table_select(table, sums, count);
}

/* Turns a copy of a group's first row into the group's row. */
static void relabel(struct row *row, const struct identity *identity)
{
	struct row first = *row;

	row->kind = identity->kind;
	row->id = identity->id;
	row->tid = ID_NA;
	row->cpu = identity->kind == ROW_CPU ? identity->number : ID_NA;
	if (identity->kind == ROW_PROCESS)
		return;
	row->name = identity->name ? first.name : NULL;
	row->pid = ID_NA;
	row->ppid = ID_NA;
	row->parent = COUNT_NA;
	row->process = COUNT_NA;
	row->state = STATE_NA;
}

static void join_process(struct row *process, const struct row *thread)
{
	if (thread->state == STATE_LIVE)
		process->state = STATE_LIVE;
	if (thread->tid == thread->pid && thread->name) {
		process->name = thread->name;
		process->ppid = thread->ppid;
	}
}

/* A process's parent is so far the thread that created it: make it that thread's process. */
static void link_processes(struct table *table, const struct table *threads)
{
	g_autoptr(GHashTable) by_serial = table_index_threads(threads);

	for (size_t i = 0; i < table->nr_rows; i++) {
		struct row *row = &table->rows[i];
		size_t parent = index_get(by_serial, row->parent);

		if (parent != NO_ROW)
			row->parent = threads->rows[parent].process;
	}
}

/* Where interrupt rows are summed with the tasks that they hit, each call counts once. */
static void uncount_hits(const struct grouper *grouper, struct table *table, size_t group,
			 size_t row)
{
	uint64_t hits = table_get(grouper->from, row, COL_INTERRUPTS);

	if ((grouper->by == BY_TOTAL || grouper->by == BY_CPU) && grouper->has_interrupts &&
	    grouper->from->meta.scope == SCOPE_SYSTEM && hits != COUNT_NA &&
	    !row_kind_is_interrupt(grouper->from->rows[row].kind))
		table_set(table, group, COL_INTERRUPTS,
			  table_get(table, group, COL_INTERRUPTS) - hits);
}

/* Inclusive counts overlap. Together the rows include what each has exclusively. */
static void total_inclusive(struct table *totals)
{
	for (int column = 0; column < totals->nr_columns; column++) {
		g_autofree char *name = g_strconcat(totals->columns[column].name, INCLUSIVE_SUFFIX,
						    NULL);
		int inclusive = table_find_column(totals, name);

		for (size_t row = 0; inclusive != NO_COLUMN && row < totals->nr_rows; row++) {
			if (totals->columns[inclusive].type == totals->columns[column].type)
				table_copy_cell(totals, row, inclusive, totals, row, column);
		}
	}
}

static struct table *group_rows(const struct table *from, enum grouping by, bool keep_keys)
{
	struct grouper grouper = { from, by, keep_keys, .only_code = true };
	struct table *table = table_new_like(from);
	g_autofree size_t *first_rows = g_new0(size_t, from->nr_rows);
	g_autoptr(GHashTable) groups = index_new();

	for (size_t row = 0; row < from->nr_rows; row++) {
		grouper.only_code &= row_kind_is_code(from->rows[row].kind);
		grouper.has_interrupts |= row_kind_is_interrupt(from->rows[row].kind);
	}
	for (size_t row = 0, end; row < from->nr_rows; row = end) {
		struct identity identity;
		size_t group, unmerged = row;
		uint64_t hash;

		end = row + 1;
		if (!identify(&grouper, row, &identity))
			continue;
		while (end < from->nr_rows && same_group(&grouper, &identity, row, end))
			end++;
		hash = hash_u64(hash_u64(identity.kind, identity.id), identity.number);
		hash = hash_text(hash, identity.name);
		if (keep_keys)
			hash = table_hash_keys(from, row, hash);
		while ((group = index_get(groups, hash)) != NO_ROW &&
		       !same_group(&grouper, &identity, row, first_rows[group]))
			hash++;
		if (group == NO_ROW) {
			group = table_copy_row(table, from, unmerged++);
			if (!grouping_is_by_code_and_thread(by))
				relabel(&table->rows[group], &identity);
			first_rows[group] = row;
			index_put(groups, hash, group);
		}
		if (unmerged < end)
			merge_rows(table, group, from, unmerged, end);
		for (size_t i = row; i < end; i++) {
			if (identity.kind == ROW_PROCESS)
				join_process(&table->rows[group], &from->rows[i]);
			uncount_hits(&grouper, table, group, i);
		}
	}
	if (by == BY_TOTAL && grouper.only_code)
		total_inclusive(table);
	return table;
}

struct table *table_total(const struct table *table)
{
	struct table *total = group_rows(table, BY_TOTAL, false);

	if (!total->nr_rows)
		table_add_row(total, ROW_TOTAL, NULL);
	return total;
}

static bool has_tasks(const struct table *table)
{
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (row_kind_is_task(table->rows[row].kind))
			return true;
	}
	return false;
}

/*
 * Nothing says which process or name the tasks in an overflow row had, so any may lack some.
 * Rows that came grouped have their flags already.
 */
static void flag_incomplete(struct table *table)
{
	g_autoptr(GHashTable) overflows = index_new();

	for (size_t row = 0; row < table->nr_rows; row++) {
		if (table->rows[row].kind == ROW_OVERFLOW)
			index_put(overflows, table_hash_keys(table, row, 0), row);
	}
	for (size_t row = 0; g_hash_table_size(overflows) && row < table->nr_rows; row++) {
		struct row *group = &table->rows[row];

		if ((group->kind == ROW_PROCESS || group->kind == ROW_NAME) &&
		    index_get(overflows, table_hash_keys(table, row, 0)) != NO_ROW)
			group->flags |= FLAG_PARTIAL;
	}
}

/* A run in which nothing ran has such a row in any grouping. */
static bool is_empty_total(const struct table *table, size_t row)
{
	for (int column = 0; column < table->nr_columns; column++) {
		if (table->columns[column].merge == MERGE_SUM &&
		    table_get_ratio(table, row, column) > 0)
			return false;
	}
	return table->rows[row].kind == ROW_TOTAL;
}

bool table_check_grouping(const struct table *table, enum grouping by, const char *origin)
{
	static const enum row_kind kinds[NR_GROUPINGS] = {
		[BY_CGROUP] = ROW_CGROUP,
		[BY_USER] = ROW_USER,
		[BY_CORE] = ROW_CORE,
		[BY_SOCKET] = ROW_SOCKET,
	};
	enum row_kind wanted = kinds[by];

	for (size_t row = 0; grouping_is_counted(by) && row < table->nr_rows; row++) {
		enum row_kind kind = table->rows[row].kind;

		if (kind == wanted || row_kind_is_interrupt(kind) || kind == ROW_IDLE ||
		    kind == ROW_OVERFLOW || is_empty_total(table, row))
			continue;
		diag_error("'%s' has no %ss: its rows are of the kind %s", origin,
			   row_kind_names[wanted], row_kind_names[kind]);
		diag_fix("give --by %s when you count, with stat, record or dump",
			 grouping_names[by]);
		return false;
	}
	return true;
}

struct table *table_group(const struct table *table, enum grouping by)
{
	struct table *grouped = by == BY_THREAD ? table_copy(table) : group_rows(table, by, true);

	if (by == BY_PROCESS)
		link_processes(grouped, table);
	if ((by == BY_PROCESS || by == BY_NAME) && has_tasks(table))
		flag_incomplete(grouped);
	if (by == BY_CPU)
		table_sort(grouped);
	return grouped;
}
