// SPDX-License-Identifier: GPL-2.0-only
/* Adds the sets of -m to a selection: their metrics, and the events that those need. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "events/formula.h"
#include "events/packing.h"
#include "events/selection.h"

/* One word of -m, such as "cache:k". */
struct request {
	struct selection *selection;
	const char *set;
	const char *modifier; /* "u", "k" or "uk" */
	enum event_mode mode;
	struct nearest nearest;
};

/* Resolves @name in the set's mode, unless it has its own, and on @pmu alone if that is given. */
static char *resolve(const struct request *request, const char *name, const char *pmu,
		     struct taskpmu_event *event)
{
	char *spec = pmu && !strchr(name, '/') ?
			     g_strdup_printf("{%s/%s/}:%s", pmu, name, request->modifier) :
			     g_strdup_printf("{%s}:%s", name, request->modifier);
	char *reason = selection_resolve(request->selection, spec, event);

	free(spec);
	return reason;
}

/* Selects a formula's events, or none. Returns NULL, or why one is missing, to be freed. */
static char *bind(const struct request *request, struct formula *formula, const char *column,
		  const char *pmu)
{
	struct taskpmu_event *events = xcalloc(formula->nr_steps, sizeof(*events));
	char *reason = NULL;
	uint64_t tie = 0;

	for (size_t i = 0; !reason && i < formula->nr_steps; i++) {
		if (formula->steps[i].event)
			reason = resolve(request, formula->steps[i].event, pmu, &events[i]);
	}
	if (!reason && formula->undefined)
		reason = g_strdup_printf("the CPU tables do not define '%s' for this CPU",
					 formula->undefined);
	for (size_t i = 0; !reason && i < formula->nr_steps; i++) {
		if (!formula->steps[i].event)
			continue;
		tie |= selection_add_event(request->selection, &events[i]);
		free(formula->steps[i].event);
		formula->steps[i].event = g_strdup(events[i].column);
	}
	selection_add_tie(request->selection, column, tie);
	free(events);
	return reason;
}

static bool has_metric(const struct selection *selection, const char *column)
{
	for (size_t i = 0; i < selection->nr_metrics; i++) {
		if (!strcasecmp(selection->metrics[i].column, column))
			return true;
	}
	return false;
}

/* RETIRING, RETIRING_K or RETIRING_CPU_ATOM_K, to be freed. */
static char *metric_column(const char *name, const char *pmu, enum event_mode mode)
{
	char *key = pmu ? g_strdup_printf("%s_%s", name, pmu) : g_strdup(name), *column;

	for (char *c = key; *c; c++)
		*c = isalnum((unsigned char)*c) ? (char)toupper((unsigned char)*c) : '_';
	column = schema_column_name(key, mode);
	free(key);
	return column;
}

static void add_column(const struct request *request, const char *name, const char *pmu,
		       struct formula *formula)
{
	struct selection *selection = request->selection;
	char *column = metric_column(name, pmu, request->mode), *reason;
	char why[TASKPMU_EVENT_ERROR_SIZE] = "the CPU tables have no formula for this CPU";

	if (has_metric(selection, column)) {
		free(column);
		return;
	}
	for (int i = 0; i < NR_SCHEMA_COLUMNS; i++) {
		if (!strcmp(column, schema_columns[i].name))
			die("rename it in your CPU table",
			    "the metric %s is a column of the schema", column);
	}

	taskpmu_machine_has_pmu(selection->machine, why, sizeof(why));
	reason = formula ? bind(request, formula, column, pmu) : g_strdup(why);
	if (reason)
		selection_add_absence(selection, column, reason);
	selection->metrics = xreallocarray(selection->metrics, selection->nr_metrics + 1,
					   sizeof(struct metric));
	selection->metrics[selection->nr_metrics++] = (struct metric){ column,
								       reason ? NULL : formula };
	free(reason);
}

