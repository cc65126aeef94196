// SPDX-License-Identifier: GPL-2.0-only
/* Makes rows of the cells of our own CSV and JSON. */
#include "import/own.h"

static void start_row(struct own_reader *reader)
{
	table_clear(reader->cells);
	table_add_row(reader->cells, ROW_TASK, NULL);
	reader->fields = row_of(ROW_TASK, NULL);
}

void own_start(struct own_reader *reader, struct importer *importer)
{
	*reader = (struct own_reader){ importer, table_new_like(importer->table),
				       .name = g_string_new(NULL) };
	start_row(reader);
}

static unsigned int parse_flags(struct importer *importer, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, "+", 0);
	unsigned int flags = 0;

	for (char **word = words; *word; word++) {
		unsigned int flag = row_flag_named(trim(*word));

		if (!flag)
			import_fail(importer,
				    "if a later taskpmu wrote the file, read it with that",
				    "FLAGS: '%.40s' is no flag", *word);
		flags |= flag;
	}
	return flags;
}

static int parse_word(struct importer *importer, enum row_field field, const char *text,
		      const char *const *words, int count)
{
	int index = own_find_word(text, words, count);

	if (index < 0)
		import_fail(importer, "correct or delete that row",
			    "%s: '%.40s' is not a known value", row_field_names[field], text);
	return index < 0 ? 0 : index;
}

static void set_field(struct own_reader *reader, enum row_field field, const char *text)
{
	struct importer *importer = reader->importer;
	struct row *row = &reader->fields;
	int *const ids[NR_ROW_FIELDS] = {
		[FIELD_PID] = &row->pid,
		[FIELD_TID] = &row->tid,
		[FIELD_PPID] = &row->ppid,
		[FIELD_CPU] = &row->cpu,
	};
	uint64_t number;

	if (field == FIELD_KIND) {
		row->kind = parse_word(importer, field, text, row_kind_names, NR_ROW_KINDS);
	} else if (field == FIELD_STATE) {
		row->state = parse_word(importer, field, text, row_state_names, NR_ROW_STATES);
	} else if (field == FIELD_FLAGS) {
		row->flags = parse_flags(importer, text);
	} else if (field == FIELD_NAME) {
		row->name = g_string_assign(reader->name, text)->str;
	} else {
		number = import_count(importer, text, row_field_names[field]);
		if (field == FIELD_ID)
			row->id = number;
		else if (number <= INT_MAX)
			*ids[field] = (int)number;
		else
			import_fail(importer, NULL, "%s: %.40s is too large",
				    row_field_names[field], text);
	}
}

static enum column_type type_of(struct importer *importer, const char *text)
{
	struct numeral numeral;
	char mark = importer->decimal_mark;
	enum numeral_status status = numeral_parse(text, GUESS_DECIMALS, &mark, &numeral);

	if (status > NUMERAL_AMBIGUOUS)
		return COLUMN_TEXT;
	if (status == NUMERAL_ROUNDED)
		return COLUMN_COUNT;
	return numeral.negative || numeral.billionths || ends_with(text, ".0") ||
			       ends_with(text, ",0") ?
		       COLUMN_RATIO :
		       COLUMN_COUNT;
}

static void set_ratio(struct own_reader *reader, int column, const char *text)
{
	const struct column *own = &reader->cells->columns[column];
	struct importer *importer = reader->importer;
	struct numeral numeral;

	if (numeral_parse(text, GUESS_DECIMALS, &importer->decimal_mark, &numeral) <=
	    NUMERAL_ROUNDED)
		table_set_ratio(reader->cells, 0, column, numeral_value(&numeral));
	else if (!own->formula)
		import_fail(importer, NULL, "%.60s: '%.40s' is not a number", own->name, text);
}

/* The row being read follows the table's columns. */
static void adopt_columns(struct own_reader *reader)
{
	const struct table *table = reader->importer->table;

	while (reader->cells->nr_columns < table->nr_columns) {
		int column = table_adopt_column(reader->cells, table, reader->cells->nr_columns);

		reader->has_keys |= table->columns[column].merge == MERGE_KEY;
	}
}

void own_set(struct own_reader *reader, struct own_target target, const char *value, bool is_text)
{
	struct importer *importer = reader->importer;
	const struct column *column;

	if (target.kind == OWN_FIELD)
		set_field(reader, target.index, value);
	if (target.kind < OWN_FIXED)
		return;
	if (target.index >= reader->cells->nr_columns)
		adopt_columns(reader);
	column = &reader->cells->columns[target.index];
	if (target.kind == OWN_OPEN && !column->event) {
		enum column_type type = is_text ? COLUMN_TEXT : type_of(importer, value);

		if (type > column->type) {
			own_widen(importer->table, target.index, type);
			own_widen(reader->cells, target.index, type);
		}
	}
	if (column->type == COLUMN_COUNT)
		table_set(reader->cells, 0, target.index,
			  import_count(importer, value, column->name));
	else if (column->type == COLUMN_RATIO)
		set_ratio(reader, target.index, value);
	else
		table_set_text(reader->cells, 0, target.index, value);
}

/* Rows never overlap, so a total below other rows was added by hand or by a spreadsheet. */
static bool repeats_others(struct own_reader *reader)
{
	enum row_kind kind = reader->fields.kind;

	if (kind == ROW_TOTAL && reader->has_parts && !reader->has_keys) {
		table_note(reader->importer->table, "a total below the other rows was left out");
		return true;
	}
	reader->has_parts |= kind != ROW_TOTAL && !row_kind_is_code(kind);
	return false;
}

static void store_row(struct own_reader *reader)
{
	struct importer *importer = reader->importer;
	struct table *table = importer->table, *cells = reader->cells;
	size_t known = table->nr_rows, row;

	/* A ratio that a spreadsheet rounded is computed again. */
	if (!isnan(cells->columns[COL_IPC].formula(cells, 0, NULL)))
		table_set_ratio(cells, 0, COL_IPC, NAN);
	if (import_reduce(importer, &reader->fields))
		row = import_row(importer, reader->fields, table_hash_keys(cells, 0, 0));
	else
		row = import_new_row(importer, &reader->fields);
	if (row < known) {
		table_merge_row(table, row, cells, 0);
		return;
	}
	for (int column = 0; column < cells->nr_columns; column++) {
		if (cells->columns[column].cells)
			table_copy_cell(table, row, column, cells, 0, column);
	}
}

void own_end_row(struct own_reader *reader)
{
	adopt_columns(reader);
	/* Only a run over the whole machine has idle rows. */
	if (reader->fields.kind == ROW_IDLE && !reader->importer->table->meta.source)
		reader->importer->table->meta.scope = SCOPE_SYSTEM;
	if (!import_failed(reader->importer) && !repeats_others(reader))
		store_row(reader);
	start_row(reader);
}

void own_finish(struct own_reader *reader)
{
	struct table *table = reader->importer->table;

	if (!table->meta.source)
		own_name_events(table);
	own_find_lineage(table);
	table_free(reader->cells);
	g_string_free(reader->name, true);
}
