// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "table/table.h"

union cell {
	uint64_t count;
	double ratio;
	const char *text;
};

/* Each distinct text once. Copies of a table share the pool, so rows move between them freely. */
struct text_pool {
	char **texts;
	size_t count, capacity;
	struct map index;
	unsigned int users;
};

static const char *const cost_suffixes[NR_INTERRUPT_CLASSES] = { "IRQ", "SOFTIRQ", "NMI" };

const char *table_intern(struct table *table, const char *text)
{
	struct text_pool *pool = table->pool;
	uint64_t key;
	size_t i;

	if (!text)
		return NULL;
	for (key = hash_text(0, text); (i = map_get(&pool->index, key)) != MAP_NONE; key++) {
		if (!strcmp(pool->texts[i], text))
			return pool->texts[i];
	}
	pool->texts = xgrow(pool->texts, &pool->capacity, pool->count, sizeof(*pool->texts));
	pool->texts[pool->count] = g_strdup(text);
	map_put(&pool->index, key, pool->count);
	return pool->texts[pool->count++];
}

static void put_pool(struct text_pool *pool)
{
	if (--pool->users)
		return;
	for (size_t i = 0; i < pool->count; i++)
		free(pool->texts[i]);
	free(pool->texts);
	map_free(&pool->index);
	free(pool);
}

static struct table *new_empty(struct text_pool *pool)
{
	struct table *table = xcalloc(1, sizeof(*table));

	table->pool = pool;
	pool->users++;
	return table;
}

struct table *table_new(void)
{
	struct table *table = new_empty(xcalloc(1, sizeof(struct text_pool)));

	table->meta.exit_status = ID_NA;
	for (int i = 0; i < NR_SCHEMA_COLUMNS; i++) {
		const struct schema_key *key = &schema_columns[i];

		if (key->formula)
			table_add_derived(table, key->name, key->formula, NULL);
		else
			table_add_column(table, key->name, COLUMN_COUNT, MERGE_SUM);
	}
	return table;
}

void table_copy_meta(struct table *table, const struct table *from)
{
	struct table_meta *meta = &table->meta;
	const char **texts[] = { &meta->source,	  &meta->cpu_model, &meta->microcode,
				 &meta->arch,	  &meta->kernel,    &meta->governor,
				 &meta->smt,	  &meta->command,   &meta->target,
				 &meta->workload, &meta->run_id,    &meta->cpu_family };

	*meta = from->meta;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = table_intern(table, *texts[i]);
}

void table_absorb(struct table *table, const struct table *from)
{
	struct map known = {};

	for (int i = 0; i < from->nr_columns; i++)
		table_adopt_column(table, from, i);
	for (size_t i = 0; i < from->nr_notes; i++)
		table_note(table, "%s", from->notes[i]);
	for (size_t i = 0; i < table->nr_balances; i++)
		map_put(&known, hash_u64(table->balances[i].column, table->balances[i].cpu), i);
	for (size_t i = 0; i < from->nr_balances; i++) {
		const struct balance *other = &from->balances[i];
		int column = table_find_column(table, from->columns[other->column].name);
		size_t own = map_get(&known, hash_u64(column, other->cpu));

		if (own == MAP_NONE) {
			table_add_balance(table, column, other->cpu, other->counter,
					  other->buckets);
		} else {
			table->balances[own].counter += other->counter;
			table->balances[own].buckets += other->buckets;
		}
	}
	map_free(&known);
}

struct table *table_new_like(const struct table *model)
{
	struct table *table = new_empty(model->pool);

	table_copy_meta(table, model);
	table_absorb(table, model);
	return table;
}

struct table *table_copy(const struct table *table)
{
	struct table *copy = table_new_like(table);

	for (size_t row = 0; row < table->nr_rows; row++)
		table_copy_row(copy, table, row);
	return copy;
}

void table_clear(struct table *table)
{
	table->nr_rows = 0;
	table->nr_balances = 0;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	for (int i = 0; i < table->nr_columns; i++) {
		free(table->columns[i].cells);
		free(table->columns[i].encodings);
	}
	map_free(&table->column_index);
	put_pool(table->pool);
	free(table->columns);
	free(table->rows);
	free(table->notes);
	free(table->balances);
	free(table);
}

/* Also gives the index key under which a column of that name is, or would be, stored. */
static int find_column(const struct table *table, const char *name, uint64_t *key)
{
	size_t i;

	for (*key = hash_text(0, name); (i = map_get(&table->column_index, *key)) != MAP_NONE;
	     (*key)++) {
		if (!strcmp(table->columns[i].name, name))
			return (int)i;
	}
	return NO_COLUMN;
}

int table_find_column(const struct table *table, const char *name)
{
	uint64_t key;

	return find_column(table, name, &key);
}

int table_add_column(struct table *table, const char *name, enum column_type type,
		     enum column_merge merge)
{
	uint64_t key;
	int column = find_column(table, name, &key);

	if (column != NO_COLUMN)
		return column;
	column = table->nr_columns++;
	table->columns = xgrow(table->columns, &table->column_capacity, column,
			       sizeof(*table->columns));
	table->columns[column] = (struct column){
		.name = table_intern(table, name),
		.type = type,
		.merge = merge,
	};
	map_put(&table->column_index, key, column);
	return column;
}

