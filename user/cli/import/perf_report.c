// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf report --stdio: a section for each event or group. Its columns are marked by a line
 * of dots, or by the separator that -t chose. The "Pid" is a thread's id.
 */
#include "import/perf.h"

#define SECTION	    "^# Samples:(?= ).* of event"
#define MAX_COLUMNS 24
#define MAX_GROUP   16
#define FIX_FIELDS  "write it with: perf report --stdio -n --show-total-period --sort pid"

enum role { OTHER, OVERHEAD, SAMPLES, PERIOD, THREAD, COMMAND, SYMBOL, CPU, NR_ROLES };

static const struct {
	const char *title;
	enum role role;
} titles[] = {
	{ "Overhead", OVERHEAD },   { "Self", OVERHEAD },
	{ "Samples", SAMPLES },	    { "Period", PERIOD },
	{ "Pid:Command", THREAD },  { "Tid:Command", THREAD },
	{ "Command: Pid", THREAD }, { "Command", COMMAND },
	{ "Symbol", SYMBOL },	    { "CPU", CPU },
};

/* A line of a report without periods, whose estimate must wait for the section's end. */
struct share {
	size_t row;
	uint64_t samples;
	double percent;
};

struct report {
	struct importer *importer;
	int samples_column;

	/* The present section. */
	int columns[MAX_GROUP], nr_events;
	uint64_t stated, listed;
	char *header;
	char separator;
	enum role roles[MAX_COLUMNS];
	size_t starts[MAX_COLUMNS];
	int nr_roles;
	GArray *shares;
};

/* What a limit on the percentage, or the end of a file that is cut short, has left out. */
static void add_unlisted(struct report *report, uint64_t count)
{
	struct row rest = row_of(ROW_OVERFLOW, "not listed");

	rest.flags = FLAG_SAMPLED;
	import_add(report->importer, import_row(report->importer, rest, 0), report->columns[0],
		   count);
}

/* With a fixed period the samples give exact sums, where the rounded percentages do not. */
static void add_shares(struct report *report)
{
	const struct share *shares = (struct share *)report->shares->data;
	size_t count = report->shares->len;
	long double samples = 0, percent = 0;
	bool fixed_period = true;

	for (size_t i = 0; i < count; i++) {
		samples += shares[i].samples;
		percent += shares[i].percent;
	}
	/* More than their rounding is missing. */
	if (percent < 100 - 0.0051L * count)
		add_unlisted(report, (uint64_t)((1 - percent / 100) * report->stated + 0.5L));
	for (size_t i = 0; i < count && fixed_period; i++)
		fixed_period = samples > 0 && fabsl(100 * (shares[i].samples / samples) -
						    shares[i].percent) < 0.0051;
	for (size_t i = 0; i < count; i++) {
		const struct share *share = &shares[i];
		long double part = fixed_period ? share->samples / samples : share->percent / 100;

		import_add(report->importer, share->row, report->columns[0],
			   (uint64_t)fminl(roundl(part * report->stated), COUNT_NA - 1));
	}
	if (!fixed_period)
		table_note(
			report->importer->table,
			"the counts come from rounded percentages; --show-total-period gives the sums");
}

static void end_section(struct report *report)
{
	if (report->shares->len)
		add_shares(report);
	else if (report->nr_events == 1 && report->stated != COUNT_NA && report->listed &&
		 report->listed < report->stated)
		add_unlisted(report, report->stated - report->listed);
	g_array_set_size(report->shares, 0);
	report->nr_events = 0;
	report->nr_roles = 0;
	report->listed = 0;
	report->stated = COUNT_NA;
	report->separator = 0;
	g_clear_pointer(&report->header, g_free);
}

/* 'cycles:u', 'a, b' or 'anon group { a, b }' */
static void start_section(struct report *report, const char *line)
{
	g_auto(GStrv) match = captures(line, "'(?|[^{]*\\{(.*)\\}|(.+))'[^']*$");
	g_auto(GStrv) names = match ? g_strsplit(match[1], ", ", 0) : NULL;

	end_section(report);
	if (!names)
		import_fail(report->importer, NULL, "the event's name is missing");
	for (char **name = names; name && *name && report->nr_events < MAX_GROUP; name++)
		report->columns[report->nr_events++] =
			perf_event_get(report->importer, trim(*name), "")->column;
}

static void add_role(struct report *report, char *title, size_t start)
{
	enum role role = OTHER;

	title = trim(title);
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
		if (!strcasecmp(title, titles[i].title))
			role = titles[i].role;
	}
	if (report->nr_roles < MAX_COLUMNS) {
		report->starts[report->nr_roles] = start;
		report->roles[report->nr_roles++] = role;
	}
}

static void read_dots(struct report *report, const char *dots)
{
	size_t length = strlen(report->header);

	for (size_t at = strcspn(dots, "."); dots[at] && at < length;) {
		size_t width = strspn(dots + at, ".");
		g_autofree char *title = g_strndup(report->header + at, width);

		add_role(report, title, at);
		at += width + strcspn(dots + at + width, ".");
	}
}

