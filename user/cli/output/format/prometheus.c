// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prometheus's text format. The grouping is part of each metric's name, so that the files of
 * several groupings can lie in one folder.
 */
#include <inttypes.h>

#include "output/format.h"
#include "table/cost.h"

#define DEFAULT_ROWS 1000
#define EVERY_EVENT  NO_COLUMN
#define OWN_WORK     NR_INTERRUPT_CLASSES

/* Users' queries depend on these names. */
static const struct metric {
	const char *name;
	int column;
	bool by_class;
	const char *help;
} metrics[] = {
	{ "events", EVERY_EVENT, false, "Hardware events, without those of interrupts" },
	{ "run_seconds", COL_TIME_NS, false, "Time on a CPU, without that of interrupts" },
	{ "switches", COL_SWITCHES, false, "Context switches" },
	{ "page_faults", COL_FAULTS, false, "Page faults" },
	{ "interrupts", COL_INTERRUPTS, true, "Interrupts that hit it" },
	{ "interrupt_events", EVERY_EVENT, true, "Hardware events in the interrupts that hit it" },
	{ "interrupt_seconds", COL_TIME_NS, true, "Time in the interrupts that hit it" },
};

static const enum row_kind class_kinds[] = {
	[CLASS_HARD] = ROW_IRQ,
	[CLASS_SOFT] = ROW_SOFTIRQ,
	[CLASS_NMI] = ROW_NMI,
};

struct page {
	FILE *stream;
	enum grouping by;
	struct table *sums; /* a row for each set of labels, which is its name */
	GHashTable *index;  /* from those to 1 + the row */
};

/* text_escape() keeps different texts different, and leaves no newline. */
static void add_label(GString *labels, const char *name, const char *value)
{
	g_autofree char *text = text_escape(value);

	g_string_append_printf(labels, "%s%s=\"", labels->len ? "," : "", name);
	for (const char *c = text; *c; c++) {
		if (*c == '\\' || *c == '"')
			g_string_append_c(labels, '\\');
		g_string_append_c(labels, *c);
	}
	g_string_append_c(labels, '"');
}

/* Rows that are no cgroup, user or name have a label of their own, which no text can imitate. */
static char *labels_of(enum grouping by, const struct row *row, bool named)
{
	GString *labels = g_string_new(NULL);

	if (named && by == BY_CPU)
		g_string_printf(labels, "cpu=\"%d\"", row->cpu);
	else if (named && by == BY_USER && row->id != COUNT_NA)
		g_string_printf(labels, "uid=\"%" PRIu64 "\"", row->id);
	if (named && by != BY_CPU)
		add_label(labels, grouping_names[by], row->name ?: "");
	if (row->kind == ROW_IDLE || !named)
		add_label(labels, "kind",
			  row_kind_names[row->kind == ROW_IDLE ? ROW_IDLE : ROW_OVERFLOW]);
	return g_string_free(labels, false);
}

static size_t sum_for(struct page *page, const struct row *row, bool named)
{
	g_autofree char *labels = labels_of(page->by, row, named);
	size_t sum = GPOINTER_TO_SIZE(g_hash_table_lookup(page->index, labels));

	if (sum)
		return sum - 1;
	sum = table_add_row(page->sums, row->kind, labels);
	g_hash_table_insert(page->index, g_steal_pointer(&labels), GSIZE_TO_POINTER(sum + 1));
	return sum;
}

/* The counts of a CPU's interrupt row go to its class's columns. */
static void add_counts(struct table *sums, size_t sum, const struct table *from, size_t row)
{
	int class = 0;

	while (class < OWN_WORK && class_kinds[class] != from->rows[row].kind)
		class ++;
	sums->rows[sum].flags |= from->rows[row].flags;
	for (int column = 0; column < from->nr_columns; column++) {
		uint64_t value = from->columns[column].type == COLUMN_COUNT ?
					 table_get(from, row, column) :
					 COUNT_NA;
		int cost = class == OWN_WORK || value == COUNT_NA ?
				   NO_COLUMN :
				   table_find_cost_column(from, column, class);

		table_add(sums, sum, cost == NO_COLUMN ? column : cost, value);
	}
}

