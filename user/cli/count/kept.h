/* SPDX-License-Identifier: GPL-2.0-only */
/* The kept set, which counts from "taskpmu start" until "taskpmu stop". Both die if they fail. */
#ifndef CLI_COUNT_KEPT_H
#define CLI_COUNT_KEPT_H

#include "count/count.h"

void kept_start(const struct count_options *options, bool share);
void kept_stop(void);

#endif
