// SPDX-License-Identifier: GPL-2.0-only
/*
 * What perf stat's lines mean. One interval's lines are gathered into cells before they
 * reach the table, because a hybrid CPU has a line for each core type and because an
 * event that is in two groups is printed twice.
 */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "import/perf.h"

#define MAX_CORE_TYPES 4
/* perf rounds a percentage down, in some formats to a whole number. */
#define PERCENT_SLACK 1.0
/* On several CPUs perf starts and stops its events one after another. */
#define WINDOW_SLACK 1.05

enum part_state {
	PART_UNSUPPORTED,
	PART_MISSED, /* it never got a counter */
	PART_IDLE,   /* nothing ran, so there was nothing to count */
	PART_COUNTED,
};

struct part {
	uint64_t pmu, value, running_ns;
	double percent;
	enum part_state state;
	bool spans_run;
};

struct perf_cell {
	size_t row;
	int column, nr_parts;
	enum perf_target target;
	struct part parts[MAX_CORE_TYPES];
	uint64_t place;		/* a hash */
	const char *cgroup;	/* its path without outer slashes: "" for the root, NULL for none */
	uint64_t value, nested; /* its count, and that of the listed cgroups inside it */
};

bool perf_is_missing(const char *value)
{
	return after(value, "<not counted>") || after(value, "<not supported>");
}

bool perf_is_crash(const char *line)
{
	static const char *const signals[] = {
		"Segmentation fault",	    "Aborted", "Bus error", "Illegal instruction",
		"Floating point exception", "Killed",
	};
	const char *rest = line + strcspn(line, " ");

	if (!*rest || rest == line || rest[-1] != ':')
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (!strcmp(rest + 1, signals[i]))
			return true;
	}
	return false;
}

bool perf_names_metric(const char *line)
{
	static const char *const titles[] = {
		"insn per cycle",   "insn_per_cycle",  "CPUs utilized",
		"CPUs_utilized",    "of all branches", "tma_",
		"frontend bound",   "frontend_bound",  "{\"interval\"",
		"\"metric-value\"",
	};

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
		if (strstr(line, titles[i]))
			return true;
	}
	return false;
}

bool perf_is_cpu(const char *text)
{
	return after(text, "CPU") && all_digits(text + strlen("CPU"));
}

bool perf_is_cpu_group(const char *text)
{
	if (*text != 'S' && *text != 'N')
		return false;
	for (text++; is_digit(*text) || (*text == '-' && is_digit(text[1]));) {
		text += 1 + strspn(text + 1, DIGITS);
		if (!*text)
			return true;
		if (*text++ != '-' || !is_letter(*text))
			return false;
		text += strspn(text, "CDILS");
	}
	return false;
}

bool perf_is_thread(const char *text)
{
	const char *dash = strrchr(text, '-');

	return dash && all_digits(dash + 1);
}

bool perf_parse_time(const char *text, uint64_t *ns)
{
	struct numeral numeral;
	char mark = 0;

	return is_digit(*text) &&
	       numeral_parse(text, GUESS_DECIMALS, &mark, &numeral) == NUMERAL_OK &&
	       numeral_shift(&numeral, 9, ns);
}

/* Whether all core types were enabled for the same time, and as long as the tasks ran. */
static bool enabled_alike(const struct perf_stat *stat, const struct perf_cell *cell)
{
	double least = 0, most = INFINITY;

	for (int i = 0; i < cell->nr_parts; i++) {
		const struct part *part = &cell->parts[i];
		double running = 100 * (double)part->running_ns;

		if (part->state != PART_COUNTED || part->running_ns == COUNT_NA)
			continue;
		least = fmax(least, running / (part->percent + PERCENT_SLACK));
		if (part->percent > 0)
			most = fmin(most, running / part->percent);
	}
	/* The clock of a whole machine runs for all core types together. */
	return least <= most * 1.02 && most >= 0.75 * (double)stat->clock_ns;
}

