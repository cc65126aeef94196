// SPDX-License-Identifier: GPL-2.0-only
/* The services that all formats share: failures, numbers, rows and their limits. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "import/format.h"
#include "table/group.h"

#define MAX_JSON_VALUE (16 << 20)
#define JSON_STEP      4096

#define FIX_SPREADSHEET "use the original file, or set the column to plain numbers before saving"
#define FIX_TOO_LARGE	"add rows up while reading, with --by total, name or cpu, or split the file"

bool import_failed(const struct importer *importer)
{
	return importer->error->message;
}

void import_fail(struct importer *importer, const char *fix, const char *fmt, ...)
{
	uint64_t line = importer->source.line_number;
	va_list args;
	char *cause;

	if (import_failed(importer))
		return;
	va_start(args, fmt);
	cause = g_strdup_vprintf(fmt, args);
	va_end(args);
	importer->error->message = line ? g_strdup_printf("line %" PRIu64 ": %s", line, cause) :
					  g_strdup(cause);
	importer->error->fix = fix;
	free(cause);
}

char *import_line(struct importer *importer)
{
	char *line = import_failed(importer) ? NULL : source_line(&importer->source);

	if (importer->source.error)
		import_fail(importer, NULL, "%s", importer->source.error);
	else if (line && importer->source.line_had_nul)
		import_fail(importer, NULL, "a NUL byte stands in the text; the file is damaged");
	return import_failed(importer) ? NULL : line;
}

void import_doubt_end(struct importer *importer, const char *why)
{
	table_note(importer->table, CUT_SHORT_NOTE "%s", why);
}

struct json_object *import_json_value(struct importer *importer, struct json_tokener *tokener)
{
	enum json_tokener_error error = json_tokener_continue;
	struct json_object *value = NULL;
	size_t length, used = 0;

	json_tokener_reset(tokener);
	while (!import_failed(importer) && error == json_tokener_continue) {
		const char *text = source_peek(&importer->source, 1, &length);

		if (!length) {
			import_fail(importer, NULL, "the JSON is cut short");
			break;
		}
		value = json_tokener_parse_ex(tokener, text,
					      length < JSON_STEP ? (int)length : JSON_STEP);
		error = json_tokener_get_error(tokener);
		used += json_tokener_get_parse_end(tokener);
		source_skip(&importer->source, json_tokener_get_parse_end(tokener));
		if (error != json_tokener_success && error != json_tokener_continue)
			import_fail(importer, NULL, "the JSON is damaged: %s",
				    json_tokener_error_desc(error));
		if (used > MAX_JSON_VALUE)
			import_fail(importer, NULL, "one value is past the limit of %d MiB",
				    MAX_JSON_VALUE >> 20);
	}
	return value;
}

bool import_numeral(struct importer *importer, const char *text, const char *what,
		    enum numeral_guess guess, struct numeral *numeral)
{
	static const char *const causes[] = {
		[NUMERAL_ROUNDED] = "has lost its last digits, as happens in a spreadsheet",
		[NUMERAL_AMBIGUOUS] = "may have a decimal mark or a thousands separator",
		[NUMERAL_TOO_LARGE] = "does not fit in 64 bits",
		[NUMERAL_INVALID] = "is not a number",
	};
	enum numeral_status status = numeral_parse(text, guess, &importer->decimal_mark, numeral);

	if (status == NUMERAL_AMBIGUOUS && !importer->any_decimals)
		status = NUMERAL_OK;
	if (status != NUMERAL_OK)
		import_fail(importer, status <= NUMERAL_AMBIGUOUS ? FIX_SPREADSHEET : NULL,
			    "%.60s: '%.40s' %s", what, text, causes[status]);
	else if (numeral->negative)
		import_fail(importer, NULL, "%.60s: '%.40s' is negative", what, text);
	return !import_failed(importer);
}

uint64_t import_count(struct importer *importer, const char *text, const char *what)
{
	struct numeral numeral;

	if (!import_numeral(importer, text, what, GUESS_THOUSANDS, &numeral))
		return 0;
	if (numeral.billionths)
		import_fail(importer, NULL, "%.60s: '%.40s' is not a whole number", what, text);
	else if (numeral.whole == COUNT_NA)
		import_fail(importer, NULL, "%.60s: '%.40s' is too large for a count", what, text);
	return import_failed(importer) ? 0 : numeral.whole;
}

struct row import_fields(enum row_kind kind, const char *name)
{
	return (struct row){
		.id = COUNT_NA,
		.parent = COUNT_NA,
		.process = COUNT_NA,
		.name = name,
		.pid = ID_NA,
		.tid = ID_NA,
		.ppid = ID_NA,
		.cpu = ID_NA,
		.kind = kind,
	};
}

bool import_reduce(const struct importer *importer, struct row *fields)
{
	enum grouping by = importer->options.by;
	struct row kept = import_fields(fields->kind, NULL);

	if (by == BY_THREAD)
		return false;
	if (by == BY_CPU)
		kept.cpu = fields->cpu;
	if (by == BY_NAME || by == BY_PROCESS) {
		if (by == BY_PROCESS || fields->kind != ROW_TASK)
			return false;
		kept.name = fields->name;
		kept.state = fields->state;
	}
	if ((by == BY_REGION && fields->kind == ROW_REGION) ||
	    (by == BY_FUNCTION && fields->kind == ROW_FUNCTION))
		kept.name = fields->name;
	kept.flags = fields->flags;
	*fields = kept;
	return true;
}

static void check_cells(struct importer *importer)
{
	if (importer->table->nr_rows * importer->table->nr_columns > IMPORT_MAX_CELLS)
		import_fail(importer, FIX_TOO_LARGE, "the result is past the limit of %d cells",
			    IMPORT_MAX_CELLS);
}

size_t import_new_row(struct importer *importer, const struct row *fields)
{
	struct table *table = importer->table;
	size_t row = table_add_row(table, fields->kind, fields->name);
	const char *name = table->rows[row].name;

	table->rows[row] = *fields;
	table->rows[row].name = name;
	importer->name_bytes += name ? strlen(name) : 0;
	if (table->nr_rows > IMPORT_MAX_ROWS)
		import_fail(importer, FIX_TOO_LARGE, "the result is past the limit of %d rows",
			    IMPORT_MAX_ROWS);
	if (importer->name_bytes > IMPORT_MAX_NAME_BYTES)
		import_fail(importer, FIX_TOO_LARGE, "the names are past the limit of %d MiB",
			    IMPORT_MAX_NAME_BYTES >> 20);
	check_cells(importer);
	return row;
}

/* A thread that was added without a name may have been given one since. */
static bool same_fields(const struct row *row, const struct row *fields)
{
	return row->kind == fields->kind && row->pid == fields->pid && row->tid == fields->tid &&
	       row->cpu == fields->cpu && row->state == fields->state &&
	       (!fields->name || (row->name && !strcmp(row->name, fields->name)));
}

