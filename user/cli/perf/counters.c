// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "count/cgroups.h"
#include "events/formula.h"
#include "events/selection.h"
#include "events/words.h"
#include "perf/counters.h"
#include "table/software.h"

#define PMU_EVENTS "/sys/bus/event_source/devices/cpu/events/"
/* Guests only, all but idle, and a sampled latency. The other letters do not change a count. */
#define REFUSED_MODIFIERS "GIR"

struct chooser {
	struct counters *counters;
	struct count_options *counting;
	struct taskpmu_machine *machine;
	const struct taskpmu_info *shared; /* the module's state, if we are an ordinary user */
};

/* What each -d adds. */
static const char *const details[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static const struct {
	const char *name;
	enum counter_kind kind;
} others[] = {
	{ "duration_time", COUNTER_ELAPSED },	     { "user_time", COUNTER_USER_TIME },
	{ "system_time", COUNTER_SYSTEM_TIME },	     { "minor-faults", COUNTER_UNSUPPORTED },
	{ "major-faults", COUNTER_UNSUPPORTED },     { "alignment-faults", COUNTER_UNSUPPORTED },
	{ "emulation-faults", COUNTER_UNSUPPORTED }, { "cgroup-switches", COUNTER_UNSUPPORTED },
};

static const char *const topdown_groups[] = { "topdown", "topdownl1", "pipelinel1", NULL };
static const char *const topdown_metrics[] = {
	"frontend_bound", "backend_bound", "retiring", "bad_speculation", "smt_contention", NULL,
};

/* Frees @text. */
static const char *keep(struct counters *counters, char *text)
{
	const char *kept = g_string_chunk_insert_const(counters->texts, text);

	g_free(text);
	return kept;
}

static void add_note(struct counters *counters, char *text)
{
	const char *note = keep(counters, text);

	if (!g_ptr_array_find(counters->notes, note, NULL))
		g_ptr_array_add(counters->notes, (char *)note);
}

/* Takes @name. The result moves with the next one. */
static struct counter *add(struct counters *counters, enum counter_kind kind, char *name)
{
	counters->list = g_renew(struct counter, counters->list, counters->count + 1);
	counters->list[counters->count] = (struct counter){ kind, keep(counters, name) };
	return &counters->list[counters->count++];
}

/* A word counts in its own modes and in its group's. 0 if it names only the hypervisor's. */
static enum event_mode mode_of_word(const struct event_word *word, enum event_mode fallback)
{
	const char *suffix = word->group_suffix;
	g_autofree char *letters = g_strconcat(word->modifier, suffix + (*suffix == ':'), NULL);
	const char *refused = strpbrk(letters, REFUSED_MODIFIERS);

	if ((*suffix && *suffix != ':') || letters[strspn(letters, PERF_MODIFIERS)])
		die_usage("bad modifier '%s' after the group of '%s'; write {a,b}:u", suffix,
			  word->text);
	if (refused)
		die("leave it out, or use perf itself",
		    "cannot count '%s': the modifier %c is not supported", word->text, *refused);
	if (!strpbrk(letters, "ukh"))
		return fallback;
	return (strchr(letters, 'u') ? MODE_USER : 0) | (strchr(letters, 'k') ? MODE_KERNEL : 0);
}

/* What a name=LABEL term says, or else the word itself. To be freed. */
static char *label_of(const struct event_word *word)
{
	const char *term = strstr(word->base, "/name=") ?: strstr(word->base, ",name=");
	const char *label = term ? strchr(term, '=') + 1 : NULL;

	if (!label)
		return g_strdup(word->text);
	label += *label == '\'';
	return g_strndup(label, strcspn(label, "',/"));
}

static char *with_mode(const char *base, enum event_mode mode)
{
	return g_strconcat(base, g_str_has_suffix(base, "/") ? "" : ":", mode_modifier(mode), NULL);
}

static void describe_hardware(struct counters *counters, struct counter *counter,
			      const struct taskpmu_event *event)
{
	char *base = g_strndup(event->name,
			       strlen(event->name) - strlen(mode_modifier(event->modes)));

	if (g_str_has_suffix(base, ":"))
		base[strlen(base) - 1] = '\0';
	counter->kind = COUNTER_HARDWARE;
	counter->column = keep(counters, g_strdup(event->column));
	counter->event = keep(counters, base);
	counter->mode = event->modes;
}

static bool is_allowed(const struct taskpmu_info *shared, const struct taskpmu_event *event)
{
	for (uint32_t i = 0; i < shared->nr_events; i++) {
		if (taskpmu_event_equal(&shared->events[i], event))
			return true;
	}
	for (uint32_t i = 0; i < shared->nr_allowed; i++) {
		if (g_str_equal(shared->allowed[i], event->name))
			return true;
	}
	return !shared->shared;
}

/* Returns what to count for @counter, to be freed, or NULL. */
static char *choose_hardware(const struct chooser *chooser, struct counter *counter,
			     const struct event_word *word, bool typed)
{
	enum event_mode mode = mode_of_word(word, chooser->shared ? MODE_USER : MODE_BOTH);
	g_autofree char *spec = with_mode(word->base, mode ?: MODE_BOTH);
	char error[TASKPMU_EVENT_ERROR_SIZE];
	struct taskpmu_event event;
	int err = taskpmu_events_parse(chooser->machine, spec, &event, 1, &(size_t){ 0 }, error,
				       sizeof(error));

	/* Parsed again for a message that has the word as it was typed. */
	if (err)
		taskpmu_events_parse(chooser->machine, word->base, &event, 1, &(size_t){ 0 }, error,
				     sizeof(error));
	if (err && err != -EOPNOTSUPP && err != -ENODEV)
		die(NULL, "%s", error);
	if (err && typed)
		add_note(chooser->counters, g_strdup(error));
	/* As perf does for an ordinary user. */
	if (mode != mode_of_word(word, MODE_BOTH))
		counter->name = keep(chooser->counters,
				     *word->modifier ? g_strconcat(counter->name, "u", NULL) :
						       with_mode(counter->name, mode));
	if (err || !mode || !machine_has(chooser->machine, &event))
		return NULL;
	if (!typed && chooser->shared && !is_allowed(chooser->shared, &event)) {
		counter->kind = COUNTER_FORBIDDEN;
		add_note(
			chooser->counters,
			g_strdup(
				"the shared set does not allow every default event; see 'taskpmu status'"));
		return NULL;
	}
	describe_hardware(chooser->counters, counter, &event);
	return g_steal_pointer(&spec);
}

static char *choose_software(const struct chooser *chooser, struct counter *counter,
			     const struct event_word *word, enum software which)
{
	const struct software_event *event = &software_events[which];
	enum event_mode seen = mode_of_word(word, MODE_BOTH) & event->mode;

	if (seen == event->mode) {
		counter->kind = event->mode ? COUNTER_SOFTWARE : COUNTER_CLOCK;
		counter->column = event->column;
		return g_strdup(event->name);
	}
	if (!seen)
		counter->kind = COUNTER_NEVER;
	else
		add_note(chooser->counters,
			 g_strdup_printf("%s is not kept by mode; leave out the modifier",
					 word->base));
	return NULL;
}

static char *choose_word(const struct chooser *chooser, const struct event_word *word, bool typed)
{
	struct counter *counter = add(chooser->counters, COUNTER_UNSUPPORTED, label_of(word));
	enum software which = software_find(word->base);

	if (which != NR_SOFTWARE)
		return choose_software(chooser, counter, word, which);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		if (g_str_equal(word->base, others[i].name)) {
			counter->kind = others[i].kind;
			return NULL;
		}
	}
	return choose_hardware(chooser, counter, word, typed);
}