/*
 * A task's event is enabled on every core type all the time, but runs on one at a time,
 * so perf scales each line up to the whole run. Lines for CPUs are scaled each on its own.
 */
static bool scaled_to_whole_run(const struct perf_stat *stat, const struct perf_cell *cell,
				double percent_sum)
{
	if (percent_sum > 100 + PERCENT_SLACK || cell->target == TARGET_CPUS)
		return false;
	if (cell->target == TARGET_TASKS)
		return true;
	if (!enabled_alike(stat, cell))
		return false;
	if (!stat->clock_ns)
		table_note(
			stat->importer->table,
			"the core types' lines were read as one task's; count task-clock too, to tell that from -a");
	return true;
}

/* Undoes each line's scaling, and scales the sum for the time that no core type counted. */
static uint64_t weighted_mean(const struct perf_cell *cell)
{
	long double sum = 0, weights = 0;

	for (int i = 0; i < cell->nr_parts; i++) {
		const struct part *part = &cell->parts[i];
		long double weight = part->running_ns;

		if (part->state != PART_COUNTED)
			continue;
		if (part->running_ns == COUNT_NA || !part->running_ns)
			weight = fmax(part->percent, 1e-9);
		sum += weight * part->value;
		weights += weight;
	}
	return (uint64_t)fminl(roundl(sum / weights), COUNT_NA - 1);
}

static void lower_coverage(struct importer *importer, size_t row, const char *name, bool detail,
			   double percent)
{
	int column = import_column(importer, name, COLUMN_RATIO, MERGE_MIN);

	if (import_failed(importer))
		return;
	importer->table->columns[column].detail = detail;
	table_set_ratio(importer->table, row, column,
			fmin(table_get_ratio(importer->table, row, column), percent));
}

static void mark_scaled(struct importer *importer, const struct perf_cell *cell, double percent)
{
	char *name = g_strdup_printf("%s_" COVERAGE_COLUMN,
				     importer->table->columns[cell->column].name);

	importer->table->rows[cell->row].flags |= FLAG_SCALED;
	lower_coverage(importer, cell->row, COVERAGE_COLUMN, false, percent);
	lower_coverage(importer, cell->row, name, true, percent);
	free(name);
}

static void add_to(uint64_t *sum, uint64_t value, struct importer *importer, int column)
{
	if (value == COUNT_NA)
		return;
	if (*sum == COUNT_NA)
		*sum = 0;
	if (value >= COUNT_NA - *sum)
		import_fail(importer, NULL, "the sum of %.60s does not fit in 64 bits",
			    importer->table->columns[column].name);
	else
		*sum += value;
}

static void join_parts(struct perf_stat *stat, struct perf_cell *cell)
{
	struct importer *importer = stat->importer;
	int counts[PART_COUNTED + 1] = {};
	double least = 100, sum = 0;

	for (int i = 0; i < cell->nr_parts; i++) {
		counts[cell->parts[i].state]++;
		if (cell->parts[i].state == PART_COUNTED) {
			least = fmin(least, cell->parts[i].percent);
			sum += cell->parts[i].percent;
		}
	}
	if (counts[PART_COUNTED] > 1 && least < 100 && scaled_to_whole_run(stat, cell, sum)) {
		cell->value = weighted_mean(cell);
		mark_scaled(importer, cell, fmin(sum, 100));
	} else {
		for (int i = 0; i < cell->nr_parts; i++)
			add_to(&cell->value, cell->parts[i].value, importer, cell->column);
		if (least < 100)
			mark_scaled(importer, cell, least);
	}

	if (counts[PART_COUNTED]) {
		if ((counts[PART_MISSED] && cell->target == TARGET_CPUS) ||
		    (counts[PART_UNSUPPORTED] && cell->target != TARGET_TASKS))
			importer->table->rows[cell->row].flags |= FLAG_PARTIAL;
	} else if (counts[PART_MISSED] && (stat->time_ns != COUNT_NA ||
					   importer->table->rows[cell->row].kind != ROW_TOTAL)) {
		/* A sum over intervals, CPUs or threads will lack this one. */
		importer->table->rows[cell->row].flags |= FLAG_PARTIAL;
	}
}

