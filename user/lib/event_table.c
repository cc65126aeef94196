// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads the CPU tables: the built-in ones, then the system's and the user's. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "event.h"

#define TABLE_VERSION	"1"
#define TABLE_MAX_BYTES (4 << 20)
#define TABLE_SUFFIX	".cpus"
#define BLANKS		" \t"
#define NAME_CHARS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* What follows a line's words. */
enum tail { TAIL_NONE, TAIL_OPTIONAL, TAIL_TEXT, TAIL_FORMULA };

/* clang-format off */
static const struct syntax {
	const char *keyword;
	unsigned int min_words, max_words;
	enum tail tail;
	const char *usage;
} syntaxes[] = {
	[CPU_LINE_CPU]	    = { "cpu", 1, 1, TAIL_OPTIONAL, "NAME [\"DESCRIPTION\"]" },
	[CPU_LINE_LIKE]	    = { "like", 1, 1, TAIL_NONE, "CPU" },
	[CPU_LINE_CORES]    = { "cores", 1, TASKPMU_EVENT_ENCODINGS, TAIL_NONE, "CPU..." },
	[CPU_LINE_MATCH]    = { "match", 1, 2, TAIL_NONE, "CPUID-REGEX [PMU-REGEX]" },
	[CPU_LINE_PMU]	    = { "pmu", 1, 1, TAIL_NONE, "NAME" },
	[CPU_LINE_COUNTERS] = { "counters", 1, 2, TAIL_NONE, "NUMBER [NUMBER-WITHOUT-SMT]" },
	[CPU_LINE_FIXED]    = { "fixed", 1, CPU_LINE_WORDS, TAIL_NONE, "TERMS..." },
	[CPU_LINE_FORMAT]   = { "format", 2, 2, TAIL_NONE, "FIELD config:BITS" },
	[CPU_LINE_PERF]	    = { "perf", 1, 2, TAIL_NONE, "CPUID [PMU]" },
	[CPU_LINE_LIBPFM]   = { "libpfm", 1, 1, TAIL_NONE, "PMU" },
	[CPU_LINE_RESTRICT] = { "restrict", 2, 2, TAIL_NONE, "TERMS COUNTERS" },
	[CPU_LINE_PAIR]	    = { "pair", 1, 1, TAIL_NONE, "TERMS" },
	[CPU_LINE_REGISTER] = { "register", 3, CPU_LINE_WORDS, TAIL_NONE, "NAME NUMBER TERMS..." },
	[CPU_LINE_REFUSE]   = { "refuse", 1, 1, TAIL_TEXT, "TERMS \"REASON\"" },
	[CPU_LINE_COMMON]   = { "common", 1, CPU_LINE_WORDS, TAIL_NONE, "EVENT..." },
	[CPU_LINE_EVENT]    = { "event", 2, 3, TAIL_OPTIONAL,
				"NAME TERMS [COUNTERS] [\"DESCRIPTION\"]" },
	[CPU_LINE_ALIAS]    = { "alias", 2, CPU_LINE_WORDS, TAIL_OPTIONAL,
				"NAME EVENT... [\"DESCRIPTION\"]" },
	[CPU_LINE_SET]	    = { "set", 1, 1, TAIL_OPTIONAL, "NAME [\"DESCRIPTION\"]" },
	[CPU_LINE_NOTE]	    = { "note", 1, 1, TAIL_TEXT, "SET \"TEXT\"" },
	[CPU_LINE_DEFINE]   = { "define", 1, 1, TAIL_FORMULA, "NAME FORMULA" },
	[CPU_LINE_METRIC]   = { "metric", 2, 2, TAIL_FORMULA, "SET COLUMN FORMULA" },
};
/* clang-format on */

int cpu_line_fail(const struct cpu_line *line, const struct event_error *err, const char *fmt, ...)
{
	char reason[TASKPMU_EVENT_ERROR_SIZE];
	va_list args;

	va_start(args, fmt);
	vsnprintf(reason, sizeof(reason), fmt, args);
	va_end(args);
	return event_fail(err, -EINVAL, "%s:%u: %s", line->file, line->number, reason);
}

/* The last line of one kind that @cpu itself has. */
const struct cpu_line *cpu_tables_find(const struct cpu_tables *tables, const char *cpu,
				       enum cpu_line_kind kind)
{
	for (size_t i = tables->nr_lines; i--;) {
		const struct cpu_line *line = &tables->lines[i];

		if (line->kind == kind && !strcasecmp(line->cpu, cpu))
			return line;
	}
	return NULL;
}

