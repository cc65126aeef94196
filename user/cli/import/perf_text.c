// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf stat's readable output:
 *
 *	[time] [CPUn|comm-tid|id ncpus] value [unit] event [cgroup] [# metric] [(+- x%)] [(percent%)]
 *
 * Further metrics get lines of their own, and the percentage then follows the last one.
 */
#include "import/perf.h"

#define TITLE	  "Performance counter stats for "
#define MAX_LINE  1024
#define MAX_WORDS 32

enum line_kind { LINE_OTHER, LINE_COUNT, LINE_METRIC };

struct text_line {
	char text[MAX_LINE];
	char *words[MAX_WORDS + 1];
	int nr_words;
	struct perf_count count;
};

/* "(83.33%)", or in old versions "[83.33%]" and "(scaled from 83.33%)". */
static void take_percent(char *text, struct perf_count *count)
{
	size_t length = strlen(text);
	char *open = text + length;

	if (!ends_with(text, "%)") && !ends_with(text, "%]"))
		return;
	while (open > text && *open != '(' && *open != '[')
		open--;
	if (strstr(open, "+-"))
		return;
	text[length - 2] = '\0';
	if (numeral_decimal(open + strcspn(open, DIGITS), &count->percent))
		*open = '\0';
}

static bool is_timestamp(const char *word)
{
	size_t seconds = strspn(word, DIGITS);

	return seconds && word[seconds] == '.' && all_digits(word + seconds + 1) &&
	       strlen(word + seconds + 1) == 9;
}

static bool is_value(const char *word)
{
	return numeral_like(word) || after(word, "<not");
}

/* Returns the first word after the time and the place. */
static int take_prefix(struct text_line *line)
{
	struct perf_count *count = &line->count;
	char **words = line->words;
	int at = 0;

	if (words[at] && is_timestamp(words[at]) && perf_parse_time(words[at], &count->time_ns))
		at++;
	if (words[at] && (perf_is_cpu(words[at]) || perf_is_cpu_group(words[at]))) {
		count->place = words[at++];
		return at + (perf_is_cpu_group(count->place) && words[at] &&
			     all_digits(words[at]) && (!words[at + 1] || is_value(words[at + 1])));
	}
	for (int last = at; words[last]; last++) {
		if (perf_is_thread(words[last]) &&
		    (words[last + 1] ? is_value(words[last + 1]) : !is_value(words[at]))) {
			count->place = join_words(words, at, last);
			return last + 1;
		}
	}
	return at;
}

/* Whether the word after @at continues a number whose thousands are set apart by spaces. */
static bool continues(const struct text_line *line, int at)
{
	const char *word = line->words[at], *next = line->words[at + 1];

	return next && next == word + strlen(word) + 1 && strspn(next, DIGITS) == 3 &&
	       numeral_like(next);
}

static bool is_unit(const char *word, const char *value)
{
	size_t length = strlen(value);

	return !strcasecmp(word, "msec") || !strcasecmp(word, "ns") || !strcmp(word, "Joules") ||
	       !strcmp(word, "MiB") || !strcasecmp(word, "Bytes") ||
	       (length > 3 && strchr(".,", value[length - 3]) && !perf_event_known(word));
}

static enum line_kind parse_line(const char *text, struct text_line *line)
{
	struct perf_count *count = &line->count;
	char **words = line->words, *rest = line->text, *metric;
	int at, last;

	*count = perf_count_at(COUNT_NA);
	if (strlen(text) >= MAX_LINE)
		return LINE_OTHER;
	count->flags = perf_flags_in(text);
	take_percent(trim(strcpy(rest, text)), count);
	count->is_mean = strstr(rest, "( +-");
	if (count->is_mean)
		*strstr(rest, "( +-") = '\0';
	metric = strstr(rest, " # ");
	if (metric)
		*metric = '\0';
	for (line->nr_words = 0; (words[line->nr_words] = next_word(&rest));) {
		if (++line->nr_words == MAX_WORDS)
			return LINE_OTHER;
	}

	at = take_prefix(line);
	if (!words[at])
		return metric ? LINE_METRIC : LINE_OTHER;
	if (!is_value(words[at]) || !words[at + 1])
		return LINE_OTHER;
	for (last = at + (*words[at] == '<'); continues(line, last);)
		last++;
	count->value = join_words(words, at, last);
	at = last + 1;
	if (words[at] && words[at + 1] && is_unit(words[at], count->value))
		count->unit = words[at++];
	if (!words[at] || !is_letter(*words[at]))
		return LINE_OTHER;
	count->event = words[at++];
	if (words[at] && !strcmp(words[at], "(msec)"))
		at++;
	count->cgroup = words[at];
	return words[at] && words[at + 1] ? LINE_OTHER : LINE_COUNT;
}

static bool is_interval_title(const char *text)
{
	return *text == '#' && after(skip_blanks(text + 1), "time ") &&
	       (strstr(text, " counts ") || perf_names_metric(text));
}

static bool perf_text_probe(const char *text)
{
	struct text_line line;

	if (after(skip_blanks(text), TITLE) || is_interval_title(text))
		return true;
	/* An excerpt. A log may well say "5 cycles", but not with perf's padding. */
	return strstr(text, "  ") && !strchr(text, '\t') && parse_line(text, &line) == LINE_COUNT &&
	       !line.count.cgroup && perf_event_known(line.count.event) &&
	       (line.count.event - line.count.value) > (ptrdiff_t)strlen(line.count.value) + 1;
}

static void read_title(struct perf_stat *stat, const char *target)
{
	struct table *table = stat->importer->table;
	const char *end = strrchr(target, '\'');
	bool cpus = after(target, "'system wide'") || after(target, "'CPU(s) ");

	perf_stat_title(stat);
	stat->target = cpus ? TARGET_CPUS : TARGET_TASKS;
	if (!cpus && *target == '\'' && end > target && !table->meta.command &&
	    !stat->importer->options.dump) {
		g_autofree char *command = g_strndup(target + 1, end - target - 1);

		table->meta.command = table_intern(table, command);
	}
}

/* In a block of counts, a line that names an event and cannot be read. */
static bool is_damaged(const struct text_line *line)
{
	return line->nr_words > 1 && perf_event_known(line->words[line->nr_words - 1]) &&
	       strpbrk(line->words[0], DIGITS "#?");
}

static void perf_text_read(struct importer *importer)
{
	struct text_line lines[2], *held = NULL;
	bool in_block = true, timed = false, awaits_end = false, has_end = false;
	struct perf_stat stat;
	char *text;

	perf_stat_init(&stat, importer);
	do {
		struct text_line *line = held == lines ? lines + 1 : lines;
		enum line_kind kind;

		text = import_line(importer);
		line->nr_words = 0;
		kind = text ? parse_line(text, line) : LINE_OTHER;
		if (kind == LINE_METRIC && held) {
			held->count.percent = fmin(held->count.percent, line->count.percent);
			continue;
		}
		/* A fault in the held count is the fault of the line above. */
		importer->source.line_number -= held && text;
		if (held)
			perf_stat_add(&stat, &held->count);
		importer->source.line_number += held && text;
		held = NULL;
		if (!text)
			break;

		text = skip_blanks(text);
		if (after(text, TITLE)) {
			read_title(&stat, after(text, TITLE));
			in_block = true;
			timed = false;
			awaits_end = true;
		} else if (strstr(text, " seconds time elapsed")) {
			if (stat.wanted)
				perf_parse_time(next_word(&text), &importer->table->meta.wall_ns);
			in_block = false;
			awaits_end = false;
			has_end = true;
		} else if (perf_stat_comment(&stat, text)) {
			timed |= is_interval_title(text);
			in_block |= timed;
		} else if (in_block && kind == LINE_COUNT && !strstr(text, " seconds ")) {
			/* Between intervals, a line without a time is the program's own. */
			if (!timed || line->count.time_ns != COUNT_NA)
				held = line;
		} else if (in_block && !timed && is_damaged(line)) {
			import_fail(importer, NULL, "'%.80s' is a damaged line of perf stat", text);
		}
	} while (text);
	perf_stat_finish(&stat);
	importer->is_whole = !in_block;
	if (!importer->nr_dumps && (has_end || timed)) {
		importer->source.line_number = 0;
		import_fail(importer, FIX_METRIC_ONLY, "perf printed no counts, at most metrics");
	} else if (awaits_end && stat.wanted) {
		import_doubt_end(importer, "'seconds time elapsed' is missing");
	}
}

const struct import_format perf_text_import = { "perf-text", perf_text_read,
						.probe = perf_text_probe };
