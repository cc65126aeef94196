// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/outline.h"
#include "table/group.h"
#include "table/index.h"

#define NAME_WIDTH     40
#define FUNCTION_WIDTH 60
#define PATH_WIDTH     100
#define DEPTH_LIMIT    10
#define INTERRUPT_ROWS 10

/* The rows of one part of the table, such as the tasks or the interrupts. */
struct section {
	struct outline *outline;
	const struct table *from;
	size_t *rows; /* those shown come first */
	size_t count, shown;
	int weight; /* the column that says which rows are largest */
};

static bool is_work(enum row_kind kind)
{
	return !row_kind_is_interrupt(kind) && kind != ROW_IDLE && kind != ROW_TOTAL;
}

static bool is_idle(enum row_kind kind)
{
	return kind == ROW_IDLE;
}

static int weight_column(const struct table *table)
{
	static const int preferred[] = { COL_TIME_NS, COL_CYCLES, COL_INSTR };

	for (size_t i = 0; i < ARRAY_SIZE(preferred); i++) {
		if (table_column_has_values(table, preferred[i]))
			return preferred[i];
	}
	for (int column = COL_FIRST_KEY; column < table->nr_columns; column++) {
		if (table->columns[column].type == COLUMN_COUNT &&
		    table->columns[column].merge == MERGE_SUM &&
		    table_column_has_values(table, column))
			return column;
	}
	return NO_COLUMN;
}

static int largest_first(const void *left, const void *right, void *context)
{
	const struct section *section = context;
	size_t a = *(const size_t *)left, b = *(const size_t *)right;
	/* Adding one wraps NA round to the smallest weight. */
	int order = COMPARE(table_get(section->from, b, section->weight) + 1,
			    table_get(section->from, a, section->weight) + 1);

	return order ? order : COMPARE(a, b);
}

static int first_born_first(const void *left, const void *right)
{
	return COMPARE(*(const size_t *)left, *(const size_t *)right);
}

static void limit_rows(struct section *section, size_t max_rows)
{
	/* A line that sums one row might as well name it. */
	section->shown = section->count && section->count - 1 > max_rows ? max_rows :
									   section->count;
}

static struct section select_rows(struct outline *outline, const struct table *from,
				  bool (*belongs)(enum row_kind kind), size_t max_rows)
{
	struct section section = { outline, from, .weight = weight_column(from) };

	section.rows = g_new(size_t, from->nr_rows + 1);
	for (size_t row = 0; row < from->nr_rows; row++) {
		if (belongs(from->rows[row].kind))
			section.rows[section.count++] = row;
	}
	qsort_r(section.rows, section.count, sizeof(*section.rows), largest_first, &section);
	limit_rows(&section, max_rows);
	return section;
}

static struct outline_line *add_line(struct outline *outline, size_t row, const char *label,
				     const char *id)
{
	struct outline_line line = { row, NO_ROW, table_intern(outline->table, label),
				     table_intern(outline->table, id),
				     row == NO_ROW ? GRID_HEADING : GRID_PLAIN };

	g_array_append_val(outline->lines, line);
	return outline_line(outline, outline->lines->len - 1);
}

static bool is_extra_thread(const struct row *row)
{
	return row->kind == ROW_TASK && row->pid > 0 && row->tid > 0 && row->tid != row->pid;
}

static char *label_of(const struct row *row)
{
	g_autofree char *name = NULL;

	if (row->kind == ROW_CPU && row->cpu != ID_NA)
		return g_strdup_printf("CPU %d", row->cpu);
	if (!row->name && row_kind_is_place(row->kind))
		return g_strdup("(outside this namespace)");
	if (!row->name)
		return g_strdup(row_kind_names[row->kind]);
	name = text_display(row->name, row->kind == ROW_FUNCTION ? FUNCTION_WIDTH : NAME_WIDTH);
	return is_extra_thread(row) ? g_strdup_printf("{%s}", name) : g_steal_pointer(&name);
}

static char *id_of(const struct row *row)
{
	int id = row->kind == ROW_TASK || row_kind_is_code(row->kind) ? row->tid : row->pid;

	if (row->kind == ROW_IRQ && row->id != COUNT_NA)
		return g_strdup_printf("irq %" PRIu64, row->id);
	if (row->kind == ROW_USER && row->id != COUNT_NA)
		return g_strdup_printf("%" PRIu64, row->id);
	if (row_kind_is_interrupt(row->kind))
		return g_strdup(row->kind == ROW_SOFTIRQ ? "soft" : row_kind_names[row->kind]);
	return id == ID_NA ? NULL : g_strdup_printf("%d", id);
}

