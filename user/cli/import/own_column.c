// SPDX-License-Identifier: GPL-2.0-only
/* What a column of our own CSV and JSON holds, to judge by its name. */
#include "import/own.h"
#include "table/topology.h"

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
	{ WORKLOAD_COLUMN, COLUMN_TEXT, MERGE_KEY },
	{ RUN_COLUMN, COLUMN_TEXT, MERGE_KEY },
	{ CPUS_COLUMN, COLUMN_TEXT, MERGE_SAME },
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

int own_find_word(const char *word, const char *const *words, int count)
{
	for (int i = 0; i < count; i++) {
		if (!strcasecmp(word, words[i]))
			return i;
	}
	return -1;
}

static const struct appended *find_appended(const char *name)
{
	static const struct appended tag = { TAG_PREFIX, COLUMN_TEXT, MERGE_SAME };

	if (after(name, tag.name))
		return &tag;
	for (size_t i = 0; i < ARRAY_SIZE(appended); i++) {
		if (*appended[i].name == '_' ? ends_with(name, appended[i].name) :
					       !strcasecmp(name, appended[i].name))
			return &appended[i];
	}
	return NULL;
}

/* "Instr k" as INSTR_K, to be freed. */
static char *upper_name(const char *name)
{
	return g_strdelimit(g_ascii_strup(name, -1), " ", '_');
}

/* Whether @name is a schema column, or a key in another mode. */
static bool in_schema(const char *name)
{
	g_autofree char *upper = upper_name(name);
	enum event_mode mode;

	for (int column = 0; column < NR_SCHEMA_COLUMNS; column++) {
		if (!strcmp(upper, schema_columns[column].name))
			return true;
	}
	return schema_key_of(upper, &mode) != NO_COLUMN;
}

bool own_is_standard(const char *name)
{
	return own_find_word(name, row_field_names, NR_ROW_FIELDS) >= 0 || in_schema(name);
}

static enum event_mode mode_of_event(const char *name)
{
	const char *colon = strrchr(name, ':');

	return colon ? mode_of(mode_modifier, colon + 1) : 0;
}

struct own_target own_find_target(struct importer *importer, const char *name)
{
	int index = own_find_word(name, row_field_names, NR_ROW_FIELDS);
	const struct appended *known = find_appended(name);
	struct own_target target = { OWN_FIXED };
	g_autofree char *upper = upper_name(name);

	if (strlen(name) >= MAX_COLUMN_NAME)
		import_fail(importer, NULL, "a column's name is longer than %d bytes",
			    MAX_COLUMN_NAME - 1);
	/* pandas saves its index without a name, and calls it this when it reads that back. */
	if (!*name || after(name, "Unnamed: ") || import_failed(importer))
		return (struct own_target){ OWN_NONE };
	if (index >= 0)
		return (struct own_target){ OWN_FIELD, index };

	if (in_schema(name) || (known && !strchr(name, ':') && !after(name, TAG_PREFIX)))
		name = upper;
	else if (!known && !mode_of_event(name))
		target.kind = OWN_OPEN;
	target.index = table_find_column(importer->table, name);
	if (target.index == NO_COLUMN)
		target.index = import_column(importer, name, known ? known->type : COLUMN_COUNT,
					     known ? known->merge : MERGE_SUM);
	return target;
}

void own_widen(struct table *table, int column, enum column_type type)
{
	struct column *own = &table->columns[column];
	enum column_type old = own->type;
	char buffer[NUMBER_SIZE];

	for (size_t row = 0; own->cells && row < table->nr_rows; row++) {
		double value = table_get_ratio(table, row, column);

		if (old == COLUMN_COUNT)
			snprintf(buffer, sizeof(buffer), "%" PRIu64, table_get(table, row, column));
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

void own_name_events(struct table *table)
{
	for (int column = 0; column < table->nr_columns; column++) {
		const char *name = table->columns[column].name;
		enum event_mode mode = mode_of_event(name);
		int key = schema_key_of(name, &mode);
		g_autofree char *event = NULL;

		if (!mode || table->columns[column].event ||
		    !table_column_has_values(table, column))
			continue;
		if (key != NO_COLUMN)
			event = g_strconcat(schema_columns[key].event, ":", mode_modifier(mode),
					    NULL);
		table_add_event(table, name, event ?: name, mode);
	}
}
