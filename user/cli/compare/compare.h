/* SPDX-License-Identifier: GPL-2.0-only */
/* The two forms of the compare command. Both return its exit status. */
#ifndef CLI_COMPARE_COMPARE_H
#define CLI_COMPARE_COMPARE_H

#include "compare/rules.h"
#include "compare/runs.h"
#include "output/output.h"

/* The import options of @loading apply to @other. */
int compare_files(struct output *output, const struct rules *rules,
		  const struct runs_options *loading, const char *exact, const char *other);
/* sample.c: runs @command once for each of @periods. */
int compare_samples(struct output *output, const struct rules *rules, const char *periods,
		    const char *event, char **command);

#endif