/* Counts add up over types of core, so one column needs one formula for all of them. */
static void add_metric(const struct request *request, const char *name)
{
	const struct taskpmu_machine *machine = request->selection->machine;
	struct formula *formulas[TASKPMU_EVENT_ENCODINGS] = {};
	const struct taskpmu_core *core;
	bool alike = true;
	size_t count;

	for (count = 0; (core = taskpmu_machine_core(machine, count)); count++) {
		formulas[count] = formula_compile(core, name);
		alike = alike && formula_equal(formulas[0], formulas[count]);
	}
	if (alike)
		add_column(request, name, NULL, formulas[0]);
	for (size_t i = 0; !alike && i < count; i++)
		add_column(request, name, taskpmu_machine_core(machine, i)->pmu, formulas[i]);
}

/* The keys come in pairs, each the two sides of a ratio. */
static void add_keys(const struct request *request)
{
	struct selection *selection = request->selection;

	for (size_t pair = 0; pair < TASKPMU_EVENT_KEYS; pair += 2) {
		char *columns[2], *name;
		uint64_t tie = 0;

		for (size_t i = 0; i < 2; i++) {
			const struct taskpmu_event_key *key = taskpmu_event_key(pair + i);
			struct taskpmu_event event;
			char *reason = resolve(request, key->event, NULL, &event);

			columns[i] = schema_column_name(key->key, request->mode);
			if (reason)
				selection_add_absence(selection, columns[i], reason);
			else
				tie |= selection_add_event(selection, &event);
			free(reason);
		}
		name = g_strdup_printf("%s/%s", columns[1], columns[0]);
		selection_add_tie(selection, name, tie);
		free(name);
		free(columns[0]);
		free(columns[1]);
	}
	/* Every table has IPC for user mode. */
	if (request->mode != MODE_USER)
		add_metric(request, schema_columns[COL_IPC].name);
}

static int visit_set(const struct taskpmu_list_item *item, void *data)
{
	struct request *request = data;

	nearest_offer(&request->nearest, item->name);
	return !strcasecmp(item->name, request->set);
}

static int visit_metric(const struct taskpmu_list_item *item, void *data)
{
	const struct request *request = data;

	if (!strcasecmp(item->detail, request->set))
		add_metric(request, item->name);
	return 0;
}

static int visit_note(const struct taskpmu_list_item *item, void *data)
{
	const struct request *request = data;

	if (!strcasecmp(item->name, request->set))
		selection_add_note(request->selection, "%s: %s", item->name, item->description);
	return 0;
}

static void add_set(struct selection *selection, char *word)
{
	static const char *const modifiers[] = {
		[MODE_USER] = "u", [MODE_KERNEL] = "k", [MODE_BOTH] = "uk"
	};
	struct request request = { selection, word, .mode = MODE_USER, .nearest.word = word };
	char *modifier = strchr(word, ':');

	if (modifier) {
		*modifier++ = '\0';
		while (strcasecmp(modifier, modifiers[request.mode]) != 0) {
			if (request.mode++ == MODE_BOTH)
				die("use :u (user), :k (kernel) or :uk (both)",
				    "bad modifier in the metric set '%s:%s'", word, modifier);
		}
	}
	request.modifier = modifiers[request.mode];

	if (!taskpmu_machine_list(selection->machine, TASKPMU_LIST_SETS, visit_set, &request)) {
		if (request.nearest.best)
			die(NULL, "unknown metric set '%s'; did you mean '%s'?", word,
			    request.nearest.best);
		die("'taskpmu list --sets' shows them", "unknown metric set '%s'", word);
	}
	if (!strcasecmp(word, "standard"))
		add_keys(&request);
	taskpmu_machine_list(selection->machine, TASKPMU_LIST_METRICS, visit_metric, &request);
	taskpmu_machine_list(selection->machine, TASKPMU_LIST_NOTES, visit_note, &request);
}

void selection_add_sets(struct selection *selection, const char *sets)
{
	size_t count;
	char **words = split_list(sets, ',', &count);

	for (size_t i = 0; i < count; i++) {
		bool repeated = false;

		for (size_t j = i + 1; j < count; j++)
			repeated = repeated || !strcasecmp(words[i], words[j]);
		if (!repeated)
			add_set(selection, words[i] + strspn(words[i], " "));
	}
	free(words);
}