static void add_events(const struct chooser *chooser, const char *list, bool typed)
{
	g_autoptr(GArray) words = words_split(list);
	g_autofree char *counted = NULL;

	for_each_word(word, words) {
		char *spec = choose_word(chooser, word, typed);

		g_free(word->text);
		word->text = spec;
		*word->group_suffix = '\0';
	}
	counted = words_join(words);
	if (counted)
		list_append(&chooser->counting->events, ",", "%s", counted);
}

static void add_defaults(const struct chooser *chooser)
{
	static const char *const stalls[] = { "stalled-cycles-frontend", "stalled-cycles-backend" };
	bool on_cpus = chooser->counting->all || chooser->counting->nr_cpus;

	add_events(chooser, on_cpus ? "cpu-clock" : "task-clock", false);
	add_events(chooser, "context-switches,cpu-migrations,page-faults,cycles", false);
	for (size_t i = 0; i < ARRAY_SIZE(stalls); i++) {
		g_autofree char *path = g_strconcat(PMU_EVENTS, stalls[i], NULL);

		if (!access(path, F_OK))
			add_events(chooser, stalls[i], false);
	}
	add_events(chooser, "instructions,branches,branch-misses", false);
}

static void add_cgroups(struct counters *counters, const GPtrArray *cgroups)
{
	g_autoptr(GPtrArray) none = g_ptr_array_new();

	cgroups_require_v2();
	for (size_t i = 0; i < cgroups->len; i++) {
		const char *word = cgroups->pdata[i];

		if (!*word)
			continue;
		counters->list[i].cgroup = word;
		counters->list[i].path = keep(counters, cgroups_find(word, none));
	}
}

