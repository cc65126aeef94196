// SPDX-License-Identifier: GPL-2.0-only
/*
 * What perf stat's lines mean. One interval's lines are gathered into cells before they
 * reach the table, because a hybrid CPU has a line for each core type and because an
 * event that is in two groups is printed twice.
 */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "import/perf.h"

#define MAX_CORE_TYPES 4
/* perf rounds a percentage down, in some formats to a whole number. */
#define PERCENT_SLACK 1.0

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
};

struct perf_cell {
	size_t row;
	int column, nr_parts;
	enum perf_target target;
	struct part parts[MAX_CORE_TYPES];
};

bool perf_is_missing(const char *value)
{
	return after(value, "<not counted>") || after(value, "<not supported>");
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
	char *name = xasprintf("%s_" COVERAGE_COLUMN, importer->table->columns[cell->column].name);

	importer->table->rows[cell->row].flags |= FLAG_SCALED;
	lower_coverage(importer, cell->row, COVERAGE_COLUMN, false, percent);
	lower_coverage(importer, cell->row, name, true, percent);
	free(name);
}

static void flush_cell(struct perf_stat *stat, const struct perf_cell *cell)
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
		import_add(importer, cell->row, cell->column, weighted_mean(cell));
		mark_scaled(importer, cell, fmin(sum, 100));
	} else {
		for (int i = 0; i < cell->nr_parts; i++)
			import_add(importer, cell->row, cell->column, cell->parts[i].value);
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

static void flush(struct perf_stat *stat)
{
	for (size_t i = 0; i < stat->nr_cells && !import_failed(stat->importer); i++)
		flush_cell(stat, &stat->cells[i]);
	stat->nr_cells = 0;
	stat->clock_ns = 0;
	map_free(&stat->cell_index);
	stat->cell_index = (struct map){};
}

void perf_stat_init(struct perf_stat *stat, struct importer *importer)
{
	*stat = (struct perf_stat){ .importer = importer, .time_ns = COUNT_NA };
	importer->table->meta.source = "perf stat";
}

static void end_run(struct perf_stat *stat)
{
	flush(stat);
	stat->started = false;
	stat->time_ns = COUNT_NA;
}

bool perf_stat_comment(struct perf_stat *stat, const char *line)
{
	line = skip_blanks(line + (*line == '"'));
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
	struct part part = { event->pmu, COUNT_NA, count->running_ns, count->percent,
			     PART_COUNTED };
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
		name = xstrndup(place, id - 1 - place);
		fields = import_fields(ROW_TASK, name);
		scan_id(&id, &fields.tid);
	} else if (place) {
		name = xasprintf("%s%s%s", place, count->cgroup ? " " : "",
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

static struct perf_cell *find_cell(struct perf_stat *stat, const struct perf_count *count,
				   int column)
{
	uint64_t key = hash_text(hash_text(hash_u64(0, column), count->place ? count->place : ""),
				 count->cgroup ? count->cgroup : "");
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
	stat->cells[i] = (struct perf_cell){ find_row(stat, count), column, 0, target };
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
	if (!stat->wanted)
		return;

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
	if (count->cgroup)
		table_note(importer->table,
			   "a cgroup's counts include those of the cgroups inside it");
}

void perf_stat_finish(struct perf_stat *stat)
{
	flush(stat);
	free(stat->cells);
	perf_events_finish(stat->importer, &stat->events);
}
