// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "count/code.h"
#include "count/regions.h"
#include "count/symbols.h"

struct regions {
	enum grouping by;
	const struct taskpmu_info *set;
	struct taskpmu_regions *markers;

	/* While the rows are added. */
	struct code *code;
	struct symbols *symbols; /* NULL for regions */
	bool has_rows;
};

static const char *const fault_notes[] = {
	[TASKPMU_REGION_NO_MEMORY] = "calls that found no memory and have no row",
	[TASKPMU_REGION_NO_READ] =
		"failed reads of /dev/taskpmu, which the program must be able to "
		"open and must not close",
	[TASKPMU_REGION_NO_BEGIN] = "ends without a beginning, which were ignored",
	[TASKPMU_REGION_NO_END] =
		"regions without an end, which were counted until their thread exited",
	[TASKPMU_REGION_IN_MARKER] = "calls that are missing because their signal handler "
				     "interrupted a marker",
	[TASKPMU_REGION_SKIPPED] = "calls left by longjmp() or, in clang's code, by an exception, "
				   "which were counted until an outer function returned",
};

struct regions *regions_open(enum grouping by, const struct taskpmu_info *set)
{
	struct regions regions = { by, set };
	int error;

	if (!grouping_is_by_code(by))
		return NULL;
	error = taskpmu_regions_open(&regions.markers, set,
				     grouping_is_by_function(by) ? TASKPMU_REGIONS_FUNCTIONS : 0);
	if (error)
		die("raise the limits on file size, memory and open files; see ulimit -a",
		    "cannot make the memory for --by %s: %s", grouping_names[by], strerror(-error));
	return g_memdup2(&regions, sizeof(regions));
}

void regions_close(struct regions *regions)
{
	taskpmu_regions_close(regions->markers);
	g_free(regions);
}

void regions_export(const struct regions *regions)
{
	int error = taskpmu_regions_export(regions->markers);

	/* Otherwise the dynamic linker would find the exit hook inside the first function. */
	if (!error && grouping_is_by_function(regions->by) && setenv("LD_BIND_NOW", "1", 0))
		error = -errno;
	if (error)
		diag_warn("cannot pass --by %s on to the command: %s", grouping_names[regions->by],
			  strerror(-error));
}

static int add_row(const struct taskpmu_region *region, void *arg)
{
	struct regions *regions = arg;

	code_add(regions->code, grouping_code_kind(regions->by),
		 regions->symbols ? symbols_name(regions->symbols, region) : region->name, region);
	regions->has_rows = true;
	return 0;
}

static void add_notes(const struct regions *regions, struct table *table, uint64_t open_calls)
{
	for (size_t i = 0; i < ARRAY_SIZE(fault_notes); i++) {
		uint64_t count = taskpmu_regions_faults(regions->markers, i);

		if (count)
			table_note(table, "%s: %" PRIu64, fault_notes[i], count);
	}
	if (open_calls)
		table_note(table,
			   "calls cut short by a signal, _exit(), exec or the run's end: %" PRIu64,
			   open_calls);
	if (regions->has_rows)
		return;
	if (regions->symbols)
		table_note(table, "no function was counted: name some with --function, or compile "
				  "with -finstrument-functions and link with -ltaskpmu");
	else
		table_note(table, "no region was counted: see taskpmu-region(3)");
}

void regions_add_rows(struct regions *regions, struct table *table)
{
	const char *noun = row_kind_names[grouping_code_kind(regions->by)];
	int error;

	if (grouping_is_by_function(regions->by))
		regions->symbols = symbols_new(table);
	regions->code = code_begin(table, regions->set, regions->by, "markers");
	error = taskpmu_regions_read(regions->markers, add_row, regions);
	if (error == -EBADMSG)
		die("look for a stray write in it, for example with -fsanitize=address",
		    "the command wrote over the counts of its %ss", noun);
	if (error)
		die(NULL, "cannot read the %ss: %s", noun, strerror(-error));
	add_notes(regions, table, code_end(regions->code));
	g_clear_pointer(&regions->symbols, symbols_free);
}
