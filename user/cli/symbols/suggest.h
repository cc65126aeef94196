/* SPDX-License-Identifier: GPL-2.0-only */
/* What a name that no function has may have meant. */
#ifndef CLI_SYMBOLS_SUGGEST_H
#define CLI_SYMBOLS_SUGGEST_H

#include "symbols/binary.h"

/* The nearest few as one text, to be freed; or NULL. @libraries may be NULL. */
char *suggest_names(const GPtrArray *files, const GPtrArray *libraries, const char *typed);

#endif
