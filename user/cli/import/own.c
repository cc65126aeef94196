// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "import/own.h"
#include "table/group.h"

#define MAX_COLUMN_NAME 1024

/* Appended columns whose type or way of merging their values would not show. */
static const struct appended {
	const char *name; /* a leading '_' makes it a suffix */
	enum column_type type;
	enum column_merge merge;
} appended[] = {
	{ INTERVAL_COLUMN, COLUMN_COUNT, MERGE_KEY },
	{ RUNS_COLUMN, COLUMN_COUNT, MERGE_MIN },
	{ COVERAGE_COLUMN, COLUMN_RATIO, MERGE_MIN },
	{ "_" COVERAGE_COLUMN, COLUMN_RATIO, MERGE_MIN },
	{ SAMPLES_COLUMN, COLUMN_COUNT, MERGE_SUM },
	{ "CALLS", COLUMN_COUNT, MERGE_SUM },
	{ MPKI_COLUMN, COLUMN_RATIO, MERGE_SAME },
	{ "WORKLOAD", COLUMN_TEXT, MERGE_KEY },
	{ "RUN", COLUMN_TEXT, MERGE_KEY },
	{ "STARTED", COLUMN_TEXT, MERGE_SAME },
	{ "CPU_MODEL", COLUMN_TEXT, MERGE_SAME },
	{ "KERNEL", COLUMN_TEXT, MERGE_SAME },
	{ "WALL_NS", COLUMN_COUNT, MERGE_SAME },
	{ "EXIT_STATUS", COLUMN_COUNT, MERGE_SAME },
	{ "TRIALS", COLUMN_COUNT, MERGE_SAME },
	{ "_MIN", COLUMN_COUNT, MERGE_MIN },
	{ "_MAX", COLUMN_COUNT, MERGE_MAX },
	{ "_IN_IRQ", COLUMN_COUNT, MERGE_SUM },
	{ "_IN_SOFTIRQ", COLUMN_COUNT, MERGE_SUM },
	{ "_IN_NMI", COLUMN_COUNT, MERGE_SUM },
};

static int find_word(const char *word, const char *const *words, int count)
{
	for (int i = 0; i < count; i++) {
		if (!strcasecmp(word, words[i]))
			return i;
	}
	return -1;
}

static const struct appended *find_appended(const char *name)
{
	static const struct appended tag = { "TAG_", COLUMN_TEXT, MERGE_SAME };

	if (after(name, tag.name))
		return &tag;
	for (size_t i = 0; i < ARRAY_SIZE(appended); i++) {
		if (*appended[i].name == '_' ? ends_with(name, appended[i].name) :
					       !strcasecmp(name, appended[i].name))
			return &appended[i];
	}
	return NULL;
}

/* Fills @upper, and returns whether that is a schema column or a key in another mode. */
static bool in_schema(const char *name, char upper[MAX_COLUMN_NAME])
{
	enum event_mode mode;
	size_t i;

	for (i = 0; name[i] && i < MAX_COLUMN_NAME - 1; i++)
		upper[i] = (char)(name[i] == ' '     ? '_' :
				  is_letter(name[i]) ? toupper(name[i]) :
						       name[i]);
	upper[i] = '\0';
	for (int column = 0; column < NR_SCHEMA_COLUMNS; column++) {
		if (!strcmp(upper, schema_columns[column].name))
			return true;
	}
	return schema_key_of(upper, &mode) != NO_COLUMN;
}

bool own_is_standard(const char *name)
{
	char upper[MAX_COLUMN_NAME];

	return find_word(name, row_field_names, NR_ROW_FIELDS) >= 0 || in_schema(name, upper);
}

bool own_is_na(const char *text)
{
	static const char *const words[] = { "NA", "N/A", "#N/A", "NaN", "<NA>" };

	return !*text || (!is_digit(*text) && find_word(text, words, ARRAY_SIZE(words)) >= 0);
}

static void start_row(struct own_reader *reader)
{
	table_clear(reader->cells);
	table_add_row(reader->cells, ROW_TASK, NULL);
	reader->fields = import_fields(ROW_TASK, NULL);
	free(reader->name);
	reader->name = NULL;
}

void own_start(struct own_reader *reader, struct importer *importer)
{
	*reader = (struct own_reader){ importer, table_new_like(importer->table) };
	start_row(reader);
}

static enum event_mode mode_of_event(const char *name)
{
	if (ends_with(name, ":u"))
		return MODE_USER;
	return ends_with(name, ":k") ? MODE_KERNEL : ends_with(name, ":uk") ? MODE_BOTH : 0;
}

struct own_target own_find_target(struct own_reader *reader, const char *name)
{
	int index = find_word(name, row_field_names, NR_ROW_FIELDS);
	const struct appended *known = find_appended(name);
	struct importer *importer = reader->importer;
	struct own_target target = { OWN_FIXED };
	struct table *table = importer->table;
	char upper[MAX_COLUMN_NAME];

