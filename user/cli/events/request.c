// SPDX-License-Identifier: GPL-2.0-only
/* From the lists of -e and -m to a selection. */
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "events/formula.h"
#include "events/packing.h"
#include "events/selection.h"
#include "events/words.h"
#include "lib/keys.h"
#include "table/software.h"

/* The columns that are NA for one reason. */
struct absence {
	char *columns, *reason;
};

/* One word of -m, such as "cache:k". */
struct request {
	struct selection *selection;
	GArray *absences; /* of all the words */
	const char *set;
	enum event_mode mode;
	struct nearest nearest;
};

/* Why none of the CPUs that will count has @event, to be freed; or NULL. */
static char *why_absent(const struct selection *selection, const struct taskpmu_event *event)
{
	const struct taskpmu_core *unused = NULL;
	bool any_used = false;

	for_each_core(core, selection->machine) {
		bool used = selection_uses(selection, core);

		any_used = any_used || used;
		if (!trial_has(core, event))
			continue;
		if (used)
			return NULL;
		unused = core;
	}
	if (!unused)
		return g_strdup("this CPU has no such event");
	/* The module has the words for a choice of CPUs that are all offline. */
	if (!any_used)
		return NULL;
	if (core_cpu(unused, NULL) < 0)
		return g_strdup_printf("the CPUs of %s are offline", unused->pmu);
	return g_strdup_printf("-C has no CPU of %s", unused->pmu);
}

/* Adds a list of events and returns their bits. */
static uint64_t add_list(struct selection *selection, const char *list)
{
	struct taskpmu_event events[SELECTION_MAX];
	char error[TASKPMU_EVENT_ERROR_SIZE];
	uint64_t bits = 0;
	size_t count = 0;

	if (taskpmu_events_parse(selection->machine, list, events, ARRAY_SIZE(events), &count,
				 error, sizeof(error)))
		die(NULL, "%s", error);
	for (size_t i = 0; i < count; i++) {
		g_autofree char *reason = why_absent(selection, &events[i]);

		if (reason)
			die(NULL, "cannot count '%s': %s; see 'taskpmu list'", events[i].name,
			    reason);
		bits |= selection_add_event(selection, &events[i]);
	}
	return bits;
}

/* Returns the rest of @list, to be freed, or NULL if there is none. */
static char *add_software(struct selection *selection, const char *list)
{
	g_autoptr(GArray) words = words_split(list);

	/* The library says what is wrong with it. */
	if (!words)
		return g_strdup(list);
	for_each_word(word, words) {
		enum software which = software_find(word->base);
		enum event_mode modes;

		if (which == NR_SOFTWARE)
			continue;
		modes = software_events[which].mode ?: MODE_BOTH;
		if (*word->modifier && (mode_of(mode_modifier, word->modifier) & modes) != modes)
			die("leave out the modifier", "cannot count '%s': %s is not kept by mode",
			    word->text, software_events[which].column);
		if (*word->group_suffix && software_events[which].mode)
			selection_add_note(
				selection,
				"%s is not kept by mode, so the group's %s does not apply to it",
				software_events[which].column, word->group_suffix);
		selection->software |= 1U << which;
		g_clear_pointer(&word->text, g_free);
	}
	return words_join(words);
}

static void add_events(struct selection *selection, const char *typed)
{
	g_autofree char *hardware = add_software(selection, typed);
	const char *list = hardware;

	if (!list)
		return;
	add_list(selection, list);
	/* That has checked the braces. */
	while ((list = strchr(list, '{'))) {
		const char *close = strchrnul(list, '}');
		g_autofree char *group = g_strndup(list, close - list + strcspn(close, ","));

		selection_add_tie(selection, group, add_list(selection, group));
		list = close;
	}
}

/*
 * Parses @name in the set's mode, unless it has its own, and on @pmu alone if that is given.
 * Returns NULL, or why it cannot be counted here, to be freed.
 */
