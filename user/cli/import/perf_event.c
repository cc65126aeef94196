// SPDX-License-Identifier: GPL-2.0-only
/* From perf's many spellings of an event to its column. */
#include <taskpmu/events.h>

#include "import/perf.h"

#define MAX_NAME      512
#define MAX_SPELLINGS (4 * IMPORT_MAX_COLUMNS)

#define MODIFIERS "ukhUKpPGHISDWebRX"
#define MODIFIER  "((?-i)[" MODIFIERS "]+)"
/* NAME:u, or PMU/.../u */
#define WHOLE "^(.*?)(?|(?<=/)" MODIFIER "|:" MODIFIER "|())(?: \\(msec\\))?$"
/* PMU/NAME:u/ */
#define IN_CORE_PMU \
	"^(cpu(?:_core|_atom|_lowpower)?|(?:armv|apple_)[^/]*)/(.*?)(?|:" MODIFIER "|())/$"

static const struct perf_software {
	const char *name;
	int column;
	enum event_mode needs; /* perf counts nothing, or only a part, without this mode */
	bool is_clock;
} perf_software[] = {
	{ "task-clock", COL_TIME_NS, 0, true },
	{ "cpu-clock", NO_COLUMN, 0, true },
	{ "context-switches", COL_SWITCHES, MODE_KERNEL },
	{ "cs", COL_SWITCHES, MODE_KERNEL },
	{ "page-faults", COL_FAULTS, MODE_USER },
	{ "faults", COL_FAULTS, MODE_USER },
	{ "cpu-migrations", NO_COLUMN },
	{ "minor-faults", NO_COLUMN },
	{ "major-faults", NO_COLUMN },
	{ "duration_time", NO_COLUMN },
};

/* Other names for what a key counts. They fill it if the generic event is absent. */
static const struct {
	const char *name;
	int key;
} stand_ins[] = {
	{ "cpu_cycles", COL_CYCLES },
	{ "cpu_clk_unhalted.thread", COL_CYCLES },
	{ "inst_retired", COL_INSTR },
	{ "inst_retired.any", COL_INSTR },
	{ "br_inst_retired.all_branches", COL_BRANCH_INSTR },
	{ "br_misp_retired.all_branches", COL_BRANCH_MISSES },
};

struct spelling {
	char pmu[MAX_NAME], name[MAX_NAME];
	enum event_mode mode; /* 0 if it counts only a guest or the hypervisor */
};

bool perf_is_modifier(const char *text)
{
	return *text && !text[strspn(text, MODIFIERS)];
}

bool perf_unit_is_real(const char *unit)
{
	return *unit && strcasecmp(unit, "msec") && strcasecmp(unit, "ns");
}

static bool take_apart(const char *text, struct spelling *spelling)
{
	g_auto(GStrv) whole = strlen(text) < MAX_NAME ? captures(text, WHOLE) : NULL;
	g_auto(GStrv) inner = whole ? captures(whole[1], IN_CORE_PMU) : NULL;
	g_autofree char *letters = whole ? g_strconcat(whole[2], inner ? inner[3] : "", NULL) :
					   NULL;

	if (!whole)
		return false;
	*spelling->pmu = '\0';
	if (!inner) {
		strcpy(spelling->name, whole[1]);
	} else if (strchr(inner[2], '=')) {
		/* Terms mean something else on each core type, so such a name stays whole. */
		snprintf(spelling->name, MAX_NAME, "%s/%s/", inner[1], inner[2]);
	} else {
		strcpy(spelling->pmu, inner[1]);
		strcpy(spelling->name, inner[2]);
	}
	spelling->mode = (strpbrk(letters, "uU") ? MODE_USER : 0) |
			 (strpbrk(letters, "kK") ? MODE_KERNEL : 0);
	if (!spelling->mode && !strchr(letters, 'h'))
		spelling->mode = MODE_BOTH;
	if (strchr(letters, 'G') && !strchr(letters, 'H'))
		spelling->mode = 0;
	return *spelling->name;
}

static const struct perf_software *find_software(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(perf_software); i++) {
		if (!strcasecmp(name, perf_software[i].name))
			return &perf_software[i];
	}
	return NULL;
}

/* Returns false if the name is too long for an event of ours. */
static bool resolve(const struct spelling *spelling, struct taskpmu_event *event)
{
	char name[MAX_NAME + sizeof(":uk")];

	snprintf(name, sizeof(name), "%s:%s", spelling->name, mode_modifier(spelling->mode));
	return !taskpmu_event_set_name(event, name);
}

