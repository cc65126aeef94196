// SPDX-License-Identifier: LGPL-2.1-or-later
/* Parses a list of events and gives each its encoding on every type of core. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "event.h"

#define DEFAULT_EVENTS "cycles:u,instructions:u,cycles:k,instructions:k"
#define BLANKS	       " \t\r\n"

struct parser {
	const struct taskpmu_machine *machine;
	struct taskpmu_event *events;
	size_t max, count;
	struct event_error err;
};

/* perf's software events that the module counts without being asked. */
static const struct {
	const char *name;
	const char *column;
} always_counted[] = {
	{ "task-clock", "TIME_NS" },	    { "cpu-clock", "TIME_NS" },
	{ "context-switches", "SWITCHES" }, { "cs", "SWITCHES" },
	{ "page-faults", "FAULTS" },	    { "faults", "FAULTS" },
};

/* Whether a name is an event on some machine, for one that has no PMU to ask. */
static bool is_plausible(const struct taskpmu_machine *machine, const char *base)
{
	char nearest[EVENT_SPEC_SIZE];
	struct event_generic generic;

	if (event_generic_find(base, &generic) || strpbrk(base, "/.") ||
	    (base[0] == 'r' && base[1] && !base[1 + strspn(base + 1, "0123456789abcdefx")]))
		return true;
	for (size_t i = 0; i < machine->tables.nr_lines; i++) {
		const struct cpu_line *line = &machine->tables.lines[i];

		if (cpu_line_names_event(line) && !strcasecmp(line->word[0], base))
			return true;
	}
	return strchr(base, '_') && !event_nearest(machine, TASKPMU_LIST_EVENTS, base, nearest);
}

/* Why perf gives some type of core no names, as a sentence to append; or nothing. */
static void why_no_names(const struct taskpmu_machine *machine, char *text, size_t size)
{
	static const char start[] = " Note: ";
	struct event_error why = { text + strlen(start), size - strlen(start) };

	*text = '\0';
	for (size_t i = 0; !*text && i < machine->nr_cores; i++) {
		if (event_perf_missing(&machine->cores[i], &why))
			memcpy(text, start, strlen(start));
	}
}

static int fail_other_pmu(const struct parser *parser, const char *spec, const char *base)
{
	const struct taskpmu_machine *machine = parser->machine;
	const char *pmu = machine->nr_cores ? event_perf_pmu_of(machine->cores, base) : NULL;

	/* perf leaves out the PMUs that a machine lacks, as most virtual ones do. */
	if (!pmu && !strncmp(base, "unc_", strlen("unc_")))
		pmu = "the uncore";
	if (!pmu)
		return 0;
	for (size_t i = 0; i < machine->nr_cores; i++) {
		if (!strcmp(pmu, event_core_perf_pmu(&machine->cores[i])))
			return event_fail(&parser->err, -ENOENT,
					  "cannot count '%s': only %s has it; see 'taskpmu list'",
					  spec, machine->cores[i].info.pmu);
	}
	return event_fail(
		&parser->err, -ENOENT,
		"cannot count '%s': it is an event of %.64s, and only core PMUs count per task",
		spec, pmu);
}

static int fail_unknown(const struct parser *parser, const char *spec, const char *base)
{
	const char *colon = strrchr(base, ':');
	char nearest[EVENT_SPEC_SIZE], note[TASKPMU_EVENT_ERROR_SIZE];

	if (colon && !colon[1 + strspn(colon + 1, "ukhigpsdweb")] && strlen(colon) <= 5)
		return event_fail(&parser->err, -EINVAL,
				  "bad modifier in '%s'; use :u (user), :k (kernel) or :uk (both)",
				  spec);
	for (size_t i = 0; i < sizeof(always_counted) / sizeof(always_counted[0]); i++) {
		if (!strcmp(base, always_counted[i].name))
			return event_fail(
				&parser->err, -ENOENT,
				"'%s' is no PMU event; leave it out, the column %s is always there",
				spec, always_counted[i].column);
	}
	if (fail_other_pmu(parser, spec, base))
		return -ENOENT;
	why_no_names(parser->machine, note, sizeof(note));
	/* Nearly all vendors' names have a dot or an underscore. */
	if (event_nearest(parser->machine, TASKPMU_LIST_EVENTS, base, nearest))
		return event_fail(&parser->err, -ENOENT, "unknown event '%s'; did you mean '%s'?%s",
				  spec, nearest, strpbrk(base, "._") ? note : "");
	return event_fail(&parser->err, -ENOENT,
			  "unknown event '%s'; 'taskpmu list' shows this machine's events%s%s",
			  spec, *note ? "." : "", note);
}

