// SPDX-License-Identifier: GPL-2.0-only
#include "count/cgroups.h"
#include "perf/readings.h"
#include "table/index.h"

static void spread_add(struct spread *spread, long double value)
{
	spread->sum += value;
	spread->squares += value * value;
	spread->count++;
}

double spread_error(const struct spread *spread, size_t count)
{
	long double deviations = spread->squares - spread->sum * spread->sum / count;

	return count < 2 || deviations <= 0 ? 0 : (double)sqrtl(deviations / (count - 1) / count);
}

static void free_place(void *place)
{
	g_free(((struct place *)place)->name);
	g_free(place);
}

void readings_init(struct readings *readings, const struct perf_request *request,
		   const struct counters *counters)
{
	*readings = (struct readings){ request, counters, .index = index_new() };
	readings->places = g_ptr_array_new_with_free_func(free_place);
}

void readings_clear(struct readings *readings)
{
	g_ptr_array_set_size(readings->places, 0);
	g_hash_table_remove_all(readings->index);
	readings->wall_ns = (struct spread){};
}

void readings_free(struct readings *readings)
{
	g_ptr_array_unref(readings->places);
	g_hash_table_unref(readings->index);
}

static struct place *obtain_place(struct readings *readings, uint64_t key)
{
	size_t index = index_get(readings->index, key), count = readings->counters->count;
	struct place *place;

	if (index != NO_ROW)
		return readings->places->pdata[index];
	place = g_malloc0(sizeof(*place) + count * sizeof(*place->readings));
	for (size_t i = 0; i < count; i++)
		place->readings[i].run_value = NAN;
	index_put(readings->index, key, readings->places->len);
	g_ptr_array_add(readings->places, place);
	return place;
}

/* NULL for a row that has no lines. */
static struct place *place_of(struct readings *readings, const struct table *table, size_t index)
{
	const struct row *row = &table->rows[index];
	struct place *place;

	switch (readings->request->split) {
	case SPLIT_THREADS:
		if (row->kind != ROW_TASK && row->kind != ROW_OVERFLOW)
			return NULL;
		place = obtain_place(readings,
				     row->kind == ROW_TASK ? row->id : hash_text(0, row->name));
		g_free(place->name);
		place->name = g_strdup_printf("%s-%d", row->name, MAX(row->tid, 0));
		return place;
	case SPLIT_CPUS:
		place = obtain_place(readings, row->cpu);
		place->name = place->name ?: g_strdup_printf("%d", row->cpu);
		return place;
	case SPLIT_UNITS:
		place = obtain_place(readings, hash_text(0, row->name));
		place->name = place->name ?: g_strdup(row->name);
		place->nr_cpus = topology_nr_cpus(table, index);
		return place;
	default:
		return obtain_place(readings, 0);
	}
}

/* In passes over running tasks, each has rows of its own. A column is read in the first with it. */
static bool is_in_pass(const struct table *table, size_t row, int column)
{
	uint64_t window = table_get(table, row, table_find_column(table, WINDOW_COLUMN));

	return window == COUNT_NA ||
	       window == (column == NO_COLUMN ? 1 : MAX(table->columns[column].pass, 1));
}

static void read_row(struct reading *reading, const struct counter *counter,
		     const struct table *table, size_t row)
{
	int column = counter->column ? table_find_column(table, counter->column) : NO_COLUMN;
	long double value = counter->kind == COUNTER_NEVER ? 0 :
							     table_get_exact(table, row, column);
	long double time_ns = table_get_exact(table, row, COL_TIME_NS);

	reading->flags |= table->rows[row].flags;
	if (counter->kind == COUNTER_METRIC) {
		if (isnan(reading->run_value))
			reading->run_value = value;
	} else if (is_in_pass(table, row, column) && (time_ns > 0 || value > 0)) {
		reading->run_value = add_known(reading->run_value, value);
		reading->run_ns = add_known(reading->run_ns, time_ns);
		reading->is_missing |= isnan(value);
	}
}

