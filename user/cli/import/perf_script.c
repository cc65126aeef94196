// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf script: a sample stands for as many events as its period.
 *
 *	[comm] [pid/]tid [[cpu]] [time:] period event: ...
 */
#include "import/perf.h"

#define MAX_HEAD  256
#define MAX_WORDS 16

struct sample {
	char head[MAX_HEAD];
	struct row fields;
	const char *period, *event;
	const char *tail; /* what follows the event, in the line itself */
	bool has_time, has_tid;
};

static bool is_time(const char *word)
{
	size_t seconds = strspn(word, DIGITS);
	const char *decimals = word + seconds + 1;

	return seconds && word[seconds] == '.' && is_digit(*decimals) &&
	       !strcmp(decimals + strspn(decimals, DIGITS), ":");
}

/* perf writes -1 for a task that is nearly gone. */
static bool scan_pid(const char **text, int *pid)
{
	if (!after(*text, "-1"))
		return scan_id(text, pid);
	*text += strlen("-1");
	*pid = ID_NA;
	return true;
}

static bool parse_task(const char *word, struct row *fields)
{
	int pid = ID_NA, tid;

	if (strchr(word, '/') && !(scan_pid(&word, &pid) && *word++ == '/'))
		return false;
	if (!scan_pid(&word, &tid) || *word)
		return false;
	fields->pid = pid;
	fields->tid = tid;
	return true;
}

/* Reads backwards from the event, as a name may hold anything. */
static void parse_head(char **words, int count, struct sample *sample)
{
	const char *cpu;

	if (count && all_digits(words[count - 1]))
		sample->period = words[--count];
	sample->has_time = count && is_time(words[count - 1]);
	count -= sample->has_time;
	cpu = count ? after(words[count - 1], "[") : NULL;
	if (cpu && scan_pid(&cpu, &sample->fields.cpu) && !strcmp(cpu, "]"))
		count--;
	sample->has_tid = count && parse_task(words[count - 1], &sample->fields);
	count -= sample->has_tid;
	sample->fields.name = count ? join_words(words, 0, count - 1) : NULL;
}

static bool parse_sample(const char *line, struct sample *sample)
{
	char *words[MAX_WORDS], *rest = sample->head;
	size_t length;

	/* A call chain is indented with a tab. */
	if (*line == '\t' || after(line, "# ") || !strchr(line, ':'))
		return false;
	length = strnlen(line, MAX_HEAD - 1);
	memcpy(rest, line, length);
	rest[length] = '\0';
	for (int i = 0; i < MAX_WORDS && (words[i] = next_word(&rest)); i++) {
		length = strlen(words[i]);
		if (!i || length < 2 || words[i][length - 1] != ':' || !is_letter(*words[i]) ||
		    !strpbrk(words[i - 1], DIGITS))
			continue;
		sample->fields = row_of(ROW_TASK, NULL);
		sample->period = NULL;
		if (!all_digits(words[i - 1]) && !is_time(words[i - 1]) && *words[i - 1] != '[' &&
		    !parse_task(words[i - 1], &sample->fields))
			continue;
		words[i][length - 1] = '\0';
		sample->event = words[i];
		sample->tail = line + (words[i] - sample->head) + length;
		parse_head(words, i, sample);
		return true;
	}
	return false;
}

static bool perf_script_probe(const char *line)
{
	struct sample sample;

	if (!parse_sample(line, &sample) || !sample.has_tid)
		return false;
	return perf_event_known(sample.event) || sample.has_time ||
	       (sample.period && sample.fields.pid != ID_NA);
}

/* Each hit of a tracepoint is a sample, so perf prints no period for it. */
static bool is_tracepoint(const char *event)
{
	const char *colon = strchr(event, ':');

	return colon && !perf_is_modifier(colon + 1);
}

/* A thread keeps one row when it changes its name, and shows the last. */
static size_t sample_row(struct importer *importer, struct row fields)
{
	enum grouping by = importer->options.by;
	const char *name = fields.name;
	struct row *found;
	size_t row;

	fields.flags = FLAG_SAMPLED;
	if (by != BY_CPU)
		fields.cpu = ID_NA;
	if (by != BY_THREAD && by != BY_PROCESS)
		return import_row(importer, fields, 0);
	fields.name = NULL;
	row = import_row(importer, fields, 0);
	found = &importer->table->rows[row];
	if (name && g_strcmp0(found->name, name))
		found->name = table_intern(importer->table, name);
	return row;
}

/* The function in "4005d6 main+0x16 (/usr/bin/a)", to be freed; NULL without one. */
static char *parse_symbol(const char *text)
{
	const char *start = skip_blanks(text), *end;
	size_t digits = strspn(start, DIGITS "abcdef");

	if (!digits || !is_blank(start[digits]))
		return NULL;
	start = skip_blanks(start + digits);
	end = strstr(start, "+0x") ?: strstr(start - 1, " (/");
	if (!end)
		end = strstr(start - 1, " ([") ?: strchr(start, '\0');
	return end > start ? g_strndup(start, end - start) : NULL;
}

/* With call chains, the sampled function is on the next line. */
static size_t function_row(struct importer *importer, const struct sample *sample)
{
	struct row fields = row_of(ROW_FUNCTION, NULL);
	const char *text = *skip_blanks(sample->tail) ? sample->tail : import_line(importer);
	g_autofree char *name = text && (text == sample->tail || *text == '\t') ?
					parse_symbol(text) :
					NULL;

	if (text && text != sample->tail && *text != '\t')
		source_repeat(&importer->source);
	fields.name = name ?: "[unknown]";
	fields.flags = FLAG_SAMPLED;
	return import_row(importer, fields, 0);
}

static void perf_script_read(struct importer *importer)
{
	int samples = import_column(importer, SAMPLES_COLUMN, COLUMN_COUNT, MERGE_SUM);
	struct table *table = importer->table;
	struct sample sample;
	bool lost = false, lacks_periods = false;
	const char *line;

	table->meta.source = "perf script";
	while ((line = import_line(importer))) {
		uint64_t period = COUNT_NA;
		size_t row;

		if (strstr(line, " PERF_RECORD_")) {
			lost |= strstr(line, "PERF_RECORD_LOST") ||
				strstr(line, "PERF_RECORD_THROTTLE");
			continue;
		}
		if (!parse_sample(line, &sample) || !(sample.has_tid || sample.has_time))
			continue;
		if (sample.period)
			period = import_count(importer, sample.period, "period");
		else if (is_tracepoint(sample.event))
			period = 1;
		else
			lacks_periods = true;
		row = importer->options.by == BY_FUNCTION ? function_row(importer, &sample) :
							    sample_row(importer, sample.fields);
		import_add(importer, row, perf_event_get(importer, sample.event, "")->column,
			   period);
		import_add(importer, row, samples, 1);
	}
	if (lost) {
		table_flag_rows(table, FLAG_PARTIAL);
		table_note(table, "perf lost samples, or the kernel throttled them");
	}
	if (lacks_periods)
		table_note(
			table,
			"samples without a period give only SAMPLES; for counts, use perf script -F comm,pid,tid,period,event");
	perf_events_finish(importer);
}

const struct import_format perf_script_import = { "perf-script", perf_script_read,
						  .probe = perf_script_probe };
