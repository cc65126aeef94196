// SPDX-License-Identifier: GPL-2.0-only
/*
 * What perf stat's lines mean. One interval's lines are gathered into cells before they
 * reach the table, because a hybrid CPU has a line for each core type and because an
 * event that is in two groups is printed twice.
 */
#include "import/perf.h"

static struct perf_cell *cell_at(const struct perf_stat *stat, size_t index)
{
	return &g_array_index(stat->cells, struct perf_cell, index);
}

static void flush(struct perf_stat *stat)
{
	if (!import_failed(stat->importer))
		perf_cells_store(stat);
	stat->last_nr_lines = stat->nr_lines;
	stat->nr_lines = 0;
	stat->clock_ns = 0;
	g_hash_table_remove_all(stat->cell_index);
	g_array_set_size(stat->cells, 0);
}

/* Every interval has the same lines, so a last one with fewer was cut off. */
static void check_last_interval(struct perf_stat *stat)
{
	if (stat->time_ns == COUNT_NA || !stat->nr_lines || stat->nr_lines >= stat->last_nr_lines)
		return;
	for (guint i = 0; i < stat->cells->len; i++)
		stat->importer->table->rows[cell_at(stat, i)->row].flags |= FLAG_PARTIAL;
	import_doubt_end(stat->importer, "its last interval has fewer lines than the one before");
}

void perf_stat_init(struct perf_stat *stat, struct importer *importer)
{
	*stat = (struct perf_stat){
		.importer = importer,
		.cells = g_array_new(false, false, sizeof(struct perf_cell)),
		.cell_index = index_new(),
		.time_ns = COUNT_NA,
	};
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

static struct perf_part parse_part(struct importer *importer, const struct perf_count *count,
				   const struct perf_event *event)
{
	struct perf_part part = { event, COUNT_NA, count->running_ns, count->percent,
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

static const char *cgroup_path(struct perf_stat *stat, const char *name)
{
	g_autofree char *path = g_strdup(name + strspn(name, "/"));

	while (ends_with(path, "/"))
		path[strlen(path) - 1] = '\0';
	return table_intern(stat->importer->table, path);
}

static size_t find_row(struct perf_stat *stat, const struct perf_count *count)
{
	struct importer *importer = stat->importer;
	struct row fields = row_of(count->cgroup ? ROW_NAME : ROW_TOTAL, count->cgroup);
	bool timed = importer->options.intervals && count->time_ns != COUNT_NA;
	const char *place = count->place;
	g_autofree char *name = NULL;
	size_t row;

	if (place && perf_is_cpu(place)) {
		fields.kind = ROW_CPU;
		fields.cpu = leading_id(place + strlen("CPU"));
	} else if (place && perf_is_thread(place)) {
		name = g_strndup(place, strrchr(place, '-') - place);
		fields = row_of(ROW_TASK, name);
		fields.tid = leading_id(place + strlen(name) + 1);
	} else if (place) {
		name = g_strjoin(" ", place, count->cgroup, NULL);
		fields = row_of(ROW_CPU, name);
	}
	if (count->cgroup && importer->options.by == BY_CGROUP) {
		g_free(name);
		name = g_strconcat("/", cgroup_path(stat, count->cgroup), NULL);
		fields = row_of(ROW_CGROUP, name);
	}
	row = import_row(importer, fields, timed ? count->time_ns : 0);
	if (timed)
		table_set(importer->table, row, table_add_interval_column(importer->table),
			  count->time_ns);
	return row;
}

static struct perf_cell *find_cell(struct perf_stat *stat, const struct perf_count *count,
				   int column)
{
	struct perf_cell cell = {
		.place = hash_text(0, count->place),
		.cgroup = count->cgroup ? cgroup_path(stat, count->cgroup) : NULL,
		.column = column,
		.target = stat->target,
		.value = COUNT_NA,
	};
	uint64_t key = perf_cell_key(cell.place, column, cell.cgroup);
	size_t index = index_get(stat->cell_index, key);

	if (index != NO_ROW)
		return cell_at(stat, index);
	if (stat->cells->len >= IMPORT_MAX_ROWS)
		import_fail(stat->importer, NULL, "the limit is %d counts in one interval",
			    IMPORT_MAX_ROWS);
	if (count->place)
		cell.target = perf_is_thread(count->place) ? TARGET_TASKS : TARGET_CPUS;
	cell.row = find_row(stat, count);
	index_put(stat->cell_index, key, stat->cells->len);
	return cell_at(stat, g_array_append_val(stat->cells, cell)->len - 1);
}

void perf_stat_add(struct perf_stat *stat, const struct perf_count *count)
{
	struct importer *importer = stat->importer;
	const struct perf_event *event;
	struct perf_cell *cell;
	struct perf_part part;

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

	event = perf_event_get(importer, count->event, count->unit);
	part = parse_part(importer, count, event);
	if (import_failed(importer))
		return;
	cell = find_cell(stat, count, event->column);
	importer->table->rows[cell->row].flags |= count->flags;
	perf_cell_add(importer, cell, &part);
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
	g_hash_table_unref(stat->cell_index);
	g_array_unref(stat->cells);
	perf_events_finish(stat->importer);
}