static char *resolve(const struct request *request, const char *name, const char *pmu,
		     struct taskpmu_event *event)
{
	const struct selection *selection = request->selection;
	const char *modifier = mode_modifier(request->mode), *reason;
	g_autofree char *spec = pmu && !strchr(name, '/') ?
					g_strdup_printf("{%s/%s/}:%s", pmu, name, modifier) :
					g_strdup_printf("{%s}:%s", name, modifier);
	char error[TASKPMU_EVENT_ERROR_SIZE];
	int ret;

	if (!taskpmu_machine_has_pmu(selection->machine, error, sizeof(error)))
		return g_strdup(error);
	ret = taskpmu_events_parse(selection->machine, spec, event, 1, &(size_t){ 0 }, error,
				   sizeof(error));
	if (!ret)
		return why_absent(selection, event);
	if (ret != -EOPNOTSUPP && ret != -ENOENT)
		die("correct it in your CPU table", "%s", error);

	/* From "cannot count 'NAME': REASON; FIX", so that columns can share a reason. */
	reason = strstr(error, "': ");
	reason = reason ? reason + strlen("': ") : error;
	return g_strndup(reason, strcspn(reason, ";"));
}

static void add_absence(GArray *absences, const char *column, const char *reason)
{
	struct absence first;

	for (size_t i = 0; i < absences->len; i++) {
		struct absence *absence = &g_array_index(absences, struct absence, i);

		if (!strcmp(absence->reason, reason)) {
			list_append(&absence->columns, ", ", "%s", column);
			return;
		}
	}
	first = (struct absence){ g_strdup(column), g_strdup(reason) };
	g_array_append_val(absences, first);
}

/* Selects a formula's events, or none. Returns NULL, or why one is missing, to be freed. */
static char *bind(const struct request *request, struct formula *formula, const char *column,
		  const char *pmu)
{
	g_autofree struct taskpmu_event *events = g_new0(struct taskpmu_event, formula->nr_steps);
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
		g_free(formula->steps[i].event);
		formula->steps[i].event = g_strdup(events[i].column);
	}
	selection_add_tie(request->selection, column, tie);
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
	g_autofree char *key = g_strjoin("_", name, pmu, NULL);

	for (char *c = key; *c; c++)
		*c = (char)(g_ascii_isalnum(*c) ? g_ascii_toupper(*c) : '_');
	return g_strconcat(key, mode_suffix(mode), NULL);
}

static void add_column(const struct request *request, const char *name, const char *pmu,
		       struct formula *formula)
{
	struct selection *selection = request->selection;
	g_autofree char *column = metric_column(name, pmu, request->mode);
	g_autofree char *reason = NULL;
	char why[TASKPMU_EVENT_ERROR_SIZE] = "the CPU tables have no formula for this CPU";

	if (has_metric(selection, column))
		return;
	for (int i = 0; i < NR_SCHEMA_COLUMNS; i++) {
		if (!strcmp(column, schema_columns[i].name))
			die("rename it in your CPU table",
			    "the metric %s is a column of the schema", column);
	}

	taskpmu_machine_has_pmu(selection->machine, why, sizeof(why));
	reason = formula ? bind(request, formula, column, pmu) : g_strdup(why);
	if (reason)
		add_absence(request->absences, column, reason);
	selection->metrics = g_renew(struct metric, selection->metrics, selection->nr_metrics + 1);
	selection->metrics[selection->nr_metrics++] = (struct metric){
		g_string_chunk_insert(selection->texts, column), reason ? NULL : formula
	};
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
	const char *suffix = mode_suffix(request->mode);