/* 1 if @pattern matches all of @text, 0 if not, or -EINVAL for a bad pattern. */
static int matches(const char *pattern, const char *text)
{
	regmatch_t match;
	regex_t regex;
	int found;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE))
		return -EINVAL;
	found = !regexec(&regex, text, 1, &match, 0) && !match.rm_so && !text[match.rm_eo];
	regfree(&regex);
	return found;
}

/* The CPU of the last match line that fits. A pattern may leave out x86's stepping. */
const char *cpu_tables_match(const struct cpu_tables *tables, const char *cpuid, const char *pmu)
{
	const char *dash = strrchr(cpuid, '-');
	char model[EVENT_SPEC_SIZE];

	snprintf(model, sizeof(model), "%.*s", dash ? (int)(dash - cpuid) : INT_MAX, cpuid);
	for (size_t i = tables->nr_lines; i--;) {
		const struct cpu_line *line = &tables->lines[i];

		if (line->kind != CPU_LINE_MATCH ||
		    (line->word[1] && matches(line->word[1], pmu) <= 0))
			continue;
		if (matches(line->word[0], cpuid) > 0 ||
		    (dash && matches(line->word[0], model) > 0))
			return line->cpu;
	}
	return CPU_ANY;
}

static char *next_word(char **cursor)
{
	char *word = *cursor + strspn(*cursor, BLANKS);
	char *end = word + strcspn(word, BLANKS);

	if (word == end || *word == '"' || *word == '#') {
		*cursor = word;
		return NULL;
	}
	*cursor = *end ? end + 1 : end;
	*end = '\0';
	return word;
}

static bool at_end(const char *rest)
{
	rest += strspn(rest, BLANKS);
	return !*rest || *rest == '#';
}

static bool split_tail(struct cpu_line *line, enum tail tail, char *rest)
{
	char *end;

	rest += strspn(rest, BLANKS);
	if (at_end(rest))
		return tail == TAIL_NONE || tail == TAIL_OPTIONAL;

	if (tail == TAIL_FORMULA) {
		end = rest + strcspn(rest, "#");
		while (strchr(BLANKS, end[-1]))
			end--;
	} else {
		end = *rest == '"' ? strchr(++rest, '"') : NULL;
		if (tail == TAIL_NONE || !end || !at_end(end + 1))
			return false;
	}
	*end = '\0';
	line->text = rest;
	return true;
}

static int split_line(struct cpu_line *line, const char *keyword, char *rest,
		      const struct event_error *err)
{
	for (size_t kind = 0; kind < sizeof(syntaxes) / sizeof(syntaxes[0]); kind++) {
		const struct syntax *syntax = &syntaxes[kind];
		unsigned int words;

		if (strcasecmp(keyword, syntax->keyword))
			continue;
		line->kind = kind;
		for (words = 0; words < syntax->max_words; words++) {
			line->word[words] = next_word(&rest);
			if (!line->word[words])
				break;
		}
		if (words < syntax->min_words || !split_tail(line, syntax->tail, rest))
			return cpu_line_fail(line, err, "expected: %s %s", syntax->keyword,
					     syntax->usage);
		return 0;
	}
	return cpu_line_fail(line, err, "unknown keyword '%.40s'; a comment starts with #",
			     keyword);
}

static int check_name(const struct cpu_line *line, const char *name, const char *extra,
		      const struct event_error *err)
{
	bool valid = strlen(name) < TASKPMU_EVENT_NAME_SIZE - sizeof("_UK");

	for (const char *c = name; *c; c++)
		valid = valid && (strchr(NAME_CHARS, *c) || strchr(extra, *c));
	if (!valid)
		return cpu_line_fail(line, err,
				     "'%.64s' is no name: use up to 59 letters, digits and _%s",
				     name, extra);
	return 0;
}

static int check_counters(const struct cpu_line *line, const char *list,
			  const struct event_error *err)
{
	uint64_t bits;

	if (list && !event_bits_parse(list, &bits))
		return cpu_line_fail(
			line, err,
			"'%.40s' is no list of counters such as 0-3,6 or none (a description goes in \"quotes\")",
			list);
	return 0;
}

static size_t first_line_of(const struct cpu_tables *tables, const char *cpu)
{
	size_t i = 0;

	while (i < tables->nr_lines && strcasecmp(tables->lines[i].cpu, cpu))
		i++;
	return i;
}

