/* SPDX-License-Identifier: GPL-2.0-only */
/* What a column holds, and for an event how it was counted. */
#ifndef CLI_TABLE_COLUMN_H
#define CLI_TABLE_COLUMN_H

#include "table/schema.h"

struct table;

/* A derived cell, computed whenever it is read. Returns NAN for NA. */
typedef double (*table_formula)(const struct table *table, size_t row, const void *arg);

enum column_type { COLUMN_COUNT, COLUMN_RATIO, COLUMN_TEXT };

/* What grouping does with a column. NA cells are skipped, except in a key. */
enum column_merge {
	MERGE_SUM,
	MERGE_MIN,
	MERGE_MAX,
	MERGE_SAME, /* the value that all parts agree on, or NA */
	MERGE_KEY,  /* rows that differ here stay apart, as with T_NS */
};

struct event_encoding {
	const char *pmu; /* "cpu_atom", or NULL where one encoding serves every CPU */
	uint32_t type;
	uint64_t config, config1, config2;
};

union cell {
	uint64_t count;
	double ratio;
	const char *text;
};

struct column {
	const char *name;
	enum column_type type;
	enum column_merge merge;
	bool detail;  /* written to JSON, and elsewhere only with --all-columns */
	bool percent; /* a ratio that the readable table shows as a percentage */
	table_formula formula;
	const void *formula_arg;

	/* Events only: @event is NULL in other columns. */
	const char *event; /* as perf would name it, with its modifier */
	enum event_mode mode;
	struct event_encoding *encodings;
	size_t nr_encodings;
	unsigned int pass; /* the pass or window that counted it, from 1; 0 without passes */
	uint64_t window_start_ns, window_end_ns; /* both 0 if it spans the run */

	/* Private. */
	union cell *cells; /* NULL until one is set; those from @nr_cells on are NA */
	size_t nr_cells, max_cells;
};

#endif
