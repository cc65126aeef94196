/* SPDX-License-Identifier: GPL-2.0-only */
/* The source of region and function rows: what a command's markers counted. */
#ifndef CLI_REGIONS_H
#define CLI_REGIONS_H

#include "count/count.h"

/* The hook that adds these rows to each run, or NULL if @by does not ask for them. */
const struct count_hook *regions_hook(enum grouping by);

#endif