static void read_header(struct report *report, char *line)
{
	g_auto(GStrv) match = captures(line, "^#[ \t]*[a-z]++ *+([^a-z])");

	if (!match) {
		report->header = g_strdup(line);
		return;
	}
	report->separator = *match[1];
	for (char *rest = skip_blanks(line + 1); rest;)
		add_role(report, strsep(&rest, match[1]), 0);
}

static void read_comment(struct report *report, char *line)
{
	const char *text = skip_blanks(line + 1);

	if (matches(line, SECTION))
		start_section(report, line);
	else if (after(text, "Event count (approx.):"))
		report->stated = import_count(report->importer, trim(strchr(line, ':') + 1),
					      "Event count");
	else if (report->nr_roles || !report->nr_events)
		return;
	else if (report->header && *text == '.')
		read_dots(report, line);
	else if (!report->header && (after(text, "Overhead") || after(text, "Children")))
		read_header(report, line);
}

static void split_row(const struct report *report, char *line, char **cells)
{
	size_t length = strlen(line);
	char *rest = line;

	for (int i = 0; i < report->nr_roles && rest; i++) {
		char *cell = rest;

		if (i + 1 == report->nr_roles) {
			rest = NULL;
		} else if (report->separator) {
			rest = strchr(rest, report->separator);
			/* A decimal comma in a percentage. */
			if (rest && *rest == ',' && strspn(rest + 1, DIGITS) == 2 && rest[3] == '%')
				rest = strchr(rest + 1, ',');
		} else {
			rest = report->starts[i + 1] <= length ? line + report->starts[i + 1] - 1 :
								 NULL;
		}
		if (rest)
			*rest++ = '\0';
		cells[report->roles[i]] = trim(cell);
	}
}

static struct row row_fields(const struct importer *importer, char **cells)
{
	struct row fields = row_of(ROW_TOTAL, NULL);
	const char *text = cells[THREAD];

	if (cells[SYMBOL] && (!text || importer->options.by == BY_FUNCTION)) {
		text = cells[SYMBOL];
		if (*text == '[' && strlen(text) > strlen("[.] "))
			text += strlen("[.] ");
		fields = row_of(ROW_FUNCTION, text);
	} else if (text) {
		char *colon = strrchr(cells[THREAD], ':');

		fields.kind = ROW_TASK;
		if (scan_id(&text, &fields.tid) && *text == ':') {
			fields.name = text + 1;
		} else if (colon) {
			*colon = '\0';
			fields.name = cells[THREAD];
			fields.tid = leading_id(skip_blanks(colon + 1));
		}
	} else if (cells[COMMAND]) {
		fields = row_of(ROW_NAME, cells[COMMAND]);
	} else if (cells[CPU]) {
		fields.kind = ROW_CPU;
	}
	fields.cpu = leading_id(cells[CPU] ?: "");
	fields.flags = FLAG_SAMPLED;
	return fields;
}

static void read_row(struct report *report, char *line)
{
	struct importer *importer = report->importer;
	char *cells[NR_ROLES] = {}, *word;
	struct share share = {};

	split_row(report, line, cells);
	share.row = import_row(importer, row_fields(importer, cells), 0);
	while (cells[SAMPLES] && (word = next_word(&cells[SAMPLES]))) {
		share.samples = import_count(importer, word, "Samples");
		import_add(importer, share.row, report->samples_column, share.samples);
	}
	if (cells[PERIOD]) {
		for (int i = 0; i < report->nr_events; i++) {
			uint64_t period = import_count(importer, next_word(&cells[PERIOD]) ?: "",
						       "Period");

			import_add(importer, share.row, report->columns[i], period);
			report->listed += period;
		}
	} else if (report->nr_events > 1 || report->stated == COUNT_NA || !cells[OVERHEAD] ||
		   !numeral_decimal(strsep(&cells[OVERHEAD], "%"), &share.percent) ||
		   report->shares->len >= IMPORT_MAX_ROWS) {
		import_fail(importer, FIX_FIELDS, "this report needs its Period column");
	} else {
		g_array_append_val(report->shares, share);
	}
}

/* A call graph's lines also hold percentages, but further right or after dashes. */
static bool is_row(const struct report *report, const char *line)
{
	const char *text = skip_blanks(line);
	size_t length = strspn(text, DIGITS ".,");

	if (!length || !report->nr_roles)
		return false;
	if (report->separator)
		return strchr(text, report->separator);
	return text[length] == '%' && text + length - line <= (ptrdiff_t)strlen("   100.00");
}

static void perf_report_read(struct importer *importer)
{
	struct report report = {
		.importer = importer,
		.shares = g_array_new(false, false, sizeof(struct share)),
		.samples_column = import_column(importer, SAMPLES_COLUMN, COLUMN_COUNT, MERGE_SUM),
	};
	char *line;

	importer->table->meta.source = "perf report";
	while ((line = import_line(importer))) {
		if (*line == '#')
			read_comment(&report, line);
		else if (is_row(&report, line))
			read_row(&report, line);
	}
	end_section(&report);
	g_array_unref(report.shares);
	perf_events_finish(importer);
}

const struct import_format perf_report_import = { "perf-report", perf_report_read,
						  .line = SECTION };
