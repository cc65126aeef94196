// SPDX-License-Identifier: GPL-2.0-only
/* As perf stat -x writes it: [time,][CPUn,]value,unit,event,runtime,percent,metric,unit. */
#include <inttypes.h>
#include <string.h>
#include <taskpmu/events.h>

#include "output/format.h"
#include "table/software.h"
#include "table/topology.h"

/* Readers look for perf's generic names, whichever alias chose the event. NULL if no event. */
static char *event_name(const struct column *column)
{
	enum event_mode mode;
	int key = schema_key_of(column->name, &mode);

	for (size_t i = 0; key != NO_COLUMN && i < TASKPMU_EVENT_KEYS; i++) {
		if (!strcmp(taskpmu_event_key(i)->key, schema_columns[key].name))
			return g_strdup_printf("%s%s%s", taskpmu_event_key(i)->event,
					       mode == MODE_BOTH ? "" : ":",
					       mode == MODE_BOTH ? "" : mode_modifier(mode));
	}
	return column->event ? text_escape(column->event) : NULL;
}

static void put_prefix(const struct output *output, const struct table *table, size_t row)
{
	uint64_t time = table_get(table, row, table_find_column(table, INTERVAL_COLUMN));
	g_autofree char *name = text_to_cell(table->rows[row].name ?: "");

	if (time != COUNT_NA)
		fprintf(output->stream, "%6" PRIu64 ".%09" PRIu64 "%s", time / NS_PER_SECOND,
			time % NS_PER_SECOND, output->separator);
	if (output->by == BY_CPU)
		fprintf(output->stream, "CPU%d%s", table->rows[row].cpu, output->separator);
	else if (grouping_is_by_cpus(output->by))
		fprintf(output->stream, "%s%s%zu%s", name, output->separator,
			topology_nr_cpus(table, row), output->separator);
}

/* The percentage of the time that the event was counted. */
static double coverage_of(const struct table *table, size_t row, int column)
{
	g_autofree char *name = g_strdup_printf("%s_" COVERAGE_COLUMN, table->columns[column].name);
	double percent = table_get_ratio(table, row, table_find_column(table, name));
	bool by_event = false;

	for (int i = NR_SCHEMA_COLUMNS; i < table->nr_columns; i++)
		by_event |= strstr(table->columns[i].name, "_" COVERAGE_COLUMN) != NULL;
	/* A plain CSV has only the least of all events. */
	if (!by_event)
		percent = table_get_ratio(table, row, table_find_column(table, COVERAGE_COLUMN));
	return isnan(percent) ? 100 : percent;
}

static int ipc_column(const struct table *table, int column)
{
	if (!strcmp(table->columns[column].name, "INSTR_UK"))
		return table_find_column(table, "IPC_UK");
	return column == COL_INSTR ? COL_IPC : NO_COLUMN;
}

static void put_line(const struct output *output, const struct table *table, size_t row, int column,
		     const char *name)
{
	double ipc = table_get_ratio(table, row, ipc_column(table, column));
	uint64_t runtime = table_get(table, row, COL_TIME_NS);
	char buffer[NUMBER_SIZE], separator = *output->separator;
	const char *value = cell_number(buffer, table, row, column);
	const char *unit = column == COL_TIME_NS ? "msec" : "";

	if (runtime == COUNT_NA)
		runtime = table->meta.wall_ns;
	if (table_is_na(table, row, column)) {
		value = table->columns[column].event ? "<not counted>" : "<not supported>";
		runtime = 0;
	} else if (*unit) {
		snprintf(buffer, sizeof(buffer), "%.2f", (double)runtime / NS_PER_MS);
		value = buffer;
	}
	put_prefix(output, table, row);
	fprintf(output->stream, "%s%c%s%c", value, separator, unit, separator);
	/* This format has no quoting, and its readers count the fields. */
	for (; *name; name++)
		fputc(*name == separator ? '_' : *name, output->stream);
	fprintf(output->stream, "%c%" PRIu64 "%c%.2f%c", separator, runtime, separator,
		coverage_of(table, row, column), separator);
	if (isnan(ipc))
		fprintf(output->stream, "%c\n", separator);
	else
		fprintf(output->stream, "%.2f%cinsn per cycle\n", ipc, separator);
}

static void write_perf(struct output *output, const struct counts *counts)
{
	const struct table *table = counts->rows;
	g_autofree char **names = g_new0(char *, table->nr_columns);
	bool any = false;

	for (int column = 0; column < table->nr_columns; column++) {
		if (table->columns[column].event || table_column_has_values(table, column))
			names[column] = event_name(&table->columns[column]);
		any |= !!names[column];
	}
	for (enum software which = 0; which < NR_SOFTWARE; which++) {
		int column = table_find_column(table, software_events[which].column);

		if (table->meta.software & 1U << which && column != NO_COLUMN && !names[column])
			names[column] = g_strdup(software_events[which].name);
	}
	if (!any && !table->meta.software) {
		names[COL_CYCLES] = event_name(&table->columns[COL_CYCLES]);
		names[COL_INSTR] = event_name(&table->columns[COL_INSTR]);
	}
	/* Within an interval, perf lists each event's CPUs together. */
	for (size_t first = 0, end; first < table->nr_rows; first = end) {
		end = table_key_run_end(table, first);
		for (int column = 0; column < table->nr_columns; column++) {
			for (size_t row = first; names[column] && row < end; row++)
				put_line(output, table, row, column, names[column]);
		}
	}
	for (int column = 0; column < table->nr_columns; column++)
		g_free(names[column]);
}

const struct format perf_format = {
	.name = "perf",
	.takes_separator = true,
	.write_counts = write_perf,
	.total_only = true,
	.has_cpus = true,
};
