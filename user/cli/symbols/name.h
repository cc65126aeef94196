/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of functions: as they are linked, as people read them, and as people type them. */
#ifndef CLI_SYMBOLS_NAME_H
#define CLI_SYMBOLS_NAME_H

#include "util/util.h"

/* From worst to best. A tail lacks the namespace or class. */
enum name_match { NAME_NONE, NAME_GLOB_TAIL, NAME_GLOB, NAME_TAIL, NAME_WHOLE };

/* "int demo::work<int>(char) const [clone .isra.0]". These three are to be freed. */
char *name_readable(const char *symbol);
/* "work" from that. */
char *name_bare(const char *readable);
/* "demo::work". */
char *name_qualified(const char *readable);

/*
 * @typed may leave out the return type, the template's arguments, the parameters, spaces and a
 * clone's suffix. The pieces of a function that calls do not reach match only their symbols.
 */
enum name_match name_match(const char *typed, const char *symbol);

#endif