/* The counter of @column that is in no cgroup, or else counters->count. */
static size_t find_column(const struct counters *counters, const char *column)
{
	size_t i = 0;

	while (i < counters->count &&
	       (counters->list[i].cgroup || g_strcmp0(counters->list[i].column, column)))
		i++;
	return i;
}

/* The counter of an event that a metric needs. It gets a line, unless it has one. */
static size_t need_event(struct counters *counters, const struct taskpmu_event *event)
{
	size_t index = find_column(counters, event->column);
	struct counter *counter;

	if (index < counters->count)
		return index;
	counter = add(counters, COUNTER_HARDWARE, g_strdup(event->name));
	describe_hardware(counters, counter, event);
	if (event->modes == MODE_BOTH)
		counter->name = counter->event;
	return index;
}

static void add_metric(struct counters *counters, const struct metric *metric, bool is_topdown)
{
	const struct step *step = metric->formula->steps, *end = step + metric->formula->nr_steps;
	g_autofree char *name = g_ascii_strdown(metric->column, -1);
	bool is_tma = is_topdown && sysfile_has("GenuineIntel", "/proc/cpuinfo");
	struct counter *counter;
	size_t host;

	while (step < end && step->kind != STEP_EVENT)
		step++;
	if (find_column(counters, metric->column) < counters->count)
		return;
	host = step < end ? find_column(counters, step->event) : 0;
	if (g_str_has_suffix(name, "_uk"))
		name[strlen(name) - strlen("_uk")] = '\0';
	counter = add(counters, COUNTER_METRIC, g_strconcat(is_tma ? "tma_" : "", name, NULL));
	counter->column = keep(counters, g_strdup(metric->column));
	counter->host = host;
	counter->is_percentage = is_topdown || strstr(name, "_pct");
}

/* One of our sets or metrics, with its modifier. */
static void add_set(const struct chooser *chooser, const char *typed, const char *set,
		    bool is_topdown)
{
	struct cpu_choice cpus = { chooser->counting->cpus, chooser->counting->nr_cpus };
	struct selection *selection = selection_new_on(NULL, set, cpus);

	if (!selection->nr_events)
		die(NULL, "cannot give %s on this machine: %s", typed,
		    selection->nr_notes ? selection->notes[selection->nr_notes - 1] : "no events");
	for (size_t i = 0; i < selection->nr_events; i++)
		need_event(chooser->counters, &selection->events[i]);
	for (size_t i = 0; i < selection->nr_twins; i++)
		need_event(chooser->counters, &selection->twins[i].event);
	for (size_t i = 0; i < selection->nr_metrics; i++) {
		if (selection->metrics[i].formula)
			add_metric(chooser->counters, &selection->metrics[i], is_topdown);
	}
	list_append(&chooser->counting->metrics, ",", "%s", set);
	selection_free(selection);
}