	if (strlen(name) >= MAX_COLUMN_NAME)
		import_fail(importer, NULL, "a column's name is longer than %d bytes",
			    MAX_COLUMN_NAME - 1);
	/* pandas saves its index without a name, and calls it this when it reads that back. */
	if (!*name || after(name, "Unnamed: ") || import_failed(importer))
		return (struct own_target){ OWN_NONE };
	if (index >= 0)
		return (struct own_target){ OWN_FIELD, index };

	if (in_schema(name, upper) || (known && !strchr(name, ':') && !after(name, "TAG_")))
		name = upper;
	else if (!known && !mode_of_event(name))
		target.kind = OWN_OPEN;
	target.index = table_find_column(table, name);
	if (target.index == NO_COLUMN)
		target.index = import_column(importer, name, known ? known->type : COLUMN_COUNT,
					     known ? known->merge : MERGE_SUM);
	reader->has_keys |= table->columns[target.index].merge == MERGE_KEY;
	while (reader->cells->nr_columns < table->nr_columns)
		table_adopt_column(reader->cells, table, reader->cells->nr_columns);
	return target;
}

static unsigned int parse_flags(struct importer *importer, const char *text)
{
	char **words = split_list(text, '+', &(size_t){ 0 });
	unsigned int flags = 0;

	for (char **word = words; *word; word++) {
		int bit = 0;

		while (bit < NR_ROW_FLAGS && strcasecmp(trim(*word), row_flags[bit].name))
			bit++;
		if (bit == NR_ROW_FLAGS)
			import_fail(importer,
				    "if a later taskpmu wrote the file, read it with that",
				    "FLAGS: '%.40s' is no flag", *word);
		flags |= 1U << bit;
	}
	free(words);
	return flags;
}

static int parse_word(struct importer *importer, enum row_field field, const char *text,
		      const char *const *words, int count)
{
	int index = find_word(text, words, count);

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
		row->flags = *text ? parse_flags(importer, text) : 0;
	} else if (field == FIELD_NAME) {
		free(reader->name);
		reader->name = g_strdup(text);
		row->name = reader->name;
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

/* Counts become ratios, and either becomes text. */
static void widen(struct table *table, int column, enum column_type type)
{
	struct column *own = &table->columns[column];
	enum column_type old = own->type;
	char buffer[NUMBER_SIZE];

	for (size_t row = 0; own->cells && row < table->nr_rows; row++) {
		double value = table_get_ratio(table, row, column);

		if (old == COLUMN_COUNT)
			snprintf(buffer, sizeof(buffer), "%ju",
				 (uintmax_t)table_get(table, row, column));
		else
			number_ratio(buffer, value);
		own->type = type;
		if (type == COLUMN_RATIO)
			table_set_ratio(table, row, column, value);
		else
			table_set_text(table, row, column, isnan(value) ? NULL : buffer);
		own->type = old;
	}
	own->type = type;
	own->merge = MERGE_SAME;
}

static enum column_type type_of(struct importer *importer, const char *text)
{
	struct numeral numeral;
	enum numeral_status status;
	char mark = importer->decimal_mark;

	status = numeral_parse(text, GUESS_DECIMALS, &mark, &numeral);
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

void own_set(struct own_reader *reader, struct own_target target, const char *value, bool is_text)
{
	struct importer *importer = reader->importer;
	const struct column *column;

	if (target.kind == OWN_FIELD)
		set_field(reader, target.index, value);
	if (target.kind < OWN_FIXED)
		return;
	column = &reader->cells->columns[target.index];
	if (target.kind == OWN_OPEN && !column->event) {
		enum column_type type = is_text ? COLUMN_TEXT : type_of(importer, value);

		if (type > column->type) {
			widen(importer->table, target.index, type);
			widen(reader->cells, target.index, type);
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
	reader->has_parts |= kind != ROW_TOTAL && kind != ROW_REGION && kind != ROW_FUNCTION;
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
	/* Only a run over the whole machine has idle rows. */
	if (reader->fields.kind == ROW_IDLE && !reader->importer->table->meta.source)
		reader->importer->table->meta.scope = SCOPE_SYSTEM;
	if (!import_failed(reader->importer) && !repeats_others(reader))
		store_row(reader);
	start_row(reader);
}

/* A CSV file does not list its events, but their columns' names tell them. */
static void name_event(struct table *table, int column)
{
	static const char *const modifiers[] = { NULL, "u", "k", "uk" };
	const char *name = table->columns[column].name;
	enum event_mode mode = mode_of_event(name);
	int key = schema_key_of(name, &mode);
	char *event;

	if (!mode || table->columns[column].event || !table_column_has_values(table, column))
		return;
	if (key == NO_COLUMN)
		event = g_strdup(name);
	else
		event = g_strdup_printf("%s:%s",
					schema_columns[key].event ? schema_columns[key].event :
								    schema_columns[key].name,
					modifiers[mode]);
	table_add_event(table, name, event, mode);
	free(event);
}

void own_finish(struct own_reader *reader)
{
	struct table *table = reader->importer->table;

	for (int column = 0; !table->meta.source && column < table->nr_columns; column++)
		name_event(table, column);
	own_find_lineage(table);
	table_free(reader->cells);
	free(reader->name);
}