static uint64_t cell_key(uint64_t place, int column, const char *cgroup)
{
	return hash_text(hash_u64(hash_u64(place, column), !cgroup), cgroup ? cgroup : "");
}

/* The counted cell of the nearest cgroup around @cell's, or else that of the whole machine. */
static struct perf_cell *outer_cell(struct perf_stat *stat, const struct perf_cell *cell)
{
	char *copy = g_strdup(cell->cgroup), *path = copy;
	struct perf_cell *outer = NULL;

	while (!outer && path) {
		char *slash = strrchr(path, '/');
		size_t i;

		if (*path)
			*(slash ? slash : path) = '\0';
		else
			path = NULL;
		i = map_get(&stat->cell_index, cell_key(cell->place, cell->column, path));
		if (i != MAP_NONE && stat->cells[i].value != COUNT_NA)
			outer = &stat->cells[i];
	}
	free(copy);
	return outer;
}

/* perf's count for a cgroup holds those of the cgroups inside it, and our rows never overlap. */
static void store_cell(struct importer *importer, const struct perf_cell *cell)
{
	if (cell->nested)
		table_note(importer->table,
			   "a cgroup's row leaves out the cgroups inside it that have rows");
	/* They are read one after another, and may each be scaled. */
	if (cell->nested > cell->value)
		importer->table->rows[cell->row].flags |= FLAG_ESTIMATE;
	import_add(importer, cell->row, cell->column,
		   cell->nested > cell->value ? 0 : cell->value - cell->nested);
}

/* Runs that were appended with no line between them show only in their lengths. */
static void check_window(struct perf_stat *stat, const struct perf_cell *cell, struct map *windows)
{
	for (const struct part *part = cell->parts; part < cell->parts + cell->nr_parts; part++) {
		uint64_t key = hash_u64(cell_key(cell->place, 0, cell->cgroup), part->pmu);
		size_t known = map_get(windows, key);

		if (!part->spans_run || part->state != PART_COUNTED || part->percent < 100 ||
		    !part->running_ns || part->running_ns == COUNT_NA)
			continue;
		if (known == MAP_NONE) {
			map_put(windows, key, part->running_ns);
		} else if (MAX(known, part->running_ns) >
			   WINDOW_SLACK * (double)MIN(known, part->running_ns)) {
			stat->importer->table->rows[cell->row].flags |= FLAG_WINDOW;
			table_note(
				stat->importer->table,
				"the events' run times differ, as when several runs are appended to one file; a ratio across runs means nothing");
		}
	}
}

static void flush(struct perf_stat *stat)
{
	struct importer *importer = stat->importer;
	size_t count = import_failed(importer) ? 0 : stat->nr_cells;
	struct map windows = {};

	for (size_t i = 0; i < count; i++) {
		join_parts(stat, &stat->cells[i]);
		if (stat->time_ns == COUNT_NA)
			check_window(stat, &stat->cells[i], &windows);
		if (stat->failed)
			importer->table->rows[stat->cells[i].row].flags |= FLAG_FAILED;
	}
	for (size_t i = 0; i < count; i++) {
		const struct perf_cell *cell = &stat->cells[i];
		struct perf_cell *outer = cell->cgroup ? outer_cell(stat, cell) : NULL;

		if (outer)
			add_to(&outer->nested, cell->value, importer, cell->column);
	}
	for (size_t i = 0; i < count; i++)
		store_cell(importer, &stat->cells[i]);
	map_free(&windows);
	stat->last_nr_lines = stat->nr_lines;
	stat->nr_lines = 0;
	stat->nr_cells = 0;
	stat->clock_ns = 0;
	map_free(&stat->cell_index);
	stat->cell_index = (struct map){};
}

