/* SPDX-License-Identifier: GPL-2.0-only */
/* From NAME or NAME@LIBRARY to the functions that it means. */
#ifndef CLI_SYMBOLS_LOOKUP_H
#define CLI_SYMBOLS_LOOKUP_H

#include "symbols/programs.h"

struct lookup_function {
	struct binary *binary;
	uint64_t address;
	char *name; /* as people read it */
};

struct lookup {
	GArray *functions; /* struct lookup_function; one for all aliases */
	GPtrArray *notes;
	bool is_glob;
	char *error, *fix; /* if there are no functions */
};

/* Looks in the programs, and only if they lack it in their libraries. */
struct lookup *lookup_new(struct programs *programs, const char *word);
void lookup_free(struct lookup *lookup);

static inline struct lookup_function *lookup_function(const struct lookup *lookup, size_t index)
{
	return &g_array_index(lookup->functions, struct lookup_function, index);
}

#endif
