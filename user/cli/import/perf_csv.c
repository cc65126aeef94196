// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf stat -x:
 *
 *	[time,][CPUn|comm-tid|id,ncpus,]value,[unit,]event,[cgroup,][variance%,][runtime,percent,...]
 *
 * Nothing is quoted, so names and decimal commas can add fields. A line is therefore
 * matched against this form, and not read by position.
 */
#include "import/perf.h"

#define SEPARATORS ",;\t|:@~^!&#"
#define MAX_FIELDS 48
#define MAX_LINE   4096
/* A thread's name has at most 15 bytes, each of which could be the separator. */
#define MAX_PLACE_FIELDS 16
#define FIX_TABLE	 "import perf's own file, or give each count a column named as a key: INSTR,CYCLES"

struct fields {
	char text[MAX_LINE];
	char *at[MAX_FIELDS];
	int count;
	char separator;
	bool has_unit; /* the latest match has that field, empty or not */
	char place[MAX_LINE], value[MAX_LINE], event[MAX_LINE];
};

static bool split(struct fields *fields, const char *line, char separator)
{
	char *rest = fields->text;

	if (!strchr(line, separator) || strlen(line) >= MAX_LINE)
		return false;
	strcpy(rest, line);
	fields->separator = separator;
	for (fields->count = 0; rest && fields->count < MAX_FIELDS; fields->count++)
		fields->at[fields->count] = next_cell(&rest, separator);
	return true;
}

static const char *field(const struct fields *fields, int index)
{
	return index < fields->count ? fields->at[index] : "";
}

static const char *join(const struct fields *fields, int first, int end, char *buffer)
{
	char *to = buffer;

	if (end == first + 1)
		return field(fields, first);
	for (int i = first; i < end; i++) {
		if (i > first)
			*to++ = fields->separator;
		to = stpcpy(to, field(fields, i));
	}
	return buffer;
}

/* Whether a decimal comma has split one number into this field and the next. */
static bool is_split(const struct fields *fields, int index, size_t decimals)
{
	return fields->separator == ',' && all_digits(field(fields, index)) &&
	       strspn(field(fields, index + 1), DIGITS) == decimals;
}

static bool is_name(const char *text)
{
	return *text && !numeral_like(text) && !ends_with(text, "%") && *text != '<';
}

static int match_event(struct fields *fields, int at, struct perf_count *count)
{
	bool in_terms = false;
	int end = at;

	do {
		for (const char *c = field(fields, end++); (c = strchr(c, '/')); c++)
			in_terms = !in_terms;
	} while (in_terms && end < fields->count);
	if (in_terms)
		end = at + 1;
	if (fields->separator == ':' && perf_is_modifier(field(fields, end)))
		end++;
	count->event = join(fields, at, end, fields->event);
	/* A spreadsheet took the commas between terms for separators, and wrote its own. */
	for (char *c = fields->event; end > at + 1 && (c = strpbrk(c, ";\t"));)
		*c = ',';
	return end;
}

static bool match_tail(struct fields *fields, int at, struct perf_count *count)
{
	char percent[NUMBER_SIZE];
	struct numeral running;

	if (is_name(field(fields, at)))
		count->cgroup = field(fields, at++);
	else if (!*field(fields, at) && *field(fields, at + 1))
		at++;
	if (is_split(fields, at, 2) && ends_with(field(fields, at + 1), "%"))
		at++;
	count->is_mean = ends_with(field(fields, at), "%");
	at += count->is_mean;
	if (!*field(fields, at))
		return !*field(fields, at + 1);

	if (numeral_alone(field(fields, at++), GUESS_THOUSANDS, &running) > NUMERAL_AMBIGUOUS)
		return false;
	count->running_ns = running.whole;
	if (is_split(fields, at, 2) && all_digits(field(fields, at + 1)) &&
	    !is_name(field(fields, at + 2)))
		snprintf(percent, sizeof(percent), "%.9s.%s", field(fields, at),
			 field(fields, at + 1));
	else
		snprintf(percent, sizeof(percent), "%s", field(fields, at));
	return numeral_decimal(percent, &count->percent) && count->percent < 101;
}

static bool match_value(struct fields *fields, int at, struct perf_count *count)
{
	bool has_decimals = (is_split(fields, at, 2) || is_split(fields, at, 6)) &&
			    all_digits(field(fields, at + 1));
	int end = at + 1 + (has_decimals || !strcasecmp(field(fields, at), "<not"));
	const char *next = field(fields, end);

	count->value = join(fields, at, end, fields->value);
	if (!numeral_like(count->value) && !perf_is_missing(count->value))
		return false;
	/* The oldest versions have no unit. */
	fields->has_unit = (!*next || is_name(next)) && is_name(field(fields, end + 1)) &&
			   !strchr(next, '/') && (!*next || !perf_event_known(next));
	if (fields->has_unit)
		count->unit = field(fields, end++);
	return is_name(field(fields, end)) &&
	       match_tail(fields, match_event(fields, end, count), count);
}