size_t import_row(struct importer *importer, struct row fields, uint64_t key)
{
	struct table *table = importer->table;
	uint64_t hash;
	size_t row;

	import_reduce(importer, &fields);
	hash = hash_u64(hash_u64(fields.kind, key),
			(uint64_t)fields.tid << 32 | (uint32_t)fields.cpu);
	hash = hash_text(hash_u64(hash, fields.pid), fields.name ? fields.name : "");
	for (; (row = map_get(&importer->row_index, hash)) != MAP_NONE; hash++) {
		if (importer->row_keys[row] == key && same_fields(&table->rows[row], &fields)) {
			table->rows[row].flags |= fields.flags;
			return row;
		}
	}
	row = import_new_row(importer, &fields);
	while (importer->key_capacity <= row)
		importer->row_keys = xgrow(importer->row_keys, &importer->key_capacity,
					   importer->key_capacity, sizeof(key));
	importer->row_keys[row] = key;
	map_put(&importer->row_index, hash, row);
	return row;
}

int import_column(struct importer *importer, const char *name, enum column_type type,
		  enum column_merge merge)
{
	struct table *table = importer->table;
	int column = table_add_column(table, name, type, merge);

	if (table->nr_columns > IMPORT_MAX_COLUMNS)
		import_fail(importer, NULL, "the result is past the limit of %d columns",
			    IMPORT_MAX_COLUMNS);
	if (table->columns[column].type != type || table->columns[column].merge != merge)
		import_fail(importer, NULL, "the name '%.60s' belongs to another column", name);
	check_cells(importer);
	return column;
}

void import_add(struct importer *importer, size_t row, int column, uint64_t value)
{
	uint64_t sum;

	if (import_failed(importer) || value == COUNT_NA)
		return;
	sum = table_get(importer->table, row, column);
	if (sum != COUNT_NA && value >= COUNT_NA - sum)
		import_fail(importer, NULL, "the sum of %.60s does not fit in 64 bits",
			    importer->table->columns[column].name);
	else
		table_add(importer->table, row, column, value);
}

void import_add_named(struct importer *importer, size_t row, const char *name, uint64_t value)
{
	if (value != COUNT_NA)
		import_add(importer, row, import_column(importer, name, COLUMN_COUNT, MERGE_SUM),
			   value);
}

bool import_next_dump(struct importer *importer)
{
	uint64_t wanted = importer->options.dump;

	importer->nr_dumps++;
	if (wanted == IMPORT_LAST_DUMP) {
		table_clear(importer->table);
		map_free(&importer->row_index);
		importer->row_index = (struct map){};
		return true;
	}
	return !wanted || wanted == importer->nr_dumps;
}

bool import_next_run(struct importer *importer)
{
	if (importer->nr_dumps && !importer->options.dump)
		import_fail(importer, "choose one with --dump N, counted from 1, or --dump last",
			    "the file holds more than one run");
	return import_next_dump(importer);
}