/* Every interval has the same lines, so a last one with fewer was cut off. */
static void check_last_interval(struct perf_stat *stat)
{
	if (stat->time_ns == COUNT_NA || !stat->nr_lines || stat->nr_lines >= stat->last_nr_lines)
		return;
	for (size_t i = 0; i < stat->nr_cells; i++)
		stat->importer->table->rows[stat->cells[i].row].flags |= FLAG_PARTIAL;
	import_doubt_end(stat->importer, "its last interval has fewer lines than the one before");
}

void perf_stat_init(struct perf_stat *stat, struct importer *importer)
{
	*stat = (struct perf_stat){ .importer = importer, .time_ns = COUNT_NA };
	importer->table->meta.source = "perf stat";
}

static void end_run(struct perf_stat *stat)
{
	check_last_interval(stat);
	flush(stat);
	stat->last_nr_lines = 0;
	stat->started = false;
	stat->failed = false;
	stat->time_ns = COUNT_NA;
}

bool perf_stat_comment(struct perf_stat *stat, const char *line)
{
	line = skip_blanks(line + (*line == '"'));
	stat->importer->crashed |= perf_is_crash(line);
	if (after(line, "# started on"))
		end_run(stat);
	return *line == '#' && (!line[1] || is_blank(line[1]));
}

void perf_stat_title(struct perf_stat *stat)
{
	if (stat->time_ns == COUNT_NA)
		end_run(stat);
}

/* Old versions give a clock in milliseconds with six decimals and no unit; new ones in ns. */
static bool in_milliseconds(const struct perf_count *count, const struct perf_event *event)
{
	size_t length = strlen(count->value);

	if (*count->unit || !event->is_clock)
		return !strcasecmp(count->unit, "msec");
	return length > 7 && strchr(".,", count->value[length - 7]) &&
	       all_digits(count->value + length - 6);
}

static struct part parse_part(struct importer *importer, const struct perf_count *count,
			      const struct perf_event *event)
{
	struct part part = { event->pmu,     COUNT_NA,	   count->running_ns,
			     count->percent, PART_COUNTED, event->spans_run };
	struct numeral numeral;

	if (after(count->value, "<not supported>")) {
		part.state = PART_UNSUPPORTED;
	} else if (perf_is_missing(count->value)) {
		part.state = count->percent < 100 ? PART_MISSED : PART_IDLE;
	} else if (in_milliseconds(count, event) || perf_unit_is_real(count->unit)) {
		if (import_numeral(importer, count->value, count->event, GUESS_DECIMALS,
				   &numeral) &&
		    !numeral_shift(&numeral, 6, &part.value))
			import_fail(importer, NULL, "'%.40s' is too large", count->value);
	} else {
		part.value = import_count(importer, count->value, count->event);
	}
	return part;
}

static size_t find_row(struct perf_stat *stat, const struct perf_count *count)
{
	struct importer *importer = stat->importer;
	struct row fields = import_fields(count->cgroup ? ROW_NAME : ROW_TOTAL, count->cgroup);
	bool timed = importer->options.intervals && count->time_ns != COUNT_NA;
	const char *place = count->place, *id;
	char *name = NULL;
	size_t row;

	if (place && perf_is_cpu(place)) {
		id = place + strlen("CPU");
		fields.kind = ROW_CPU;
		scan_id(&id, &fields.cpu);
	} else if (place && perf_is_thread(place)) {
		id = strrchr(place, '-') + 1;
		name = g_strndup(place, id - 1 - place);
		fields = import_fields(ROW_TASK, name);
		scan_id(&id, &fields.tid);
	} else if (place) {
		name = g_strdup_printf("%s%s%s", place, count->cgroup ? " " : "",
				       count->cgroup ? count->cgroup : "");
		fields = import_fields(ROW_CPU, name);
	}
	row = import_row(importer, fields, timed ? count->time_ns : 0);
	if (timed)
		table_set(importer->table, row, table_add_interval_column(importer->table),
			  count->time_ns);
	free(name);
	return row;
}

