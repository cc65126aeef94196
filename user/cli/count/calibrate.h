/* SPDX-License-Identifier: GPL-2.0-only */
/* The work of "taskpmu calibrate". */
#ifndef CLI_COUNT_CALIBRATE_H
#define CLI_COUNT_CALIBRATE_H

#include "count/count.h"
#include "output/output.h"

/* Measures, stores and prints the leaks. Returns false after saying why they are not stored. */
bool calibrate(struct output *output, const struct count_options *options);

#endif
