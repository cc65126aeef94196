// SPDX-License-Identifier: LGPL-2.1-or-later
/* Vendors' event names, from the tables of the installed perf. They are read on first need. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "event.h"

/* It never changes once another thread can see it. */
struct perf_table {
	struct perf_table *next;
	char *key;
	bool mended;
	struct perf_listing listing;
	int error;
	char why[TASKPMU_EVENT_ERROR_SIZE];
};

/*
 * Tables last as long as the process, since callers open a machine for each parse. A failure
 * belongs to its core, so that a perf which is installed later is found.
 */
static struct perf_table *tables;
static struct perf_table no_memory = { .error = -ENOMEM, .why = "out of memory" };

static void free_table(struct perf_table *table)
{
	if (table == &no_memory)
		return;
	free(table->listing.entries);
	free(table->listing.text);
	free(table->key);
	free(table);
}

static void release(struct perf_table *table)
{
	if (table && table->error)
		free_table(table);
}

void event_perf_release(struct event_core *core)
{
	release(core->perf[false]);
	release(core->perf[true]);
}

/* Cores with equal keys get the same answer from perf. */
static void make_key(const struct event_core *core, char *key, size_t size)
{
	const struct cpu_line *line = event_core_line(core, CPU_LINE_PERF, NULL);

	if (core->machine->modelled)
		snprintf(key, size, "model %s %s", line ? line->word[0] : "",
			 event_core_perf_pmu(core));
	else
		snprintf(key, size, "machine %s", core->machine->root);
}

static struct perf_table *load(const struct event_core *core, bool mended)
{
	struct perf_table *table = __atomic_load_n(&tables, __ATOMIC_ACQUIRE);
	char key[PATH_MAX];

	make_key(core, key, sizeof(key));
	for (; table; table = table->next) {
		if (table->mended == mended && !strcmp(table->key, key))
			return table;
	}

	table = calloc(1, sizeof(*table));
	if (!table)
		return &no_memory;
	table->mended = mended;
	table->error = event_perf_read(core, mended, &table->listing,
				       &(struct event_error){ table->why, sizeof(table->why) });
	if (table->error)
		return table;
	table->key = strdup(key);
	if (!table->key) {
		free_table(table);
		return &no_memory;
	}
	while (!__atomic_compare_exchange_n(&tables, &table->next, table, false, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
	return table;
}

/* Threads may share a machine. They take no lock, which a fork() could leave held. */
static const struct perf_table *table_of(const struct event_core *core, bool mended)
{
	struct perf_table **slot = (struct perf_table **)&core->perf[mended];
	struct perf_table *table = __atomic_load_n(slot, __ATOMIC_ACQUIRE), *loaded;

	if (table)
		return table;
	loaded = load(core, mended);
	if (__atomic_compare_exchange_n(slot, &table, loaded, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return loaded;
	release(loaded);
	return table;
}

/* Some versions of perf call a lone core PMU by the name that their tables have for it. */
static bool belongs_to(const struct perf_entry *entry, const struct event_core *core)
{
	const struct cpu_line *line;

	if (!strcmp(entry->pmu, event_core_perf_pmu(core)))
		return true;
	if (core->machine->nr_cores > 1)
		return false;
	line = event_core_line(core, CPU_LINE_PMU, NULL);
	return !strcmp(entry->pmu, "default_core") || (line && !strcmp(entry->pmu, line->word[0]));
}

/* The entry for @name on @core, or on any PMU if that is NULL. */
static const struct perf_entry *find(const struct perf_table *table, const struct event_core *core,
				     const char *name)
{
	char dotted[EVENT_SPEC_SIZE];

	event_name_dotted(name, dotted);
	for (size_t i = 0; i < table->listing.count; i++) {
		const struct perf_entry *entry = &table->listing.entries[i];

		if ((!strcasecmp(entry->name, dotted) || !strcasecmp(entry->name, name)) &&
		    (!core || belongs_to(entry, core)))
			return entry;
	}
	return NULL;
}

/* -ENOENT, with no text, means that there is no perf or that it does not know the name. */
int event_perf_encode(const struct event_core *core, const char *name,
		      struct taskpmu_event_encoding *encoding, const struct event_error *err)
{
	const struct perf_table *table = table_of(core, false);
	const struct perf_entry *entry = find(table, core, name);

	if (entry && entry->is_cut) {
		table = table_of(core, true);
		entry = find(table, core, name) ?: entry;
	}
	/* libpfm4 must not stand in for a mishap: its code may be another. */
	if (table->error && table->error != -ENOENT)
		return event_fail(err, table->error, "%s", table->why);
	if (!entry)
		return -ENOENT;
	if (entry->is_cut)
		return event_fail(err, -EOPNOTSUPP,
				  "this perf gives only a part of its code, and a newer one all");
	*encoding = (struct taskpmu_event_encoding){ .type = core->info.type,
						     .config = entry->config,
						     .config1 = entry->config1 };
	if (!entry->terms)
		return 0;
	if (strstr(entry->terms, "ldlat="))
		return event_fail(err, -EOPNOTSUPP, "it works only with PEBS sampling");
	if (event_terms_encode(core, entry->terms, encoding, NULL))
		return event_fail(err, -EOPNOTSUPP,
				  "the fields of the PMU %s cannot hold perf's code for it, %.100s",
				  core->info.pmu, entry->terms);
	return 0;
}

/* Some PMU on which perf knows @name, or NULL. */
const char *event_perf_pmu_of(const struct event_core *core, const char *name)
{
	const struct perf_entry *entry = find(table_of(core, false), NULL, name);

	return entry ? entry->pmu : NULL;
}

/* Whether perf gives @core no names. If so, @why receives "CAUSE; FIX". */
bool event_perf_missing(const struct event_core *core, const struct event_error *why)
{
	const struct perf_table *table = table_of(core, false);

	if (table->error)
		return event_fail(why, true, "%s", table->why);
	for (size_t i = 0; i < table->listing.count; i++) {
		if (belongs_to(&table->listing.entries[i], core))
			return false;
	}
	return event_fail(why, true, "the installed perf has no names for %s; a newer one may",
			  core->machine->modelled ? core->info.model : core->cpuid);
}

int event_perf_list(const struct event_core *core, event_visit_fn visit, void *data)
{
	const struct perf_table *table = table_of(core, false);
	int ret = 0;

	for (size_t i = 0; !ret && i < table->listing.count; i++) {
		const struct perf_entry *entry = &table->listing.entries[i];
		struct taskpmu_list_item item = { entry->name, "perf", entry->description };

		if (belongs_to(entry, core))
			ret = visit(&item, data);
	}
	return ret;
}