static int fail_no_pmu(const struct parser *parser, const char *spec, const char *base)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];

	if (!is_plausible(parser->machine, base))
		return fail_unknown(parser, spec, base);
	taskpmu_machine_has_pmu(parser->machine, why, sizeof(why));
	return event_fail(&parser->err, -ENODEV, "cannot count '%s': %s", spec, why);
}

/* "cpu" also stands for every core PMU on a machine that has none of that name. */
static bool pmu_selects(const struct taskpmu_machine *machine, const char *pmu, size_t index)
{
	for (size_t i = 0; i < machine->nr_cores; i++) {
		if (!strcasecmp(machine->cores[i].info.pmu, pmu))
			return i == index;
	}
	return !strcmp(pmu, "cpu");
}

/* Encode @name, which is terms if @pmu is given, for each core type that has it. */
static int encode_event(const struct parser *parser, const char *spec, const char *pmu,
			const char *name, struct taskpmu_event *event)
{
	const struct taskpmu_machine *machine = parser->machine;
	char reason[TASKPMU_EVENT_ERROR_SIZE] = "";
	struct event_error err = { reason, sizeof(reason) };
	bool selected = false, known = false;

	for (size_t i = 0; i < machine->nr_cores; i++) {
		struct taskpmu_event_encoding encoding;
		int ret;

		if (pmu && !pmu_selects(machine, pmu, i))
			continue;
		selected = true;
		ret = pmu ? event_resolve_terms(&machine->cores[i], name, &encoding, &err) :
			    event_resolve(&machine->cores[i], name, &encoding, &err);
		if (!ret)
			event->encodings[event->nr_encodings++] = encoding;
		else if (ret == -EOPNOTSUPP)
			known = true;
		else if (ret != -ENOENT)
			return event_fail(&parser->err, ret, "%s '%s': %s",
					  ret == -EINVAL ? "bad event" : "cannot look up", spec,
					  reason);
	}

	if (event->nr_encodings)
		return 0;
	if (!selected)
		return event_fail(&parser->err, -ENOENT,
				  "cannot count '%s': only core PMUs, such as %s, count per task",
				  spec, machine->cores[0].info.pmu);
	if (!known)
		return fail_unknown(parser, spec, name);
	return event_fail(&parser->err, -EOPNOTSUPP, "cannot count '%s': %s; see 'taskpmu list'",
			  spec, reason);
}

/* Move a "name=LABEL" term out of @terms. */
static void take_label(char *terms, char label[EVENT_SPEC_SIZE])
{
	char *term = strncmp(terms, "name=", 5) ? strstr(terms, ",name=") : terms;
	const char *value, *rest;

	if (!term)
		return;
	value = strchr(term, '=') + 1;
	rest = value + strcspn(value, ",");
	snprintf(label, EVENT_SPEC_SIZE, "%.*s", (int)(rest - value), value);
	if (term == terms && *rest)
		rest++;
	memmove(term, rest, strlen(rest) + 1);
}

/* Encode "pmu/terms/", and replace @base by the label if there is one. */
static int encode_slashed(const struct parser *parser, const char *spec, char base[EVENT_SPEC_SIZE],
			  struct taskpmu_event *event)
{
	char pmu[EVENT_SPEC_SIZE], *terms, *end;

	snprintf(pmu, sizeof(pmu), "%s", base);
	terms = strchr(pmu, '/');
	*terms++ = '\0';
	end = strchr(terms, '/');
	if (end && !end[1]) {
		*end = '\0';
		take_label(terms, base);
	}
	if (!end || *end || !*terms || !*base)
		return event_fail(
			&parser->err, -EINVAL,
			"bad event '%s'; write PMU/TERMS/ and then u, k or uk, as in cpu/event=0x11/k",
			spec);
	/* A label is spelled as it will be when read back from a running set. */
	if (event_name_split(base))
		return event_fail(&parser->err, -EINVAL,
				  "bad event '%s'; the mode goes after the last slash", spec);
	return encode_event(parser, spec, pmu, terms, event);
}

static int append(struct parser *parser, const char *spec, const struct taskpmu_event *event)
{
	for (size_t i = 0; i < parser->count; i++) {
		if (strcmp(parser->events[i].column, event->column))
			continue;
		if (taskpmu_event_equal(&parser->events[i], event))
			return 0;
		return event_fail(
			&parser->err, -EINVAL,
			"'%s' and a different event would share the column %s; rename one", spec,
			event->column);
	}
	if (parser->count >= parser->max)
		return event_fail(&parser->err, -E2BIG,
				  "too many events at '%s'; ask for at most %zu", spec,
				  parser->max);
	parser->events[parser->count++] = *event;
	return 0;
}

