/* SPDX-License-Identifier: GPL-2.0-only */
/* A run's metadata as JSON, for -f json and for datasets. */
#ifndef CLI_DESCRIBE_H
#define CLI_DESCRIBE_H

#include "output/json.h"
#include "table/table.h"

/* Adds to @object what is known when counting starts: machine, command and events. */
void describe_setup(struct json_object *object, const struct table *table);
/* Adds what is known at the end: wall time, exit status, notes and balance. */
void describe_outcome(struct json_object *object, const struct table *table);

#endif
