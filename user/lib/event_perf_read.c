// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads perf's tables out of what perf prints. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "event.h"

#define OFFCORE "offcore_rsp="

/* From "TEXT. Unit: PMU]". */
static const char *take_description(char *text)
{
	char *end = strstr(text, " Unit: ");

	if (!end)
		end = strrchr(text, ']');
	if (end)
		*(end - (end > text && end[-1] == '.')) = '\0';
	return text;
}

/* From "PMU/TERMS/", less the period, which is for sampling. */
static void take_encoding(char *text, struct perf_entry *entry)
{
	char *terms = strchr(text, '/'), *end = strrchr(text, '/'), *period;

	/* The legacy ones are the generic events, which a newer perf has in its tables. */
	if (terms == end || end[1] || strchr(text, ' ') || !strchr(terms, '=') ||
	    strstr(terms, "/legacy-"))
		return;
	*terms++ = '\0';
	*end = '\0';
	period = strstr(terms, ",period=");
	if (period) {
		end = strchrnul(period + 1, ',');
		memmove(period, end, strlen(end) + 1);
	}
	entry->pmu = text;
	entry->terms = terms;
}

static bool add_entry(struct perf_listing *listing, const struct perf_entry *entry)
{
	const size_t step = 512;

	if (listing->count % step == 0) {
		struct perf_entry *entries;

		entries = reallocarray(listing->entries, listing->count + step, sizeof(*entries));
		if (!entries)
			return false;
		listing->entries = entries;
	}
	listing->entries[listing->count++] = *entry;
	return true;
}

static bool in_sysfs(const struct taskpmu_machine *machine, const char *name)
{
	for (size_t i = 0; i < machine->nr_cores; i++) {
		if (pmu_folder_find(&machine->cores[i].events, name))
			return true;
	}
	return false;
}

/* From "NAME", or from "NAME OR PMU/NAME/ ..." for an event without a description. */
static struct perf_entry take_name(const struct taskpmu_machine *machine, char *text)
{
	struct perf_entry entry = { .name = strsep(&text, " "), .description = "" };

	if (text && !strncmp(text, "OR ", strlen("OR ")) && !in_sysfs(machine, entry.name)) {
		text += strlen("OR ");
		entry.pmu = strsep(&text, "/");
	} else if (text || strpbrk(entry.name, ",/{}")) {
		entry.name = NULL;
	}
	return entry;
}

/*
 * An event is a name, indented by two, with its description and its encoding below. Linux 6.1's
 * perf cannot list in JSON, and gives no encoding where it has no description.
 */
static bool parse_list(const struct taskpmu_machine *machine, struct perf_listing *listing)
{
	struct perf_entry entry = {};
	char *rest = listing->text, *line;

	while ((line = strsep(&rest, "\n"))) {
		char *text = line + strspn(line, " "), *end = strchr(text, '\0');

		while (end > text && end[-1] == ' ')
			*--end = '\0';
		if (text - line <= 2) {
			/* Even the last event is followed by such a line, an empty one. */
			if (entry.name && entry.pmu && !add_entry(listing, &entry))
				return false;
			entry = text - line == 2 ? take_name(machine, text) : (struct perf_entry){};
		} else if (*text == '[') {
			entry.description = take_description(text + 1);
		} else {
			take_encoding(text, &entry);
		}
	}
	return true;
}

static uint64_t number_after(const char *text, const char *label, uint64_t otherwise)
{
	const char *found = text ? strstr(text, label) : NULL;

	return found ? strtoull(found + strlen(label), NULL, 0) : otherwise;
}

/* A dump of an attribute, less its zeros, comes before "PMU/NAME/ event is not supported". */
static void parse_attrs(struct perf_listing *listing, char *rest)
{
	uint64_t config = 0, config1 = 0;
	char *line;

	while ((line = strsep(&rest, "\n"))) {
		const char *pmu, *name;

		config = number_after(line, "  config  ", config);
		config1 = number_after(line, "config1 }", config1);
		if (!strstr(line, "/ event is not supported"))
			continue;
		pmu = strsep(&line, "/");
		name = strsep(&line, "/");
		for (size_t i = 0; config && i < listing->count; i++) {
			struct perf_entry *entry = &listing->entries[i];

			if (!entry->is_cut || strcmp(entry->name, name) || strcmp(entry->pmu, pmu))
				continue;
			entry->config = config;
			entry->config1 = config1;
			entry->terms = NULL;
			entry->is_cut = false;
		}
		config = 0;
		config1 = 0;
	}
}

/* Linux 6.1's perf also lists only the low 32 bits of a term, and offcore_rsp has more. */
static void mark_cut(struct perf_listing *listing)
{
	bool narrow = true;

	for (size_t i = 0; i < listing->count; i++)
		narrow = narrow &&
			 number_after(listing->entries[i].terms, OFFCORE, 0) <= UINT32_MAX;
	for (size_t i = 0; i < listing->count; i++) {
		struct perf_entry *entry = &listing->entries[i];

		entry->is_cut = !entry->terms || (narrow && strstr(entry->terms, OFFCORE));
	}
}

/* perf tells the whole code when it tries to open an event. */
static int mend_cut(const struct event_core *core, struct perf_listing *listing,
		    const struct event_error *err)
{
	char **args = calloc(listing->count + 4, sizeof(*args)), **next, *attrs = NULL;
	size_t count = 0;
	int ret = 0;

	if (!args)
		return -ENOMEM;
	args[0] = "stat";
	args[1] = "-vv";
	next = args + 2;
	for (size_t i = 0; !ret && i < listing->count; i++) {
		const struct perf_entry *entry = &listing->entries[i];

		if (!entry->is_cut)
			continue;
		if (asprintf(&next[count], "-e%s/%s/", entry->pmu, entry->name) < 0)
			ret = -ENOMEM;
		else
			count++;
	}
	next[count] = "true";
	if (!ret)
		ret = event_perf_run(core, (const char *const *)args, STDERR_FILENO, &attrs, err);
	parse_attrs(listing, attrs);
	free(attrs);
	while (count)
		free(next[--count]);
	free(args);
	/* If perf does not take these events, the others are still good. */
	return ret == -ENOENT ? 0 : ret;
}

/*
 * With @mended, spend up to a second on the entries that are cut. Fails as event_perf_run() does.
 * The caller frees @listing's members in any case.
 */
int event_perf_read(const struct event_core *core, bool mended, struct perf_listing *listing,
		    const struct event_error *err)
{
	/* A newer perf would read every tracepoint, unless it looks in the wrong place. */
	static const char *const args[] = { "--debugfs-dir", "/dev/null", "list", "--details",
					    "--deprecated",  "pmu",	  NULL };
	int ret = event_perf_run(core, args, STDOUT_FILENO, &listing->text, err);

	if (!ret && !parse_list(core->machine, listing))
		ret = -ENOMEM;
	mark_cut(listing);
	if (!ret && mended)
		ret = mend_cut(core, listing, err);
	if (ret)
		listing->count = 0;
	return ret == -ENOMEM ? event_fail(err, ret, "out of memory") : ret;
}
