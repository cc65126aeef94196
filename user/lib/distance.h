/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How far a mistyped name is from a known one. The command uses this too; it is not exported. */
#ifndef LIB_DISTANCE_H
#define LIB_DISTANCE_H

#include <stddef.h>

/* Insertions, deletions, changes and swaps of neighbours, in any letter case. */
size_t edit_distance(const char *a, const char *b);

#endif