/* A series that appeared only with the first interrupt would hide that from rate(). */
static void zero_classes(struct table *sums, size_t sum)
{
	for (int column = 0; column < sums->nr_columns; column++) {
		for (int class = 0; class < NR_INTERRUPT_CLASSES; class ++) {
			int cost = table_find_cost_column(sums, column, class);

			if (cost != NO_COLUMN)
				table_add(sums, sum, cost, 0);
		}
	}
}

static int by_rank(const struct table *table, size_t a, size_t b, const void *arg)
{
	int rank = *(const int *)arg;

	return COMPARE(table_get(table, a, rank), table_get(table, b, rank));
}

static int by_cpu(const struct table *table, size_t a, size_t b, const void *arg)
{
	return COMPARE(table->rows[a].cpu, table->rows[b].cpu);
}

/*
 * The oldest groups and the first CPUs are named. The module never removes a group, so a row
 * stays on its side of the limit, and the sum of the others only rises.
 */
static void add_rows(struct page *page, const struct table *source, size_t limit)
{
	g_autoptr(table_t) table = table_copy(source);
	int rank = table_find_column(table, RANK_COLUMN);
	bool cpus = page->by == BY_CPU;
	size_t groups = 0;

	table_sort_by(table, cpus ? by_cpu : by_rank, &rank);
	for (size_t i = 0; i < table->nr_rows; i++) {
		const struct row *row = &table->rows[i];
		bool is_group = row->kind == ROW_NAME || row_kind_is_place(row->kind);
		bool named;
		size_t sum;

		/* Each other row has the interrupts that hit it. */
		if (!cpus && !is_group && row->kind != ROW_IDLE && row->kind != ROW_OVERFLOW)
			continue;
		named = cpus ? (size_t)row->cpu < limit : is_group && groups++ < limit;
		sum = sum_for(page, row, named);
		add_counts(page->sums, sum, table, i);
		if (cpus && row->kind == ROW_TASK)
			zero_classes(page->sums, sum);
		if (!named && (cpus || row->kind != ROW_IDLE))
			page->sums->rows[sum].flags |= FLAG_OVERFLOW;
	}
}

/* A metric's heading comes with its first sample. */
struct family {
	FILE *stream;
	char name[64];
	const char *type, *help;
	bool begun;
};

static void put_sample(struct family *family, const char *labels, const GString *more,
		       const char *value)
{
	if (!family->begun)
		fprintf(family->stream, "# HELP %s %s.\n# TYPE %s %s\n", family->name, family->help,
			family->name, family->type);
	family->begun = true;
	fprintf(family->stream, "%s{%s%s%s} %s\n", family->name, labels, more ? "," : "",
		more ? more->str : "", value);
}

static struct family family_of(const struct page *page, const char *name, bool is_counter,
			       const char *help)
{
	struct family family = { page->stream, "", is_counter ? "counter" : "gauge", help };

	snprintf(family.name, sizeof(family.name), "taskpmu_%s_%s%s", grouping_names[page->by],
		 name, is_counter ? "_total" : "");
	return family;
}

static char *number(char buffer[NUMBER_SIZE], uint64_t value, bool is_ns)
{
	if (is_ns)
		snprintf(buffer, NUMBER_SIZE, "%" PRIu64 ".%09" PRIu64, value / NS_PER_SECOND,
			 value % NS_PER_SECOND);
	else
		snprintf(buffer, NUMBER_SIZE, "%" PRIu64, value);
	return buffer;
}