static void add_rows(const struct section *section)
{
	struct outline *outline = section->outline;

	for (size_t i = 0; i < section->shown; i++) {
		const struct row *row = &section->from->rows[section->rows[i]];
		g_autofree char *label = label_of(row), *id = id_of(row);

		add_line(outline, table_copy_row(outline->table, section->from, section->rows[i]),
			 label, id);
	}
}

/* A line that sums the section's rows from @first on. */
static struct outline_line *add_sum(const struct section *section, size_t first, const char *label)
{
	struct table *table = section->outline->table;
	size_t sum = table_copy_row(table, section->from, section->rows[first]);

	for (size_t i = first + 1; i < section->count; i++)
		table_merge_row(table, sum, section->from, section->rows[i]);
	return add_line(section->outline, sum, label, NULL);
}

static void add_rest(const struct section *section)
{
	char number[NUMBER_SIZE];
	g_autofree char *label = g_strdup_printf(
		"(%s more)", number_grouped(number, section->count - section->shown));

	if (section->shown < section->count) {
		add_sum(section, section->shown, label);
		section->outline->hides_rows = true;
	}
}

struct node {
	size_t parent; /* a row */
	size_t line;   /* its own line, then the line that its children hang from */
	size_t depth;  /* of that line, plus one; 0 until known */
	bool visiting;
};

/* Threads hang from their process, and processes from their creator. Files give only pids. */
static void find_parents(const struct table *table, struct node *nodes)
{
	g_autoptr(GHashTable) by_serial = index_new();
	g_autoptr(GHashTable) by_pid = index_new();

	for (size_t i = 0; i < table->nr_rows; i++) {
		const struct row *row = &table->rows[i];

		if (!row_kind_is_task(row->kind))
			continue;
		if (row->id != COUNT_NA)
			index_put(by_serial, row->id, i);
		if (row->pid > 0 && !is_extra_thread(row))
			index_put(by_pid, row->pid, i);
	}
	for (size_t i = 0; i < table->nr_rows; i++) {
		const struct row *row = &table->rows[i];
		bool is_thread = is_extra_thread(row);
		uint64_t serial = is_thread ? row->process : row->parent;

		nodes[i] = (struct node){ .line = NO_ROW };
		if (serial != COUNT_NA)
			nodes[i].parent = index_get(by_serial, serial);
		else
			nodes[i].parent = index_get(by_pid, is_thread ? row->pid : row->ppid);
	}
}

/* Hangs @row from its nearest shown ancestor. A cycle, which reused pids can form, is broken. */
static void hang(struct outline *outline, struct node *nodes, size_t *stack, size_t row)
{
	struct node above = { .line = NO_ROW, .depth = 1 };
	size_t height = 0;

	for (; row != NO_ROW && !nodes[row].visiting; row = nodes[row].parent) {
		nodes[row].visiting = true;
		stack[height++] = row;
	}
	if (row != NO_ROW && nodes[row].depth)
		above = nodes[row];
	while (height) {
		struct node *node = &nodes[stack[--height]];

		if (node->line != NO_ROW) {
			outline_line(outline, node->line)->parent = above.line;
			if (above.depth <= DEPTH_LIMIT)
				above = (struct node){ .line = node->line,
						       .depth = above.depth + 1 };
		}
		node->line = above.line;
		node->depth = above.depth;
	}
}

static void add_tree(struct section *section)
{
	g_autofree struct node *nodes = g_new(struct node, section->from->nr_rows);
	g_autofree size_t *stack = g_new(size_t, section->from->nr_rows);
	size_t first_line = section->outline->lines->len;

	/* The first row is the root, which is worth a line however small it is. */
	for (size_t i = section->shown; i < section->count && section->shown > 1; i++) {
		if (!section->rows[i]) {
			section->rows[i] = section->rows[section->shown - 1];
			section->rows[section->shown - 1] = 0;
		}
	}
	qsort(section->rows, section->shown, sizeof(*section->rows), first_born_first);
	add_rows(section);
	find_parents(section->from, nodes);
	for (size_t i = 0; i < section->shown; i++)
		nodes[section->rows[i]].line = first_line + i;
	for (size_t i = 0; i < section->shown; i++)
		hang(section->outline, nodes, stack, section->rows[i]);
}

/* Some of a section's rows. */
static struct section slice(const struct section *section, size_t first, size_t count)
{
	return (struct section){ section->outline, section->from, section->rows + first, count };
}

static const char *path_at(const struct section *section, size_t i)
{
	return section->from->rows[section->rows[i]].name;
}

