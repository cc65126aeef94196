/* SPDX-License-Identifier: GPL-2.0-only */
/* The real "perf record", attached to a command that has not begun yet. Failures are fatal. */
#ifndef CLI_COMPARE_SAMPLER_H
#define CLI_COMPARE_SAMPLER_H

#include <sys/types.h>
#include <taskpmu/events.h>

#include "table/table.h"

/* What perf is to call the sampled event, and the column in which it then arrives. */
#define SAMPLER_EVENT  "sampled"
#define SAMPLER_COLUMN SAMPLER_EVENT ":uk"

/* @event in perf's syntax, to be freed. */
char *sampler_spell(const struct taskpmu_event *event);
/* Samples @events, in perf's syntax, in @child and its descendants. Returns once it does. */
void sampler_start(const char *events, uint64_t period, pid_t child);
/* A new table of each thread's samples, with a note if any were lost. */
struct table *sampler_finish(void);

#endif
