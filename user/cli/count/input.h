/* SPDX-License-Identifier: GPL-2.0-only */
/* The same input for every run of a command: its stdin, and arguments such as /dev/fd/63. */
#ifndef CLI_COUNT_INPUT_H
#define CLI_COUNT_INPUT_H

#include "table/table.h"

/* Call before the first of several runs. Without it, the others here do nothing. */
void inputs_keep(char *const *command);
void inputs_free(void);

/* For each run, in this order. inputs_stop() dies if the input could not be saved. */
void inputs_prepare(void);
void inputs_install(void); /* in the child */
void inputs_feed(pid_t child);
void inputs_stop(void);

/* Notes that a command that failed could not read the terminal, if so. */
void inputs_explain_failure(struct table *table);

#endif