bool perf_event_known(const char *name)
{
	struct taskpmu_event event;
	struct spelling spelling;
	enum event_mode mode;

	if (!is_letter(*name) || !strcmp(name, "msec") || !take_apart(name, &spelling) ||
	    !spelling.mode)
		return false;
	return find_software(spelling.name) ||
	       (resolve(&spelling, &event) && schema_key_of(event.column, &mode) != NO_COLUMN);
}

static int add_column(struct importer *importer, const struct spelling *spelling, const char *whole,
		      const char *unit)
{
	const struct perf_software *software = find_software(spelling->name);
	struct taskpmu_event event;
	g_autofree char *name = NULL;
	int column;

	if (software && software->column != NO_COLUMN && spelling->mode &&
	    (spelling->mode & software->needs) == software->needs)
		return software->column;
	if (perf_unit_is_real(unit))
		name = g_strdup_printf("%s (micro-%s)", whole, unit);
	else if (!spelling->mode)
		name = g_strdup_printf("perf:%s", whole);
	else if (software || !resolve(spelling, &event))
		name = g_strdup_printf("%s:%s", software ? software->name : spelling->name,
				       mode_modifier(spelling->mode));

	column = import_column(importer, name ?: event.column, COLUMN_COUNT, MERGE_SUM);
	if (!import_failed(importer) && spelling->mode && !perf_unit_is_real(unit))
		table_add_event(importer->table, name ?: event.column, name ?: event.name,
				spelling->mode);
	return column;
}

const struct perf_event *perf_event_get(struct importer *importer, const char *name,
					const char *unit)
{
	g_autofree char *key = *unit ? g_strconcat(name, "\n", unit, NULL) : NULL;
	struct perf_event *event = g_hash_table_lookup(importer->perf_events, key ?: name);
	struct spelling spelling;

	if (event)
		return event;
	if (g_hash_table_size(importer->perf_events) >= MAX_SPELLINGS)
		import_fail(importer, NULL, "the limit is %d event names", MAX_SPELLINGS);
	event = g_memdup2(&(struct perf_event){ NO_COLUMN }, sizeof(*event));
	g_hash_table_insert(importer->perf_events, g_strdup(key ?: name), event);
	if (strlen(unit) >= MAX_NAME || !take_apart(name, &spelling)) {
		import_fail(importer, NULL, "'%.60s' is no event name of 1 to %d bytes", name,
			    MAX_NAME - 1);
		return event;
	}
	event->column = add_column(importer, &spelling, name, unit);
	event->pmu = hash_text(0, spelling.pmu);
	event->is_clock = find_software(spelling.name) && find_software(spelling.name)->is_clock;
	event->spans_run = perf_event_known(name) && strcasecmp(spelling.name, "duration_time");
	if (after(spelling.pmu, "armv"))
		importer->table->meta.arch = "aarch64";
	return event;
}

static bool has_values(const struct table *table, const char *name)
{
	return table_column_has_values(table, table_find_column(table, name));
}

static void fill_column(struct table *table, const char *name, const char *from_name)
{
	int from = table_find_column(table, from_name), column;

	if (!has_values(table, from_name) || has_values(table, name))
		return;
	column = table_add_column(table, name, COLUMN_COUNT, MERGE_SUM);
	if (column != COL_TIME_NS)
		table_add_event(table, name, from_name, table->columns[from].mode);
	for (size_t row = 0; row < table->nr_rows; row++)
		table_copy_cell(table, row, column, table, row, from);
}

void perf_events_finish(struct importer *importer)
{
	struct table *table = importer->table;

	fill_column(table, "TIME_NS", "cpu-clock:uk");
	for (size_t i = 0; i < ARRAY_SIZE(stand_ins); i++) {
		for (enum event_mode mode = MODE_USER; mode <= MODE_BOTH; mode++) {
			g_autofree char *key =
				schema_column_name(schema_columns[stand_ins[i].key].name, mode);
			g_autofree char *name = g_strdup_printf("%s:%s", stand_ins[i].name,
								mode_modifier(mode));

			fill_column(table, key, name);
		}
	}
	if (!has_values(table, "INSTR") && !has_values(table, "CYCLES") &&
	    (has_values(table, "INSTR_UK") || has_values(table, "CYCLES_UK")))
		table_note(
			table,
			"events without ':u' include kernel mode, so they are in the _UK columns");
}