	for (size_t pair = 0; pair < TASKPMU_EVENT_KEYS; pair += 2) {
		g_autofree char *ratio = g_strconcat(taskpmu_event_key(pair + 1)->key, suffix, "/",
						     taskpmu_event_key(pair)->key, suffix, NULL);
		uint64_t tie = 0;

		for (size_t i = pair; i < pair + 2; i++) {
			const struct taskpmu_event_key *key = taskpmu_event_key(i);
			struct taskpmu_event event;
			g_autofree char *reason = resolve(request, key->event, NULL, &event);
			g_autofree char *column = g_strconcat(key->key, suffix, NULL);

			if (reason)
				add_absence(request->absences, column, reason);
			else
				tie |= selection_add_event(request->selection, &event);
		}
		selection_add_tie(request->selection, ratio, tie);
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

static int visit_single_metric(const struct taskpmu_list_item *item, void *data)
{
	struct request *request = data;

	if (!visit_set(item, request))
		return 0;
	add_metric(request, item->name);
	return 1;
}

static int visit_note(const struct taskpmu_list_item *item, void *data)
{
	const struct request *request = data;

	if (!strcasecmp(item->name, request->set))
		selection_add_note(request->selection, "%s: %s", item->name, item->description);
	return 0;
}

static void add_set(struct selection *selection, char *word, GArray *absences)
{
	struct request request = { selection, absences, word, MODE_USER, .nearest.word = word };
	char *modifier = strchr(word, ':');

	if (modifier) {
		*modifier++ = '\0';
		request.mode = mode_of(mode_modifier, modifier);
		if (!request.mode)
			die("use :u (user), :k (kernel) or :uk (both)",
			    "bad modifier in the metric set '%s:%s'", word, modifier);
	}
	if (!taskpmu_machine_list(selection->machine, TASKPMU_LIST_SETS, visit_set, &request) &&
	    !taskpmu_machine_list(selection->machine, TASKPMU_LIST_METRICS, visit_single_metric,
				  &request)) {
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

static void add_sets(struct selection *selection, const char *sets)
{
	g_autoptr(GArray) absences = g_array_new(false, false, sizeof(struct absence));
	g_auto(GStrv) words = g_strsplit(sets, ",", -1);

	/* An empty list has no words, and is an unknown set all the same. */
	if (!*words)
		add_set(selection, (char[]){ "" }, absences);
	for (char **word = words; *word; word++) {
		bool repeated = false;

		for (char **later = word + 1; *later; later++)
			repeated = repeated || !strcasecmp(*word, *later);
		if (!repeated)
			add_set(selection, *word + strspn(*word, " "), absences);
	}
	for (size_t i = 0; i < absences->len; i++) {
		struct absence *absence = &g_array_index(absences, struct absence, i);

		selection_add_note(selection, "NA in %s: %s", absence->columns, absence->reason);
		g_free(absence->columns);
		g_free(absence->reason);
	}
}

/* Says which columns one type of core cannot count. */
static void note_partial(struct selection *selection, const struct taskpmu_core *core)
{
	g_autofree char *columns = NULL;

	for (size_t i = 0; i < selection->nr_events; i++) {
		const struct taskpmu_event *event = &selection->events[i];

		if (!trial_has(core, event) && !selection_is_share(selection, NULL, event))
			list_append(&columns, ", ", "%s", event->column);
	}
	if (columns && selection_uses(selection, core))
		selection_add_note(selection,
				   "Not counted on %s, so rows that ran there are partial: %s",
				   core->pmu, columns);
}

static struct selection *build(const char *events, const char *sets, const char *model,
			       struct cpu_choice cpus)
{
	struct selection *selection = g_new0(struct selection, 1);

	selection->machine = machine_open(model);
	selection->cpus = cpus;
	selection->texts = g_string_chunk_new(TASKPMU_EVENT_ERROR_SIZE);
	if (events)
		add_events(selection, events);
	if (sets)
		add_sets(selection, sets);
	for_each_core(core, selection->machine)
		note_partial(selection, core);
	return selection;
}

struct selection *selection_new(const char *events, const char *sets, const char *model)
{
	return build(events, sets, model, (struct cpu_choice){});
}

struct selection *selection_new_on(const char *events, const char *sets, struct cpu_choice cpus)
{
	return build(events, sets, NULL, cpus);
}
