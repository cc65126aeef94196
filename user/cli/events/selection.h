/* SPDX-License-Identifier: GPL-2.0-only */
/* What -e and -m ask for: events to count, and metrics to derive from them. */
#ifndef CLI_EVENTS_SELECTION_H
#define CLI_EVENTS_SELECTION_H

#include <taskpmu/taskpmu.h>

#include "events/trial.h"
#include "table/table.h"

/* A set of events is a mask of indexes into selection.events. */
#define SELECTION_MAX 64

/* A column that has the same event as another, and so takes no counter. */
struct twin {
	struct taskpmu_event event;
	size_t of;
};

/* Events that should be counted in one pass, and the ratio or braces that say so. */
struct tie {
	char *name;
	uint64_t events;
};

struct metric {
	char *column;
	const struct formula *formula; /* NULL if this machine cannot give it */
};

struct selection {
	struct taskpmu_machine *machine;
	struct cpu_choice cpus;
	struct taskpmu_event events[SELECTION_MAX]; /* what to count; no two are equal */
	size_t nr_events;
	unsigned int software; /* a set of enum software */
	struct twin *twins;
	size_t nr_twins;
	struct tie *ties;
	size_t nr_ties;
	struct metric *metrics;
	size_t nr_metrics;
	char **notes;
	size_t nr_notes;
	GStringChunk *texts; /* holds the names and notes */
};

/* options.c: -e and -m. Each fills a char *, which is comma-separated and to be freed. */
extern const struct argp events_argp, metrics_argp;

/*
 * request.c: @events and @sets are comma-separated; any argument may be NULL. Dies on a name
 * that is unknown, or an event of @events that cannot be counted. What a set lacks becomes a
 * note, so there may be no events at all. This takes no counter.
 */
struct selection *selection_new(const char *events, const char *sets, const char *model);
/* The same for some CPUs of this machine. Their array must outlive the selection. */
struct selection *selection_new_on(const char *events, const char *sets, struct cpu_choice cpus);

/* selection.c */
void selection_free(struct selection *selection);

/* Whether @core will count: not if all of its CPUs are offline, or none of them is chosen. */
bool selection_uses(const struct selection *selection, const struct taskpmu_core *core);

/* Whether @event is one type's share of work that every type counts. @set may be NULL. */
bool selection_is_share(const struct selection *selection, const struct taskpmu_info *set,
			const struct taskpmu_event *event);

/*
 * The events of @set that make a row partial if it ran on a CPU that lacks them, one bit each.
 * Those of one type of core, as in cpu_atom/cycles/, do not if every type has its own in @set or
 * in @selection: the work on the other types is then in those columns.
 */
uint32_t selection_partial_events(const struct selection *selection,
				  const struct taskpmu_info *set);

/*
 * Completes a table that has a column for each of selection.events: fills the twins, and
 * adds the metrics and notes. The table may outlive @selection.
 */
void selection_apply(const struct selection *selection, struct table *table);

/* For building a selection. */

/* Returns the bit of the event that will be counted for it. */
uint64_t selection_add_event(struct selection *selection, const struct taskpmu_event *event);
void selection_add_tie(struct selection *selection, const char *name, uint64_t events);
void selection_add_note(struct selection *selection, const char *fmt, ...) __printf(2, 3);

#endif