/* Check one word of a line whose words are all of one sort. */
static int check_word(const struct cpu_tables *tables, const struct cpu_line *line,
		      const char *word, const struct event_error *err)
{
	unsigned long number;
	char *end;

	switch (line->kind) {
	case CPU_LINE_LIKE:
	case CPU_LINE_CORES:
		/* Naming only earlier CPUs rules out cycles. */
		if (first_line_of(tables, word) >= first_line_of(tables, line->cpu))
			return cpu_line_fail(line, err, "no cpu '%.64s' is defined before '%s'",
					     word, line->cpu);
		return 0;
	case CPU_LINE_COUNTERS:
	case CPU_LINE_REGISTER:
		number = strtoul(word, &end, 10);
		if (*end || number < 1 || number > 32)
			return cpu_line_fail(line, err, "'%.40s' is no number from 1 to 32", word);
		return 0;
	default:
		if (matches(word, "") < 0)
			return cpu_line_fail(line, err, "'%.64s' is no regular expression", word);
		return 0;
	}
}

/* Terms are checked later, against the fields of the PMU that they apply to. */
static int check_line(const struct cpu_tables *tables, const struct cpu_line *line,
		      const struct event_error *err)
{
	int ret = 0;

	switch (line->kind) {
	case CPU_LINE_LIKE:
	case CPU_LINE_CORES:
	case CPU_LINE_COUNTERS:
	case CPU_LINE_MATCH:
		for (size_t i = 0; !ret && i < CPU_LINE_WORDS && line->word[i]; i++)
			ret = check_word(tables, line, line->word[i], err);
		return ret;
	case CPU_LINE_FORMAT:
		if (!event_format_valid(line->word[1]))
			return cpu_line_fail(line, err, "'%.40s' is no format such as config:0-7",
					     line->word[1]);
		return check_name(line, line->word[0], "", err);
	case CPU_LINE_PERF:
		return line->word[1] ? check_name(line, line->word[1], "", err) : 0;
	case CPU_LINE_RESTRICT:
		return check_counters(line, line->word[1], err);
	case CPU_LINE_REGISTER:
		ret = check_name(line, line->word[0], ".-", err);
		return ret ? ret : check_word(tables, line, line->word[1], err);
	case CPU_LINE_EVENT:
		ret = check_name(line, line->word[0], ".-", err);
		return ret ? ret : check_counters(line, line->word[2], err);
	case CPU_LINE_CPU:
	case CPU_LINE_PMU:
	case CPU_LINE_ALIAS:
	case CPU_LINE_SET:
		return check_name(line, line->word[0], ".-", err);
	case CPU_LINE_DEFINE:
		return check_name(line, line->word[0], "", err);
	case CPU_LINE_METRIC:
		ret = check_name(line, line->word[0], ".-", err);
		return ret ? ret : check_name(line, line->word[1], "", err);
	default:
		return 0;
	}
}

static int out_of_memory(const struct event_error *err)
{
	return event_fail(err, -ENOMEM, "out of memory while reading the CPU tables");
}

static int add_line(struct cpu_tables *tables, const struct cpu_line *line,
		    const struct event_error *err)
{
	const size_t step = 512;

	if (tables->nr_lines % step == 0) {
		struct cpu_line *lines;

		lines = reallocarray(tables->lines, tables->nr_lines + step, sizeof(*lines));
		if (!lines)
			return out_of_memory(err);
		tables->lines = lines;
	}
	tables->lines[tables->nr_lines++] = *line;
	return 0;
}

/* Take the next line, however it ends, out of @text. */
static char *next_line(char **text)
{
	char *line = *text, *end = line + strcspn(line, "\r\n");

	if (!*line)
		return NULL;
	*text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
	*end = '\0';
	return line;
}

static int check_version(const struct cpu_line *line, char *rest, const struct event_error *err)
{
	const char *version = next_word(&rest);

	if (!version || strcmp(version, TABLE_VERSION) || !at_end(rest))
		return cpu_line_fail(line, err, "this taskpmu reads only tables of 'version %s'",
				     TABLE_VERSION);
	return 0;
}

static bool has_control(const char *line)
{
	for (; *line; line++) {
		if (((unsigned char)*line < ' ' && *line != '\t') || *line == '\177')
			return true;
	}
	return false;
}

