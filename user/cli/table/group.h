/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums of rows. */
#ifndef CLI_GROUP_H
#define CLI_GROUP_H

#include "table/order.h"

enum grouping {
	BY_THREAD,   /* the rows as they are */
	BY_PROCESS,  /* tasks by process, and each other bucket summed over CPUs */
	BY_NAME,     /* tasks by name, the same */
	BY_TOTAL,    /* one row; see enum table_scope */
	BY_CPU,	     /* what the total holds, by the CPU field */
	BY_REGION,   /* only region rows, by name */
	BY_FUNCTION, /* only function rows, by name */
	BY_CGROUP,   /* as BY_NAME, but the source must have made the rows: tasks do not tell */
	BY_USER,     /* the same */
	BY_CORE,     /* the same; see topology.h */
	BY_SOCKET,   /* the same */
	/* As BY_REGION and BY_FUNCTION, but each thread has its own rows. */
	BY_REGION_THREAD,
	BY_FUNCTION_THREAD,
	NR_GROUPINGS
};

extern const char *const grouping_names[NR_GROUPINGS];

static inline bool grouping_is_by_place(enum grouping by)
{
	return by == BY_CGROUP || by == BY_USER;
}

static inline bool grouping_is_by_cpus(enum grouping by)
{
	return by == BY_CPU || by == BY_CORE || by == BY_SOCKET;
}

/* Whether such rows can be made only while counting. */
static inline bool grouping_is_counted(enum grouping by)
{
	return grouping_is_by_place(by) || by == BY_CORE || by == BY_SOCKET;
}

static inline bool grouping_is_by_function(enum grouping by)
{
	return by == BY_FUNCTION || by == BY_FUNCTION_THREAD;
}

static inline bool grouping_is_by_code(enum grouping by)
{
	return by == BY_REGION || by == BY_REGION_THREAD || grouping_is_by_function(by);
}

static inline bool grouping_is_by_code_and_thread(enum grouping by)
{
	return by == BY_REGION_THREAD || by == BY_FUNCTION_THREAD;
}

/* Of a grouping by code. */
static inline enum row_kind grouping_code_kind(enum grouping by)
{
	return grouping_is_by_function(by) ? ROW_FUNCTION : ROW_REGION;
}

/* Whether @table can be grouped so. If not, says so of @origin, with the fix. */
bool table_check_grouping(const struct table *table, enum grouping by, const char *origin);
/* A new table, in order of first appearance. Key columns keep rows apart. */
struct table *table_group(const struct table *table, enum grouping by);
/* A new table of exactly one row: the total over all intervals and other keys. */
struct table *table_total(const struct table *table);
/* Adds @from's row to @row, cell by cell. Columns are as for table_copy_row(). */
void table_merge_row(struct table *table, size_t row, const struct table *from, size_t from_row);
/* Key columns: where the rows that agree with @row in them end, and their hash. */
size_t table_key_run_end(const struct table *table, size_t row);
uint64_t table_hash_keys(const struct table *table, size_t row, uint64_t hash);

/* Equal for rows that are the same thing. */
typedef uint64_t (*row_key)(const struct row *row);

/* A new index, as in table/index.h, of the last row with each key. */
GHashTable *table_index(const struct table *table, row_key key);
/* The same for the rows of threads, by serial. */
GHashTable *table_index_threads(const struct table *table);
/* In place, sums the rows of each key whatever their key columns. A sum has the last name. */
void table_fold(struct table *table, row_key key);

#endif