int table_add_event(struct table *table, const char *name, const char *event, enum event_mode mode)
{
	int column = table_add_column(table, name, COLUMN_COUNT, MERGE_SUM);

	table->columns[column].event = table_intern(table, event);
	table->columns[column].mode = mode;
	return column;
}

int table_add_derived(struct table *table, const char *name, table_formula formula, const void *arg)
{
	int column = table_add_column(table, name, COLUMN_RATIO, MERGE_SAME);

	table->columns[column].formula = formula;
	table->columns[column].formula_arg = arg;
	return column;
}

int table_adopt_column(struct table *table, const struct table *from, int column)
{
	struct column model = from->columns[column];
	int known = table->nr_columns;
	int adopted = table_add_column(table, model.name, model.type, model.merge);
	struct column *own = &table->columns[adopted];

	/* A schema column is always there, but describes an event only once it is counted. */
	if (adopted < known && (own->event || !model.event || own->type != model.type))
		return adopted;
	*own = (struct column){
		.name = own->name,
		.type = model.type,
		.merge = model.merge,
		.detail = model.detail,
		.percent = model.percent,
		.formula = model.formula,
		.formula_arg = model.formula_arg,
		.event = table_intern(table, model.event),
		.mode = model.mode,
		.encodings = own->encodings,
		.pass = model.pass,
		.window_start_ns = model.window_start_ns,
		.window_end_ns = model.window_end_ns,
		.cells = own->cells,
	};
	for (size_t i = 0; i < model.nr_encodings; i++)
		table_add_encoding(table, adopted, &model.encodings[i]);
	return adopted;
}

void table_reset_column(struct table *table, int column, enum column_type type)
{
	free(table->columns[column].cells);
	table->columns[column].cells = NULL;
	table->columns[column].type = type;
}

void table_add_encoding(struct table *table, int column, const struct event_encoding *encoding)
{
	struct column *own = &table->columns[column];

	own->encodings = xreallocarray(own->encodings, own->nr_encodings + 1, sizeof(*encoding));
	own->encodings[own->nr_encodings] = *encoding;
	own->encodings[own->nr_encodings++].pmu = table_intern(table, encoding->pmu);
}

int table_add_interval_column(struct table *table)
{
	return table_add_column(table, INTERVAL_COLUMN, COLUMN_COUNT, MERGE_KEY);
}

static char *cost_name(const struct table *table, int column, enum interrupt_class class)
{
	return g_strdup_printf("%s_IN_%s", table->columns[column].name, cost_suffixes[class]);
}

int table_add_cost_column(struct table *table, int column, enum interrupt_class class)
{
	char *name = cost_name(table, column, class);
	int cost = table_add_column(table, name, COLUMN_COUNT, MERGE_SUM);

	table->columns[cost].detail = true;
	free(name);
	return cost;
}

int table_find_cost_column(const struct table *table, int column, enum interrupt_class class)
{
	char *name = cost_name(table, column, class);
	int cost = table_find_column(table, name);

	free(name);
	return cost;
}

static union cell na_cell(enum column_type type)
{
	if (type == COLUMN_COUNT)
		return (union cell){ .count = COUNT_NA };
	if (type == COLUMN_RATIO)
		return (union cell){ .ratio = NAN };
	return (union cell){ .text = NULL };
}

size_t table_add_row(struct table *table, enum row_kind kind, const char *name)
{
	size_t row = table->nr_rows++, capacity = table->row_capacity;

	table->rows = xgrow(table->rows, &table->row_capacity, row, sizeof(*table->rows));
	table->rows[row] = (struct row){
		.id = COUNT_NA,
		.parent = COUNT_NA,
		.process = COUNT_NA,
		.name = table_intern(table, name),
		.pid = ID_NA,
		.tid = ID_NA,
		.ppid = ID_NA,
		.cpu = ID_NA,
		.kind = kind,
	};
	for (int i = 0; i < table->nr_columns; i++) {
		struct column *column = &table->columns[i];

		if (!column->cells)
			continue;
		if (table->row_capacity != capacity)
			column->cells = xreallocarray(column->cells, table->row_capacity,
						      sizeof(*column->cells));
		column->cells[row] = na_cell(column->type);
	}
	return row;
}

static union cell *writable_cell(struct table *table, size_t row, int index, enum column_type type)
{
	struct column *column = &table->columns[index];

	assert(index >= 0 && index < table->nr_columns && row < table->nr_rows);
	assert(column->type == type);
	if (!column->cells) {
		column->cells = xreallocarray(NULL, table->row_capacity, sizeof(*column->cells));
		for (size_t i = 0; i < table->nr_rows; i++)
			column->cells[i] = na_cell(type);
	}
	return &column->cells[row];
}

static union cell stored_cell(const struct table *table, size_t row, int column,
			      enum column_type type)
{
	if (column == NO_COLUMN || table->columns[column].type != type ||
	    !table->columns[column].cells)
		return na_cell(type);
	assert(row < table->nr_rows);
	return table->columns[column].cells[row];
}

