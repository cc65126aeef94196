// SPDX-License-Identifier: GPL-2.0-only
/* One line per run, as benchmark pipelines store them. */
#include <inttypes.h>
#include <unistd.h>

#include "output/format.h"

static const char header[] =
	"Timestamp,BatchID,Method,Trials,Cycles,Instructions,IPC,Wall Time (s),Wall Time (ns),"
	"Cache Loads,Cache Misses,Cache Miss %,L1 Loads,L1 Misses,L1 Miss %,"
	"L2 Loads,L2 Misses,L2 Miss %,L3 Loads,L3 Misses,L3 Miss %,TLB Loads,TLB Misses,TLB Miss %,"
	"Branch Instructions,Branch Misses,Branch Miss %,Misses/Trial,Cycles/Trial";

static void put_header(const struct output *output)
{
	g_auto(GStrv) titles = g_strsplit(header, ",", 0);

	for (size_t i = 0; titles[i]; i++)
		csv_put_plain(output, titles[i], !i);
	fputc('\n', output->stream);
}

static void put_cell(const struct output *output, const struct table *total, int column)
{
	char buffer[NUMBER_SIZE];

	csv_put_plain(output, cell_number(buffer, total, 0, column), false);
}

/* Zero stands for unknown in a run's metadata. */
static void put_known(const struct output *output, uint64_t value)
{
	char buffer[NUMBER_SIZE];

	snprintf(buffer, sizeof(buffer), "%" PRIu64, value);
	csv_put_plain(output, value ? buffer : NULL, false);
}

/* The runs of one invocation form a batch. */
static void put_batch(struct output *output, const struct table_meta *meta)
{
	char buffer[NUMBER_SIZE];

	if (!output->batch_started)
		output->batch_started = meta->started;
	snprintf(buffer, sizeof(buffer), "%llx-%x", (long long)output->batch_started, getpid());
	csv_put_text(output, meta->run_id || !meta->started ? meta->run_id : buffer, false);
}

static void put_run(struct output *output, const struct table *total)
{
	const struct table_meta *meta = &total->meta;
	const char *subject = meta->command ? meta->command : meta->target;
	char buffer[NUMBER_SIZE];
	struct tm date;
	bool dated = meta->started && localtime_r(&meta->started, &date) &&
		     strftime(buffer, sizeof(buffer), "%Y-%m-%d %H:%M:%S", &date);

	csv_put_plain(output, dated ? buffer : NULL, true);
	put_batch(output, meta);
	csv_put_text(output, meta->workload ? meta->workload : subject, false);
	put_known(output, meta->trials);
	put_cell(output, total, COL_CYCLES);
	put_cell(output, total, COL_INSTR);
	put_cell(output, total, COL_IPC);
	snprintf(buffer, sizeof(buffer), "%" PRIu64 ".%09" PRIu64, meta->wall_ns / NS_PER_SECOND,
		 meta->wall_ns % NS_PER_SECOND);
	csv_put_plain(output, meta->wall_ns ? buffer : NULL, false);
	put_known(output, meta->wall_ns);
	/* In the schema, each key of loads is followed by its misses. */
	for (int loads = COL_CACHE_LOADS; loads <= COL_BRANCH_INSTR; loads += 2) {
		double rate = ratio_of(100 * table_get_ratio(total, 0, loads + 1),
				       table_get_ratio(total, 0, loads));

		put_cell(output, total, loads);
		put_cell(output, total, loads + 1);
		csv_put_plain(output, number_ratio(buffer, rate), false);
	}
	put_cell(output, total, COL_MISS_PER_TRIAL);
	put_cell(output, total, COL_CYCLES_PER_TRIAL);
	fputc('\n', output->stream);
}

static void write_runs(struct output *output, const struct counts *counts)
{
	if (!output->nr_tables)
		put_header(output);
	if (!output->intervals)
		put_run(output, counts->total);
}

static void end_runs(struct output *output)
{
	if (output->intervals)
		put_run(output, output->sum);
}

const struct format runs_format = {
	.name = "runs",
	.takes_separator = true,
	.write_counts = write_runs,
	.end_counts = end_runs,
	.total_only = true,
	.each_run = true,
	.keys_only = true,
};