static void read_rows(struct readings *readings, const struct table *table, unsigned int flags)
{
	const struct counters *counters = readings->counters;

	for (size_t row = 0; row < table->nr_rows; row++) {
		struct place *place = place_of(readings, table, row);

		for (size_t i = 0; place && i < counters->count; i++) {
			const struct counter *counter = &counters->list[i];

			if (!counter->path)
				read_row(&place->readings[i], counter, table, row);
			place->readings[i].flags |= counter->path ? flags & FLAG_GAP : flags;
		}
	}
}

/* A cgroup without a row has the flags that could explain that. */
static void read_cgroup(struct reading *reading, const struct counter *counter,
			const struct table *table)
{
	bool found = false;

	for (size_t row = 0; row < table->nr_rows; row++) {
		const struct row *own = &table->rows[row];

		if (own->kind == ROW_CGROUP && own->name &&
		    cgroup_is_within(own->name, counter->path)) {
			read_row(reading, counter, table, row);
			found = true;
		}
	}
	if (!found)
		reading->flags |= table_flags(table);
}

/* Times belong to the run as a whole, and so to its first place. */
static void read_time(struct reading *reading, const struct counter *counter,
		      const struct table_meta *meta, bool is_first)
{
	uint64_t ns = counter->kind == COUNTER_USER_TIME ? meta->user_ns : meta->system_ns;

	if (counter->kind == COUNTER_ELAPSED)
		reading->run_value = meta->wall_ns;
	else if (meta->exit_status != ID_NA && !meta->end_ns)
		reading->run_value = ns;
	reading->is_missing = isnan(reading->run_value);
	if (!is_first)
		reading->run_value = NAN;
	reading->run_ns = reading->run_value;
}

static void end_run(struct readings *readings, const struct table *table)
{
	for_each_place(place, readings) {
		for (size_t i = 0; i < readings->counters->count; i++) {
			const struct counter *counter = &readings->counters->list[i];
			struct reading *reading = &place->readings[i];

			if (counter_is_time(counter))
				read_time(reading, counter, &table->meta,
					  place == readings->places->pdata[0]);
			else if (counter->path)
				read_cgroup(reading, counter, table);
			if (!isnan(reading->run_value)) {
				spread_add(&reading->value, reading->run_value);
				reading->runtime_ns += reading->run_ns;
			}
			reading->run_value = NAN;
			reading->run_ns = 0;
			readings->flags |= reading->flags;
		}
	}
	spread_add(&readings->wall_ns, table->meta.wall_ns);
	readings->meta = table->meta;
}

/* The flags that no row carries. */
static unsigned int flags_of_run(const struct perf_request *request, const struct table *table)
{
	/* In a cgroup namespace, counting by cgroup leaves out the rest of the machine. */
	unsigned int flags = request->cgroups && table->meta.scope != SCOPE_SYSTEM ? FLAG_PARTIAL :
										     0;

	for (size_t i = 0; i < table->nr_balances; i++) {
		if (table->balances[i].counter != table->balances[i].buckets)
			flags |= FLAG_GAP;
	}
	return flags;
}

void readings_add(struct readings *readings, const struct table *table)
{
	const struct perf_request *request = readings->request;
	g_autoptr(table_t) grouped = NULL;

	if (request->split == SPLIT_UNITS)
		grouped = topology_group(table, request->unit);
	else if (request->split != SPLIT_THREADS)
		grouped = table_group(table, request->split == SPLIT_CPUS ? BY_CPU : BY_TOTAL);
	/* It has its lines even if nothing ran. */
	if (request->split == SPLIT_NONE)
		obtain_place(readings, 0);
	read_rows(readings, grouped ?: table, flags_of_run(request, table));
	end_run(readings, table);
}

long double readings_mean(const struct readings *readings, const struct place *place, size_t index)
{
	const struct counter *counter = &readings->counters->list[index];
	const struct spread *value = &place->readings[index].value;

	if (counter->kind == COUNTER_METRIC && !counter->column)
		return ratio_of((double)readings_mean(readings, place, counter->host),
				(double)readings_mean(readings, place, counter->divisor));
	if (!value->count)
		return NAN;
	/* What did not run counted 0, but has no ratio. */
	return value->sum /
	       (counter->kind == COUNTER_METRIC ? value->count : readings->wall_ns.count);
}