void table_copy_cell(struct table *table, size_t row, int column, const struct table *from,
		     size_t from_row, int from_column)
{
	enum column_type type = table->columns[column].type;
	union cell cell = stored_cell(from, from_row, from_column, type);

	if (type == COLUMN_COUNT)
		table_set(table, row, column, cell.count);
	else if (type == COLUMN_RATIO)
		table_set_ratio(table, row, column, cell.ratio);
	else
		table_set_text(table, row, column, cell.text);
}

size_t table_copy_row(struct table *table, const struct table *from, size_t row)
{
	struct row fields = from->rows[row];
	size_t copy = table_add_row(table, fields.kind, NULL);

	if (table->pool != from->pool)
		fields.name = table_intern(table, fields.name);
	table->rows[copy] = fields;
	for (int column = 0; column < from->nr_columns; column++) {
		if (from->columns[column].cells)
			table_copy_cell(table, copy, column, from, row, column);
	}
	return copy;
}

void table_flag_rows(struct table *table, unsigned int flags)
{
	for (size_t row = 0; row < table->nr_rows; row++)
		table->rows[row].flags |= flags;
}

static void *select_from(void *array, size_t size, const size_t *order, size_t count)
{
	char *selected = xreallocarray(NULL, count, size);

	for (size_t i = 0; i < count; i++)
		memcpy(selected + i * size, (char *)array + order[i] * size, size);
	free(array);
	return selected;
}

void table_select(struct table *table, const size_t *order, size_t count)
{
	table->rows = select_from(table->rows, sizeof(*table->rows), order, count);
	for (int i = 0; i < table->nr_columns; i++) {
		struct column *column = &table->columns[i];

		if (column->cells)
			column->cells = select_from(column->cells, sizeof(union cell), order,
						    count);
	}
	table->nr_rows = count;
	table->row_capacity = count;
}

uint64_t table_get(const struct table *table, size_t row, int column)
{
	return stored_cell(table, row, column, COLUMN_COUNT).count;
}

double table_get_ratio(const struct table *table, size_t row, int column)
{
	uint64_t count = table_get(table, row, column);
	double ratio = stored_cell(table, row, column, COLUMN_RATIO).ratio;

	if (count != COUNT_NA)
		return (double)count;
	if (isnan(ratio) && column != NO_COLUMN && table->columns[column].formula)
		ratio = table->columns[column].formula(table, row,
						       table->columns[column].formula_arg);
	return isfinite(ratio) ? ratio : NAN;
}

const char *table_get_text(const struct table *table, size_t row, int column)
{
	return stored_cell(table, row, column, COLUMN_TEXT).text;
}

bool table_is_na(const struct table *table, size_t row, int column)
{
	return isnan(table_get_ratio(table, row, column)) && !table_get_text(table, row, column);
}

bool table_column_has_values(const struct table *table, int column)
{
	if (column == NO_COLUMN ||
	    !(table->columns[column].cells || table->columns[column].formula))
		return false;
	for (size_t row = 0; row < table->nr_rows; row++) {
		if (!table_is_na(table, row, column))
			return true;
	}
	return false;
}

void table_set(struct table *table, size_t row, int column, uint64_t value)
{
	if (value != COUNT_NA || table->columns[column].cells)
		writable_cell(table, row, column, COLUMN_COUNT)->count = value;
}

void table_add(struct table *table, size_t row, int column, uint64_t value)
{
	uint64_t sum = table_get(table, row, column);

	if (value == COUNT_NA)
		return;
	if (sum == COUNT_NA) {
		sum = value;
	} else if (__builtin_add_overflow(sum, value, &sum) || sum == COUNT_NA) {
		sum = COUNT_NA - 1;
		table->rows[row].flags |= FLAG_PARTIAL;
	}
	table_set(table, row, column, sum);
}

void table_set_ratio(struct table *table, size_t row, int column, double value)
{
	if (!isnan(value) || table->columns[column].cells)
		writable_cell(table, row, column, COLUMN_RATIO)->ratio = value;
}

void table_set_text(struct table *table, size_t row, int column, const char *text)
{
	if (text || table->columns[column].cells)
		writable_cell(table, row, column, COLUMN_TEXT)->text = table_intern(table, text);
}

void table_note(struct table *table, const char *fmt, ...)
{
	const char *note;
	va_list args;
	char *text;

	va_start(args, fmt);
	text = g_strdup_vprintf(fmt, args);
	va_end(args);
	note = table_intern(table, text);
	free(text);
	for (size_t i = 0; i < table->nr_notes; i++) {
		if (table->notes[i] == note)
			return;
	}
	table->notes = xgrow(table->notes, &table->note_capacity, table->nr_notes, sizeof(note));
	table->notes[table->nr_notes++] = note;
}

void table_add_balance(struct table *table, int column, int cpu, uint64_t counter, uint64_t buckets)
{
	table->balances = xgrow(table->balances, &table->balance_capacity, table->nr_balances,
				sizeof(*table->balances));
	table->balances[table->nr_balances++] = (struct balance){ column, cpu, counter, buckets };
}
