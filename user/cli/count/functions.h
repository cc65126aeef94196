/* SPDX-License-Identifier: GPL-2.0-only */
/* The source of the rows of --function: probes in programs that were not prepared for it. */
#ifndef CLI_COUNT_FUNCTIONS_H
#define CLI_COUNT_FUNCTIONS_H

#include "count/count.h"

struct functions;

/* For one run, before its fork: finds them, or dies. NULL without --function or a program. */
struct functions *functions_find(const struct count_options *options);
/* Once @handle watches the tasks. It must outlive @functions. */
void functions_attach(struct functions *functions, struct taskpmu *handle);
/* Replaces the rows of @table, whose tasks have the probes' work in their counts. */
void functions_put_rows(struct functions *functions, struct table *table);
void functions_close(struct functions *functions);

#endif
