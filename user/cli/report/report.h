/* SPDX-License-Identifier: GPL-2.0-only */
/* The report command. */
#ifndef CLI_REPORT_REPORT_H
#define CLI_REPORT_REPORT_H

#include "output/document.h"
#include "report/ranking.h"

/* Ranks and shows the runs in @path. Returns the exit status. */
int report_path(struct output *output, const char *path, const struct runs_options *loading,
		const struct assumptions *assumptions);

#endif
