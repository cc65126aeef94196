/* SPDX-License-Identifier: GPL-2.0-only */
/* The fewest groups of a selection's events that each fit the counters. */
#ifndef CLI_EVENTS_PLAN_H
#define CLI_EVENTS_PLAN_H

#include "events/held.h"
#include "events/packing.h"
#include "events/selection.h"
#include "output/output.h"

struct plan_group {
	struct taskpmu_event events[PACKING_GROUP_MAX]; /* in the selection's order */
	size_t nr_events;
};

struct plan {
	struct plan_group
		groups[PACKING_MAX]; /* if there are several, each has INSTR or its twin */
	size_t nr_groups;
	const char *instructions; /* that event's column; NULL with one group */
	struct plan_group misfit; /* without groups: the least pass that found no room */

	/* The reasoning, for plan_print.c. */
	const struct selection *selection;
	struct taskpmu_event events[PACKING_MAX]; /* the selection's, INSTR, then held ones */
	struct packing packing;
	struct held *held;
	uint64_t assumed; /* those of packing.held that the module does not count */
	unsigned int general[PACKING_CORES]; /* general counters that we may use */
	bool confirmed;			     /* by a trial on this machine */
	bool watchdog;			     /* taken to hold a counter, for want of a trial */
};

/*
 * @assumed is NULL, or further events that others are taken to be counting. On this machine the
 * plan is measured and confirmed by trials, which occupy the counters for a moment. An event that
 * the module counts already needs none. Dies if some event fits in no group. @selection must
 * outlive the plan.
 */
struct plan *plan_new(const struct selection *selection, const char *assumed);
/* The same, but such an event gives a plan without groups. */
struct plan *plan_attempt(const struct selection *selection, const char *assumed);
void plan_free(struct plan *plan);

struct plan_request {
	char *events, *sets, *held; /* lists, or NULL */
	const char *model;
	bool lists; /* only the groups, each as a list for -e */
};

/* plan_print.c: makes a plan and prints it, or dies. */
void plan_show(struct output *output, const struct plan_request *request);
/* @plan in words on stderr, as part of a refusal. */
void plan_explain(const struct plan *plan);
/* Notes the ratios whose events are in different groups. */
void plan_annotate(const struct plan *plan, struct table *table);

#endif
