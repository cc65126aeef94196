/* SPDX-License-Identifier: GPL-2.0-only */
/* Where probes would give wrong counts, or break the program. */
#ifndef CLI_SYMBOLS_HAZARDS_H
#define CLI_SYMBOLS_HAZARDS_H

#include "symbols/programs.h"

bool hazards_is_go(const struct binary *binary);
/* Why the code at @address cannot be counted as a function, or NULL. */
const char *hazards_of_entry(struct binary *binary, uint64_t address);

/*
 * A return probe replaces a call's return address, which whatever reads it or switches stacks
 * must not meet.
 */

/* Whether the function at @address does so itself. */
bool hazards_in_function(struct binary *binary, uint64_t address);
bool hazards_in_callee(const char *symbol);
/* Whether this function of the C or C++ library is known to call nothing that does. */
bool hazards_is_harmless(const char *symbol);
/* Whether any code might, in a process that runs @binary. */
bool hazards_in_process(struct programs *programs, struct binary *binary);

#endif
