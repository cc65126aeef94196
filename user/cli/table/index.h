/* SPDX-License-Identifier: GPL-2.0-only */
/* A hash table from 64-bit keys, such as serials or hashes, to rows or other indexes. */
#ifndef CLI_TABLE_INDEX_H
#define CLI_TABLE_INDEX_H

#include "table/row.h"

_Static_assert(sizeof(void *) == sizeof(uint64_t), "a key is held in a pointer");

static inline GHashTable *index_new(void)
{
	return g_hash_table_new(NULL, NULL);
}

/* NO_ROW if @key is not there. */
static inline size_t index_get(GHashTable *index, uint64_t key)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(index, GSIZE_TO_POINTER(key))) - 1;
}

static inline void index_put(GHashTable *index, uint64_t key, size_t value)
{
	g_hash_table_insert(index, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(value + 1));
}

#endif