static int parse_event(struct parser *parser, const char *text, size_t len, uint32_t fallback)
{
	char spec[EVENT_SPEC_SIZE], base[EVENT_SPEC_SIZE];
	struct taskpmu_event event = {};
	uint32_t modes;
	int ret;

	while (len && strchr(BLANKS, text[len - 1]))
		len--;
	if (!len)
		return event_fail(&parser->err, -EINVAL,
				  "an event's name is empty; remove the stray comma");
	if (len >= sizeof(spec))
		return event_fail(&parser->err, -EINVAL, "an event's name is over %zu bytes long",
				  sizeof(spec) - 1);
	for (size_t i = 0; i < len; i++) {
		if (text[i] <= ' ' || text[i] > '~')
			return event_fail(
				&parser->err, -EINVAL,
				"space or non-ASCII character after '%.*s'; separate events with commas",
				(int)i, text);
	}
	snprintf(spec, sizeof(spec), "%.*s", (int)len, text);
	snprintf(base, sizeof(base), "%s", spec);
	modes = event_name_split(base);

	if (!parser->machine->nr_cores)
		return fail_no_pmu(parser, spec, base);
	if (strchr(base, '/'))
		ret = encode_slashed(parser, spec, base, &event);
	else
		ret = encode_event(parser, spec, NULL, base, &event);
	if (ret)
		return ret;
	event_name_set(&event, base, modes ? modes : fallback);
	return append(parser, spec, &event);
}

/* The length of the event at @text, in which a comma between slashes does not count. */
static size_t event_length(const char *text)
{
	bool in_terms = false;
	size_t len;

	for (len = 0; text[len] && (in_terms || !strchr(",{}", text[len])); len++)
		in_terms ^= text[len] == '/';
	return len;
}

/* The modes after the brace at @close, which apply to members that state none. */
static uint32_t group_modes(const char *close)
{
	char spec[EVENT_SPEC_SIZE];
	uint32_t modes;

	snprintf(spec, sizeof(spec), "%.*s", (int)strcspn(close, "," BLANKS), close);
	modes = event_name_split(spec);
	if (strcmp(spec, "}"))
		return 0;
	return modes ? modes : TASKPMU_COUNT_USER;
}

static int parse_list(struct parser *parser, const char *list)
{
	uint32_t modes = TASKPMU_COUNT_USER;
	const char *close = NULL;

	for (;; list++) {
		size_t len;
		int ret;

		list += strspn(list, BLANKS);
		if (*list == '{' && !close) {
			close = strchr(list, '}');
			modes = close ? group_modes(close) : 0;
			if (!modes)
				break;
			list += 1 + strspn(list + 1, BLANKS);
		}
		len = event_length(list);
		if (list[len] == '{')
			break;
		ret = parse_event(parser, list, len, modes);
		if (ret)
			return ret;
		list += len;
		if (list == close) {
			list += strcspn(list, "," BLANKS);
			list += strspn(list, BLANKS);
			modes = TASKPMU_COUNT_USER;
			close = NULL;
		}
		if (!*list && !close)
			return 0;
		if (*list != ',')
			break;
	}
	return event_fail(&parser->err, -EINVAL,
			  "bad braces in the event list; write {a,b} or {a,b}:k, not nested");
}

int taskpmu_events_parse(const struct taskpmu_machine *machine, const char *list,
			 struct taskpmu_event *events, size_t max, size_t *count, char *err,
			 size_t size)
{
	struct parser parser = { machine, events, max, *count, { err, size } };
	struct taskpmu_machine *own = NULL;
	int ret;

	if (!machine) {
		ret = taskpmu_machine_open(&own, NULL, err, size);
		if (ret)
			return ret;
		parser.machine = own;
	}
	ret = parse_list(&parser, list);
	if (!ret)
		*count = parser.count;
	taskpmu_machine_close(own);
	return ret;
}

int taskpmu_events_default(const struct taskpmu_machine *machine, struct taskpmu_event *events,
			   size_t max, size_t *count, char *err, size_t size)
{
	int ret = taskpmu_events_parse(machine, DEFAULT_EVENTS, events, max, count, err, size);

	/* The user named no event, so the reason names none either. */
	if (ret == -ENODEV)
		taskpmu_machine_has_pmu(machine, err, size);
	return ret;
}

static unsigned int default_worth(const struct taskpmu_event *event)
{
	return 2 * (event->modes == TASKPMU_COUNT_USER) + !!strstr(event->name, "instructions");
}

bool taskpmu_events_shrink(struct taskpmu_event *events, size_t *count)
{
	size_t least = 0;

	if (*count < 2)
		return false;
	for (size_t i = 1; i < *count; i++) {
		if (default_worth(&events[i]) < default_worth(&events[least]))
			least = i;
	}
	--*count;
	memmove(&events[least], &events[least + 1], (*count - least) * sizeof(*events));
	return true;
}