/* With the slash before all other bytes, a cgroup is followed by those below it. */
static int by_path(const void *left, const void *right, void *table)
{
	const struct row *rows = ((const struct table *)table)->rows;
	const unsigned char *a = (const unsigned char *)rows[*(const size_t *)left].name;
	const unsigned char *b = (const unsigned char *)rows[*(const size_t *)right].name;

	while (*a && *a == *b)
		a++, b++;
	return COMPARE(*a == '/' ? 1 : 2 * *a, *b == '/' ? 1 : 2 * *b);
}

static bool shares_start(const char *path, const char *other, size_t length)
{
	return !strncmp(path, other, length) && (!other[length] || other[length] == '/');
}

/* Hangs the sorted rows of @tree, whose paths agree for @length bytes, from the last line. */
static void add_branches(const struct section *tree, const bool *shown, size_t length, size_t depth)
{
	size_t line = tree->outline->lines->len - 1, next = 0;
	g_autofree size_t *hidden = g_new(size_t, tree->count);
	struct section rest = { tree->outline, tree->from, hidden };

	while (next < tree->count && strlen(path_at(tree, next)) <= MAX(length, 1))
		next++;
	if (next && next < tree->count) {
		struct section own = slice(tree, 0, next);

		add_sum(&own, 0, "(itself)")->parent = line;
	}
	while (next < tree->count) {
		const char *path = path_at(tree, next), *name = path + length + 1;
		size_t end = depth < DEPTH_LIMIT ? length + 1 + strcspn(name, "/") : strlen(path);
		g_autofree char *text = g_strndup(name, end - length - 1);
		g_autofree char *label = text_display(*text ? text : "/", PATH_WIDTH);
		struct section branch = slice(tree, next, 0);
		bool listed = false;

		do
			listed |= shown[branch.rows[branch.count++]];
		while (++next < tree->count && depth < DEPTH_LIMIT &&
		       shares_start(path, path_at(tree, next), end));
		if (listed) {
			add_sum(&branch, 0, label)->parent = line;
			add_branches(&branch, shown, end, depth + 1);
		}
		for (size_t i = 0; !listed && i < branch.count; i++)
			hidden[rest.count++] = branch.rows[i];
	}
	add_rest(&rest);
	if (rest.count)
		outline_line(tree->outline, tree->outline->lines->len - 1)->parent = line;
}

/* The length of the deepest path that all sorted rows of @tree are in; 0 for the root. */
static size_t common_length(const struct section *tree)
{
	const char *first = path_at(tree, 0), *last = path_at(tree, tree->count - 1);
	size_t length = 0;

	while (first[length] && first[length] == last[length])
		length++;
	while (length && !(shares_start(first, first, length) && shares_start(first, last, length)))
		length--;
	return length > 1 ? length : 0;
}

/* Each line of the tree sums all below it. Rows that have no path follow it. */
static void add_cgroups(const struct section *section)
{
	g_autofree bool *shown = g_new0(bool, section->from->nr_rows);
	g_autofree size_t *paths = g_new(size_t, section->count);
	g_autofree size_t *strays = g_new(size_t, section->count);
	struct section tree = { section->outline, section->from, paths };
	struct section others = { section->outline, section->from, strays };

	for (size_t i = 0; i < section->count; i++) {
		const struct row *row = &section->from->rows[section->rows[i]];

		shown[section->rows[i]] = i < section->shown;
		if (row->kind == ROW_CGROUP && row->name && *row->name == '/') {
			paths[tree.count++] = section->rows[i];
			continue;
		}
		strays[others.count++] = section->rows[i];
		others.shown += i < section->shown;
	}
	qsort_r(paths, tree.count, sizeof(*paths), by_path, (void *)section->from);
	if (tree.count) {
		size_t length = common_length(&tree);
		g_autofree char *top = g_strndup(path_at(&tree, 0), MAX(length, 1));
		g_autofree char *label = text_display(top, PATH_WIDTH);

		add_sum(&tree, 0, label);
		add_branches(&tree, shown, length, 1);
	}
	add_rows(&others);
	add_rest(&others);
}

static const char *heading_of(enum row_kind kind)
{
	static const char *const headings[NR_ROW_KINDS] = {
		[ROW_PROCESS] = "PROCESS", [ROW_NAME] = "NAME",		[ROW_CPU] = "CPU",
		[ROW_REGION] = "REGION",   [ROW_FUNCTION] = "FUNCTION", [ROW_CGROUP] = "CGROUP",
		[ROW_USER] = "USER",	   [ROW_CORE] = "CORE",		[ROW_SOCKET] = "SOCKET",
	};

	return headings[kind] ? headings[kind] : "TASK";
}

