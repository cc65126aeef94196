// SPDX-License-Identifier: GPL-2.0-only
/* What the module's rows lack, as notes and flags. */
#include <inttypes.h>
#include <string.h>

#include "count/session.h"

#define PARAMETERS "/sys/module/taskpmu/parameters/"

struct reading {
	const struct rows_source *source;
	const struct taskpmu_snapshot *snapshot;
	struct table *table;
	enum row_kind work;
	bool has_stretch_missing;
};

static void note_dropped(const struct reading *reading, const struct taskpmu_row *row)
{
	bool privileged = reading->source->set->privileged, chooses = reading->source->chooses;
	const char *fate = chooses ? "may be missing" : "are summed in the row 'dropped'";
	struct table *table = reading->table;

	if (reading->snapshot->grouped)
		table_note(
			table,
			"the module had no room for further %ss, so their counts %s; raise " PARAMETERS
			"max_groups, then start the set again",
			row_kind_names[reading->work],
			chooses ? "may be missing" : "are summed in the row '" OTHER_GROUPS "'");
	else if (row->id == TASKPMU_NONE)
		table_note(
			table,
			"exited tasks may be missing: the module retains only the newest, or cannot tell that they were in this user namespace");
	else if (reading->snapshot->retains)
		table_note(table,
			   "the module retains only the newest exited tasks, and %" PRIu64
			   " older ones %s; the totals by name, user and cgroup still have them",
			   row->id, fate);
	else
		table_note(table,
			   "%" PRIu64 " exited tasks did not fit %s, and %s; %s " PARAMETERS
			   "max_exited, then start the set again",
			   row->id,
			   privileged ? "the module's queue" :
					"an ordinary user's quota, an eighth of the module's queue",
			   fate, privileged ? "raise" : "have an administrator raise");
}

/* A row of NA, so that every total is flagged. */
static void add_missing(const struct reading *reading, const char *name)
{
	size_t row = table_add_row(reading->table, ROW_OVERFLOW, name);

	reading->table->rows[row].flags = FLAG_PARTIAL;
}

static bool has_untracked_work(const struct taskpmu_snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct taskpmu_row *row = snapshot->rows[i];

		if (row->kind == TASKPMU_KIND_UNTRACKED && (row->own.time_ns || row->own.calls))
			return true;
	}
	return false;
}

static void note_omissions(const struct reading *reading)
{
	const struct taskpmu_snapshot *snapshot = reading->snapshot;
	const struct taskpmu_info *set = reading->source->set;
	struct table *table = reading->table;
	bool chooses = reading->source->chooses;

	if (snapshot->nr_untracked &&
	    (!chooses || !set->privileged || has_untracked_work(snapshot))) {
		table_note(table, "%" PRIu64 " tasks found no record%s", snapshot->nr_untracked,
			   set->privileged && !chooses ?
				   ": the rows 'untracked' sum all such tasks of the machine" :
				   ", and are missing");
		if (snapshot->untracked_cause)
			table_note(table, "%s; %s", snapshot->untracked_cause,
				   snapshot->untracked_fix);
		if (reading->source->scope != SCOPE_SYSTEM)
			add_missing(reading, "untracked");
	}
	if (snapshot->nr_withheld) {
		table_note(
			table,
			"%" PRIu64
			" setuid, privileged or non-dumpable %s missing: counting such programs needs root",
			snapshot->nr_withheld,
			snapshot->nr_withheld == 1 ? "task is" : "tasks are");
		add_missing(reading, "withheld");
	}
	if (reading->source->lacks_children)
		add_missing(reading, "children");
	if (reading->has_stretch_missing)
		table_note(
			table,
			"a task was setuid, privileged or non-dumpable for a while, and that stretch is missing: counting it needs root");
	/* "status" lists them always. Only a timer is frequent enough to bring up in every result. */
	if (strstr(set->untraced, "timer"))
		table_note(table, "these interrupts have no hook, and stay in tasks' counts: %s",
			   set->untraced);
}

/* The module itself flags the groups that may lack what found no room among them. */
static bool lacks_tasks(const struct table *table)
{
	for (const struct row *row = table->rows; row < table->rows + table->nr_rows; row++) {
		if (row->kind == ROW_OVERFLOW && strcmp(row->name, OTHER_GROUPS))
			return true;
	}
	return false;
}

/* Rows by cgroup, user or name that may lack some work, or have another's. */
static void flag_doubtful(const struct reading *reading)
{
	const struct rows_source *source = reading->source;
	bool matters = source->chooses || (source->options->by != BY_TOTAL &&
					   !grouping_is_by_cpus(source->options->by));
	bool unsplit = matters && reading->snapshot->nr_unsplit;
	struct table *table = reading->table;
	bool lacking = matters && reading->work != ROW_TASK && lacks_tasks(table);

	if (unsplit)
		table_note(
			table,
			"the module missed or forgot the moment when a task changed its cgroup, user or name, so work may be in the wrong row");
	for (size_t i = 0; (unsplit || lacking) && i < table->nr_rows; i++) {
		struct row *row = &table->rows[i];

		if (unsplit && (source->chooses || row->kind == reading->work))
			row->flags |= FLAG_GAP;
		if (lacking && row->kind == reading->work)
			row->flags |= FLAG_PARTIAL;
	}
}

void omissions_add(const struct rows_source *source, const struct taskpmu_snapshot *snapshot,
		   struct table *table, enum row_kind work, bool has_stretch_missing)
{
	struct reading reading = { source, snapshot, table, work, has_stretch_missing };

	for (size_t i = 0; !grouping_is_by_cpus(source->options->by) && i < snapshot->nr_rows;
	     i++) {
		if (snapshot->rows[i]->kind == TASKPMU_KIND_DROPPED)
			note_dropped(&reading, snapshot->rows[i]);
	}
	note_omissions(&reading);
	flag_doubtful(&reading);
}