static void add_ipc(const struct chooser *chooser, const char *typed, const char *modifier,
		    bool inverse)
{
	g_autofree char *list = g_strdup_printf("{instructions,cycles}:%s", modifier);
	struct selection *selection = selection_new(list, NULL, NULL);
	size_t instructions = need_event(chooser->counters, &selection->events[0]);
	size_t cycles = need_event(chooser->counters, &selection->events[selection->nr_events - 1]);
	struct counter *counter = add(chooser->counters, COUNTER_METRIC, g_strdup(typed));

	counter->host = inverse ? cycles : instructions;
	counter->divisor = inverse ? instructions : cycles;
	list_append(&chooser->counting->events, ",", "%s", list);
	selection_free(selection);
}

/* From perf's name of a metric or a group, where we have the like, to ours. */
static void add_metric_word(const struct chooser *chooser, const char *typed)
{
	g_autofree char *lower = g_ascii_strdown(typed, -1), *set = NULL;
	char *rest = lower, *name = strsep(&rest, ":");
	const char *modifier = rest ?: mode_modifier(chooser->shared ? MODE_USER : MODE_BOTH);
	const char *bare = g_str_has_prefix(name, "tma_") ? name + strlen("tma_") : name;
	const char *ratio = g_str_has_prefix(bare, "info_thread_") ? strrchr(bare, '_') + 1 : name;
	bool is_group = g_strv_contains(topdown_groups, name);
	bool is_part = g_strv_contains(topdown_metrics, bare);

	if (g_str_equal(ratio, "ipc") || g_str_equal(ratio, "cpi")) {
		add_ipc(chooser, typed, modifier, g_str_equal(ratio, "cpi"));
		return;
	}
	set = g_strdup_printf("%s:%s", is_group ? "topdown" : is_part ? bare : name, modifier);
	add_set(chooser, typed, set, is_group || is_part);
}

void counters_choose(struct counters *counters, struct perf_request *request)
{
	struct chooser chooser = { counters, &request->counting, machine_open(NULL) };
	g_autofree char *metrics = g_strdup(request->metrics);
	struct taskpmu *handle = count_connect();

	*counters = (struct counters){
		.notes = g_ptr_array_new(),
		.texts = g_string_chunk_new(TASKPMU_EVENT_ERROR_SIZE),
	};
	if (geteuid() && !taskpmu_status(handle, &chooser.shared) && chooser.shared->privileged)
		chooser.shared = NULL;
	/* No events at all would mean our own defaults. */
	list_append(&request->counting.events, ",", "%s",
		    software_events[SOFTWARE_TASK_CLOCK].name);
	if (request->events)
		add_events(&chooser, request->events, true);
	if (request->cgroups)
		add_cgroups(counters, request->cgroups);
	for (char *rest = metrics; rest;)
		add_metric_word(&chooser, strsep(&rest, ","));
	if (request->topdown)
		add_metric_word(&chooser, "topdown");
	if (!counters->count)
		add_defaults(&chooser);
	for (size_t i = 0; i < MIN(request->detail, ARRAY_SIZE(details)); i++)
		add_events(&chooser, details[i], false);
	taskpmu_free(handle);
	taskpmu_machine_close(chooser.machine);
}

void counters_free(struct counters *counters)
{
	g_free(counters->list);
	g_ptr_array_unref(counters->notes);
	g_string_chunk_free(counters->texts);
}