static void add_work(struct section *section)
{
	static const char *const ids[NR_ROW_KINDS] = {
		[ROW_TASK] = "TID",
		[ROW_PROCESS] = "PID",
		[ROW_USER] = "UID",
	};
	enum row_kind kind = section->from->rows[0].kind;
	bool is_tree = row_kind_is_task(kind);
	bool has_threads = row_kind_is_code(kind) && section->from->rows[0].tid != ID_NA;

	add_line(section->outline, NO_ROW, heading_of(kind), ids[has_threads ? ROW_TASK : kind]);
	if (kind == ROW_CGROUP) {
		add_cgroups(section);
		return;
	}
	if (row_kind_is_cpus(kind)) {
		section->shown = section->count;
		qsort(section->rows, section->count, sizeof(*section->rows), first_born_first);
	}
	if (is_tree && section->from->meta.scope != SCOPE_SYSTEM)
		add_tree(section);
	else
		add_rows(section);
	add_rest(section);
}

static void add_total(struct outline *outline, const struct table *total)
{
	size_t row = table_add_row(outline->table, ROW_TOTAL, NULL);

	outline->table->rows[row].flags = total->rows[0].flags;
	for (int column = 0; column < outline->table->nr_columns; column++)
		table_copy_cell(outline->table, row, column, total, 0,
				table_find_column(total, outline->table->columns[column].name));
	add_line(outline, row, "total", NULL)->style = GRID_SUM;
}

/* Interrupts and idle, each summed over the CPUs. */
static struct table *merge_cpus(const struct table *rows)
{
	g_autoptr(table_t) buckets = table_new_like(rows);

	for (size_t row = 0; row < rows->nr_rows; row++) {
		if (row_kind_is_interrupt(rows->rows[row].kind) || is_idle(rows->rows[row].kind))
			table_copy_row(buckets, rows, row);
	}
	return table_group(buckets, BY_NAME);
}

/* Interrupts run in the kernel, so in user-mode events they have nothing but zeroes. */
static bool counted_nothing(const struct table *table, size_t row)
{
	bool has_zero = false;

	for (int column = 0; column < table->nr_columns; column++) {
		if (!table->columns[column].event || table_is_na(table, row, column))
			continue;
		if (table_get_ratio(table, row, column) != 0)
			return false;
		has_zero = true;
	}
	return has_zero && !(table->rows[row].flags & (FLAG_GAP | FLAG_PARTIAL));
}

/* Those that counted nothing are only in the sum, which a machine's total needs for its time. */
static void add_interrupts(const struct section *all, size_t max_rows, bool needs_sum)
{
	g_autofree size_t *rows = g_new(size_t, all->count + 1);
	struct section listed = { all->outline, all->from, rows };

	for (size_t i = 0; i < all->count; i++) {
		if (max_rows == SIZE_MAX || !counted_nothing(all->from, all->rows[i]))
			rows[listed.count++] = all->rows[i];
	}
	if (!listed.count && !needs_sum)
		return;
	limit_rows(&listed, MAX(max_rows / 2, INTERRUPT_ROWS));
	add_line(all->outline, NO_ROW, "INTERRUPT", NULL);
	add_rows(&listed);
	add_rest(&listed);
	if (all->count > 1 || !listed.count)
		add_sum(all, 0, "all interrupts")->style = GRID_SUM;
}

void outline_build(struct outline *outline, const struct table *rows, const struct table *total,
		   size_t max_rows)
{
	g_autoptr(table_t) buckets = merge_cpus(rows);
	bool total_is_last = rows->meta.scope == SCOPE_SYSTEM && buckets->nr_rows;
	struct section work = select_rows(outline, rows, is_work, max_rows);
	struct section interrupts = select_rows(outline, buckets, row_kind_is_interrupt, SIZE_MAX);
	struct section idle = select_rows(outline, buckets, is_idle, SIZE_MAX);

	*outline = (struct outline){ table_new_like(rows),
				     g_array_new(false, false, sizeof(struct outline_line)) };
	if (work.count)
		add_work(&work);
	else if (!interrupts.count)
		add_line(outline, NO_ROW, "", NULL);
	if (!total_is_last && (work.count > 1 || !rows->nr_rows || rows->rows[0].kind != ROW_TASK))
		add_total(outline, total);
	else if (work.count > 1)
		add_sum(&work, 0, "all tasks")->style = GRID_SUM;
	if (interrupts.count)
		add_interrupts(&interrupts, max_rows, total_is_last || !work.count);
	if (total_is_last && idle.count)
		add_line(outline, NO_ROW, "MACHINE", NULL);
	add_rows(&idle);
	if (total_is_last)
		add_total(outline, total);
	g_free(idle.rows);
	g_free(interrupts.rows);
	g_free(work.rows);
}

void outline_free(struct outline *outline)
{
	g_array_unref(outline->lines);
	table_free(outline->table);
}
