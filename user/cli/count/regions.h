/* SPDX-License-Identifier: GPL-2.0-only */
/* The source of region and function rows: what a command's markers counted. */
#ifndef CLI_REGIONS_H
#define CLI_REGIONS_H

#include "count/count.h"

struct regions;

/* For one run, before its fork. NULL if @by does not ask for such rows. @set must outlive it. */
struct regions *regions_open(enum grouping by, const struct taskpmu_info *set);
/* In the child, before its exec. */
void regions_export(const struct regions *regions);
/* Once the command has ended, and @table holds its tasks. */
void regions_add_rows(struct regions *regions, struct table *table);
void regions_close(struct regions *regions);

#endif