static int parse(struct cpu_tables *tables, const char *file, char *text, bool builtin,
		 const struct event_error *err)
{
	const char *cpu = NULL;
	unsigned int number = 0;
	bool versioned = false;
	char *rest;
	int ret = 0;

	if (!strncmp(text, "\xef\xbb\xbf", 3))
		text += 3;
	/* Text that was pasted from a web page has no-break spaces. */
	for (rest = text; (rest = strstr(rest, "\xc2\xa0"));)
		memset(rest, ' ', 2);
	while (!ret && (rest = next_line(&text))) {
		struct cpu_line line = { .file = file, .number = ++number };
		const char *keyword;

		if (at_end(rest))
			continue;
		if (has_control(rest))
			return cpu_line_fail(&line, err, "remove the control character");
		keyword = next_word(&rest);
		if (!keyword)
			return cpu_line_fail(&line, err, "a line starts with a keyword, unquoted");
		if (!strcasecmp(keyword, "version")) {
			ret = check_version(&line, rest, err);
			versioned = true;
			continue;
		}
		if (!versioned)
			return cpu_line_fail(
				&line, err,
				"a table starts with 'version %s', not '%.40s'; a comment starts with #",
				TABLE_VERSION, keyword);

		ret = split_line(&line, keyword, rest, err);
		if (ret)
			break;
		if (line.kind == CPU_LINE_CPU)
			cpu = line.word[0];
		if (!cpu)
			return cpu_line_fail(&line, err, "put 'cpu NAME' or 'cpu %s' first",
					     CPU_ANY);
		line.cpu = cpu;
		/* Compiling every pattern would slow each start; tests check the built-in ones. */
		if (!builtin)
			ret = check_line(tables, &line, err);
		if (!ret)
			ret = add_line(tables, &line, err);
	}
	return ret;
}

/* A copy of @text that lives as long as the tables. */
static char *keep(struct cpu_tables *tables, const char *text)
{
	char **buffers = reallocarray(tables->buffers, tables->nr_buffers + 1, sizeof(*buffers));

	if (!buffers)
		return NULL;
	tables->buffers = buffers;
	buffers[tables->nr_buffers] = strdup(text);
	return buffers[tables->nr_buffers++];
}

static int load_text(struct cpu_tables *tables, const char *file, const char *text,
		     const struct event_error *err)
{
	char *name = keep(tables, file), *copy = keep(tables, text);

	if (!name || !copy)
		return out_of_memory(err);
	return parse(tables, name, copy, text == cpu_tables_builtin, err);
}

static int load_file(struct cpu_tables *tables, const char *path, const struct event_error *err)
{
	char *text = malloc(TABLE_MAX_BYTES + 1);
	size_t len = 0;
	FILE *file;
	int ret;

	if (!text)
		return out_of_memory(err);
	file = fopen(path, "re");
	if (file)
		len = fread(text, 1, TABLE_MAX_BYTES, file);
	text[len] = '\0';

	if (!file || ferror(file))
		ret = event_fail(err, -EINVAL, "cannot read the CPU table %s: %s", path,
				 strerror(errno));
	else if (len == TABLE_MAX_BYTES)
		ret = event_fail(err, -EINVAL, "%s: a CPU table must be under 4 MiB", path);
	else if (strlen(text) != len)
		ret = event_fail(err, -EINVAL, "%s is UTF-16 or binary; save it as UTF-8", path);
	else
		ret = load_text(tables, path, text, err);

	if (file)
		fclose(file);
	free(text);
	return ret;
}

static int is_table(const struct dirent *entry)
{
	const char *suffix = strrchr(entry->d_name, '.');

	return entry->d_name[0] != '.' && suffix && !strcmp(suffix, TABLE_SUFFIX);
}

static int load_folder(struct cpu_tables *tables, const char *parent, const char *config,
		       const struct event_error *err)
{
	char folder[PATH_MAX], path[PATH_MAX + NAME_MAX + 1];
	struct dirent **entries;
	int count, ret = 0;

	snprintf(folder, sizeof(folder), "%s%s/taskpmu/cpus.d", parent, config);
	count = scandir(folder, &entries, is_table, versionsort);
	if (count < 0)
		return 0;
	for (int i = 0; i < count; i++) {
		snprintf(path, sizeof(path), "%s/%s", folder, entries[i]->d_name);
		if (!ret)
			ret = load_file(tables, path, err);
		free(entries[i]);
	}
	free(entries);
	return ret;
}

int cpu_tables_load(struct cpu_tables *tables, const struct event_error *err)
{
	const char *config = secure_getenv("XDG_CONFIG_HOME"), *home = secure_getenv("HOME");
	const char *extra = secure_getenv("TASKPMU_CPUS");
	char *paths;
	int ret;

	ret = load_text(tables, "built-in tables", cpu_tables_builtin, err);
	if (!ret)
		ret = load_folder(tables, "/etc", "", err);
	if (!ret && config && *config)
		ret = load_folder(tables, config, "", err);
	else if (!ret && home)
		ret = load_folder(tables, home, "/.config", err);
	if (ret || !extra)
		return ret;

	paths = keep(tables, extra);
	if (!paths)
		return out_of_memory(err);
	while (!ret && paths) {
		const char *path = strsep(&paths, ":");

		if (*path)
			ret = load_file(tables, path, err);
	}
	return ret;
}

void cpu_tables_free(struct cpu_tables *tables)
{
	for (size_t i = 0; i < tables->nr_buffers; i++)
		free(tables->buffers[i]);
	free(tables->buffers);
	free(tables->lines);
}