static const char *cgroup_path(struct table *table, const char *name)
{
	const char *interned;
	char *path;

	if (!name)
		return NULL;
	path = g_strdup(name + strspn(name, "/"));
	while (ends_with(path, "/"))
		path[strlen(path) - 1] = '\0';
	interned = table_intern(table, path);
	free(path);
	return interned;
}

static struct perf_cell *find_cell(struct perf_stat *stat, const struct perf_count *count,
				   int column)
{
	const char *cgroup = cgroup_path(stat->importer->table, count->cgroup);
	uint64_t place = hash_text(0, count->place ? count->place : "");
	uint64_t key = cell_key(place, column, cgroup);
	size_t i = map_get(&stat->cell_index, key);
	enum perf_target target = stat->target;

	if (i != MAP_NONE)
		return &stat->cells[i];
	if (stat->nr_cells >= IMPORT_MAX_ROWS)
		import_fail(stat->importer, NULL, "the limit is %d counts in one interval",
			    IMPORT_MAX_ROWS);
	if (count->place)
		target = perf_is_thread(count->place) ? TARGET_TASKS : TARGET_CPUS;
	i = stat->nr_cells++;
	stat->cells = xgrow(stat->cells, &stat->cell_capacity, i, sizeof(*stat->cells));
	stat->cells[i] = (struct perf_cell){
		find_row(stat, count), column,		 0, target, .place = place,
		.cgroup = cgroup,      .value = COUNT_NA
	};
	map_put(&stat->cell_index, key, i);
	return &stat->cells[i];
}

static void add_part(struct importer *importer, struct perf_cell *cell, const struct part *part)
{
	for (int i = 0; i < cell->nr_parts; i++) {
		struct part *known = &cell->parts[i];

		if (known->pmu != part->pmu)
			continue;
		table_note(
			importer->table,
			"%s is listed more than once; the first value with the best coverage was taken",
			importer->table->columns[cell->column].name);
		if (part->state > known->state ||
		    (part->state == known->state && part->percent > known->percent))
			*known = *part;
		return;
	}
	if (cell->nr_parts == MAX_CORE_TYPES)
		import_fail(importer, NULL, "the limit is %d core types", MAX_CORE_TYPES);
	else
		cell->parts[cell->nr_parts++] = *part;
}

void perf_stat_add(struct perf_stat *stat, const struct perf_count *count)
{
	struct importer *importer = stat->importer;
	const struct perf_event *event;
	struct part part;

	/* A line without a time below the intervals is their summary. */
	if (stat->time_ns != COUNT_NA && count->time_ns == COUNT_NA)
		return;
	if (stat->started && count->time_ns < stat->time_ns)
		end_run(stat);
	if (!stat->started)
		stat->wanted = import_next_run(importer);
	stat->started = true;
	if (count->time_ns != stat->time_ns)
		flush(stat);
	stat->time_ns = count->time_ns;
	stat->failed |= importer->crashed;
	importer->crashed = false;
	if (!stat->wanted)
		return;
	/* Threads that did nothing in an interval may have no line in it. */
	stat->nr_lines += !count->place || !perf_is_thread(count->place);

	event = perf_event_get(importer, &stat->events, count->event, count->unit);
	part = parse_part(importer, count, event);
	if (import_failed(importer))
		return;
	add_part(importer, find_cell(stat, count, event->column), &part);
	if (event->is_clock && count->running_ns != COUNT_NA)
		stat->clock_ns = count->running_ns;
	if (count->time_ns != COUNT_NA)
		importer->table->meta.wall_ns = count->time_ns;
	if (count->is_mean)
		table_note(importer->table, "the values are means over perf's repeated runs");
}

void perf_stat_finish(struct perf_stat *stat)
{
	end_run(stat);
	free(stat->cells);
	perf_events_finish(stat->importer, &stat->events);
}