static bool match_place(struct fields *fields, int at, uint64_t time_ns, struct perf_count *count)
{
	/* The number of CPUs comes first: with the count after it, it can look like a decimal. */
	if (perf_is_cpu_group(field(fields, at)) && numeral_like(field(fields, at + 1))) {
		*count = perf_count_at(time_ns);
		count->place = field(fields, at);
		if (match_value(fields, at + 2, count))
			return true;
	}
	for (int end = at; end < fields->count && end <= at + MAX_PLACE_FIELDS; end++) {
		const char *first = field(fields, at);

		*count = perf_count_at(time_ns);
		if (end == at + 1 && (perf_is_cpu(first) || perf_is_cpu_group(first)))
			count->place = first;
		else if (end > at && perf_is_thread(field(fields, end - 1)))
			count->place = join(fields, at, end, fields->place);
		else if (end > at)
			continue;
		if (match_value(fields, end, count))
			return true;
	}
	return false;
}

static bool match(struct fields *fields, struct perf_count *count)
{
	const char *first = field(fields, 0);
	bool has_decimals = strpbrk(first, ".,");
	uint64_t time_ns;

	if (!strcasecmp(first, "summary"))
		return match_place(fields, 1, COUNT_NA, count);
	if (has_decimals && perf_parse_time(first, &time_ns) &&
	    match_place(fields, 1, time_ns, count))
		return true;
	return match_place(fields, 0, COUNT_NA, count);
}

/* A line that names an event as a count's line does, and that did not match. */
static bool is_damaged(const struct fields *fields)
{
	for (int i = 1; i < fields->count; i++) {
		const char *unit = field(fields, i - 1);

		if (((!*unit && i > 1) || !strcasecmp(unit, "msec")) &&
		    perf_event_known(field(fields, i)))
			return true;
	}
	return false;
}

/*
 * "0,cycles,5000,100.0" is a row of a table with an index. It would pass for a count of 0,
 * but perf had its unit field before its run time, and gives generic events no odd units.
 */
static bool is_table_row(const struct fields *fields, const struct perf_count *count)
{
	if (!fields->has_unit)
		return count->running_ns != COUNT_NA && fields->separator != ' ';
	return perf_unit_is_real(count->unit) && perf_event_known(count->event);
}

static bool is_certain(const struct fields *fields, const struct perf_count *count)
{
	return (count->running_ns != COUNT_NA && !is_table_row(fields, count)) ||
	       perf_event_known(count->event);
}

/* Returns the separator with which @line is perf's, or 0. */
static char find_separator(struct fields *fields, const char *line)
{
	struct perf_count count;

	if (!strpbrk(line, DIGITS "<"))
		return 0;
	for (const char *separator = SEPARATORS; *separator; separator++) {
		if (split(fields, line, *separator) && match(fields, &count) &&
		    is_certain(fields, &count) && !strchr(count.unit, ' '))
			return *separator;
	}
	/* Any log has spaces, so the line must be whole and name an event that we know. */
	if (split(fields, line, ' ') && match(fields, &count) && count.running_ns != COUNT_NA &&
	    perf_event_known(count.event) && !count.cgroup)
		return ' ';
	for (const char *separator = ",;\t"; *separator; separator++) {
		if (split(fields, line, *separator) && is_damaged(fields))
			return *separator;
	}
	return 0;
}

static bool perf_csv_probe(const char *line)
{
	struct fields fields;

	return find_separator(&fields, line);
}

static void perf_csv_read(struct importer *importer)
{
	g_autofree struct fields *fields = g_new(struct fields, 1);
	bool has_runtime = false;
	struct perf_count count;
	struct perf_stat stat;
	char separator = 0;
	const char *line;

	perf_stat_init(&stat, importer);
	while ((line = import_line(importer))) {
		if (!separator)
			separator = find_separator(fields, line);
		if (perf_stat_comment(&stat, line) || !separator || !split(fields, line, separator))
			continue;
		if (!match(fields, &count)) {
			if (is_damaged(fields))
				import_fail(importer, NULL,
					    "'%.80s' is a damaged line of perf stat",
					    skip_blanks(line));
		} else if (is_table_row(fields, &count)) {
			if (is_certain(fields, &count))
				import_fail(
					importer, FIX_TABLE,
					"'%.80s' is not from perf stat, but from a table, perhaps with an index in front",
					skip_blanks(line));
		} else if (has_runtime && count.running_ns == COUNT_NA) {
			if (is_certain(fields, &count) || !*field(fields, 1) ||
			    count.time_ns != COUNT_NA)
				import_fail(importer, NULL, "the line is cut short after '%.60s'",
					    count.event);
		} else {
			has_runtime = count.running_ns != COUNT_NA;
			count.flags = perf_flags_in(line);
			perf_stat_add(&stat, &count);
		}
	}
	perf_stat_finish(&stat);
}

const struct import_format perf_csv_import = { "perf-csv", perf_csv_read, .probe = perf_csv_probe };
