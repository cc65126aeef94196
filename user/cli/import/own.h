/* SPDX-License-Identifier: GPL-2.0-only */
/* Named cells to rows, for our own CSV and JSON. */
#ifndef CLI_IMPORT_OWN_H
#define CLI_IMPORT_OWN_H

#include "import/format.h"

struct own_target {
	enum { OWN_NONE, OWN_FIELD, OWN_FIXED, OWN_OPEN } kind;
	int index; /* a field; or a column, whose type its name fixes or its values decide */
};

struct own_reader {
	struct importer *importer;

	/* Private. */
	struct table *cells; /* the row being read */
	struct row fields;
	GString *name;
	bool has_keys, has_parts;
};

/* own_column.c */

/* Whether @name is a field or a column of the schema, in any letter case. */
bool own_is_standard(const char *name);
struct own_target own_find_target(struct importer *importer, const char *name);
/* Gives a column of kind OWN_OPEN a later type. Counts become ratios, and either becomes text. */
void own_widen(struct table *table, int column, enum column_type type);
/* A CSV file does not list its events, but their columns' names tell them. */
void own_name_events(struct table *table);
/* The index of @word in any letter case, or -1. */
int own_find_word(const char *word, const char *const *words, int count);

/* own.c */
void own_start(struct own_reader *reader, struct importer *importer);
/* Sets a cell that is not NA. @is_text says that it is no number, even if it looks like one. */
void own_set(struct own_reader *reader, struct own_target target, const char *value, bool is_text);
void own_end_row(struct own_reader *reader);
void own_finish(struct own_reader *reader);

/* own_lineage.c: sets each task's process and parent, which a file gives only as pids. */
void own_find_lineage(struct table *table);

#endif