static void put_column(struct family *family, const struct table *sums, int column, int class)
{
	const struct column *own = &sums->columns[column];
	int cells = class == OWN_WORK ? column : table_find_cost_column(sums, column, class);
	/* Interrupts do not run in user mode, and those zeroes would be a quarter of the series. */
	bool omits_zero = class != OWN_WORK && own->event && own->mode == MODE_USER;
	g_autoptr(GString) labels = g_string_new(NULL);
	char buffer[NUMBER_SIZE];

	if (class != OWN_WORK)
		add_label(labels, "class", row_kind_names[class_kinds[class]]);
	if (own->event)
		add_label(labels, "event", own->name);
	for (size_t row = 0; row < sums->nr_rows; row++) {
		uint64_t value = table_get(sums, row, cells);

		if (value != COUNT_NA && (value || !omits_zero))
			put_sample(family, sums->rows[row].name, labels->len ? labels : NULL,
				   number(buffer, value, column == COL_TIME_NS));
	}
}

static void put_metric(const struct page *page, const struct metric *metric)
{
	struct family family = family_of(page, metric->name, true, metric->help);
	const struct table *sums = page->sums;

	for (int column = 0; column < sums->nr_columns; column++) {
		if (metric->column == EVERY_EVENT ? !sums->columns[column].event :
						    column != metric->column)
			continue;
		if (!metric->by_class)
			put_column(&family, sums, column, OWN_WORK);
		for (int class = 0; metric->by_class && class < NR_INTERRUPT_CLASSES; class ++)
			put_column(&family, sums, column, class);
	}
}

static void put_flags(const struct page *page)
{
	struct family flags = family_of(page, "flag", false,
					"1 for each flag that applies to the totals");
	struct family stamps = family_of(page, "flag_stamp", false,
					 "Changes with each new cause for the flag gap or partial");
	const struct table *sums = page->sums;
	int stamp = table_find_column(sums, STAMP_COLUMN);
	char buffer[NUMBER_SIZE];

	for (int bit = 0; bit < NR_ROW_FLAGS; bit++) {
		g_autoptr(GString) label = g_string_new(NULL);

		add_label(label, "flag", row_flags[bit].name);
		for (size_t row = 0; row < sums->nr_rows; row++) {
			if (sums->rows[row].flags & 1U << bit)
				put_sample(&flags, sums->rows[row].name, label, "1");
		}
	}
	/* Few enough digits for a double. */
	for (size_t row = 0; row < sums->nr_rows; row++) {
		if (!table_is_na(sums, row, stamp))
			put_sample(&stamps, sums->rows[row].name, NULL,
				   number(buffer, (uint32_t)table_get(sums, row, stamp), false));
	}
}

static void put_set(const struct page *page, const struct table *table)
{
	struct family start = { page->stream, "taskpmu_start_time_seconds", "gauge",
				"Unix time since which the totals count" };
	struct family residual = { page->stream, "taskpmu_residual_events", "gauge",
				   "What the counters counted, less the sum of all rows" };
	g_autofree char *by = g_strdup_printf("by=\"%s\"", grouping_names[page->by]);
	char buffer[NUMBER_SIZE];

	put_sample(&start, by, NULL, number(buffer, table->meta.kept_ns, true));
	for (size_t i = 0; i < table->nr_balances; i++) {
		const struct balance *balance = &table->balances[i];
		g_autoptr(GString) label = g_string_new(NULL);

		add_label(label, "event", table->columns[balance->column].name);
		snprintf(buffer, sizeof(buffer), "%" PRId64,
			 (int64_t)(balance->counter - balance->buckets));
		/* Two events of one name share a column. */
		for (size_t j = 0; j < i; j++) {
			if (table->balances[j].cpu == ID_NA &&
			    table->balances[j].column == balance->column)
				*buffer = '\0';
		}
		if (balance->cpu == ID_NA && *buffer)
			put_sample(&residual, by, label, buffer);
	}
}

static void write_prometheus(struct output *output, const struct counts *counts)
{
	g_autoptr(table_t) sums = table_new_like(counts->source);
	g_autoptr(GHashTable) index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct page page = { output->stream, output->by, sums, index };

	add_rows(&page, counts->source, output->max_rows ?: DEFAULT_ROWS);
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++)
		put_metric(&page, &metrics[i]);
	put_flags(&page);
	put_set(&page, counts->source);
}

const struct format prometheus_format = {
	.name = "prometheus",
	.write_counts = write_prometheus,
	.monotonic = true,
};
