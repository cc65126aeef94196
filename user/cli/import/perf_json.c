// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf stat -j: one flat object on each line. A JSON parser would refuse many real files:
 * perf escapes nothing, writes the locale's decimal commas, and in some modes leaves out
 * a comma or the closing brace. So each known key is looked up in the text.
 */
#include "import/perf.h"

#define MAX_VALUE  512
#define MAX_OBJECT 8192
#define VALUE_KEY  "\"counter-value\""
#define START	   "(?-i)^[ \t]*[{[].*" VALUE_KEY

/* Copies the value of @key, which comes with its quotes. */
static bool find_value(const char *line, const char *key, char value[MAX_VALUE])
{
	const char *start = strstr(line, key), *end;

	if (!start || *skip_blanks(start + strlen(key)) != ':')
		return false;
	start = skip_blanks(skip_blanks(start + strlen(key)) + 1);
	if (*start == '"') {
		for (end = ++start; (end = strchr(end, '"')); end++) {
			if (strchr(",}\"", *skip_blanks(end + 1)))
				break;
		}
		if (!end)
			return false;
	} else {
		end = start + strspn(start, DIGITS ".+-eE");
		if (*end == ',' && is_digit(end[1]))
			end += 1 + strspn(end + 1, DIGITS);
	}
	snprintf(value, MAX_VALUE, "%.*s", (int)(end - start), start);
	return true;
}

static const char *find_place(const char *line, char place[MAX_VALUE])
{
	static const char *const keys[] = {
		"\"thread\"",  "\"core\"",   "\"die\"",	 "\"cache\"",
		"\"cluster\"", "\"socket\"", "\"node\"",
	};
	char cpu[MAX_VALUE];

	if (find_value(line, "\"cpu\"", cpu)) {
		snprintf(place, MAX_VALUE, "CPU%.20s", cpu);
		return place;
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (find_value(line, keys[i], place))
			return place;
	}
	return NULL;
}

/* Counts have six decimals here, and a mean's are not all zero. */
static void round_count(char value[MAX_VALUE])
{
	struct numeral numeral;

	if (numeral_alone(value, GUESS_DECIMALS, &numeral) == NUMERAL_OK && !numeral.negative &&
	    numeral.whole < COUNT_NA)
		snprintf(value, MAX_VALUE, "%" PRIu64,
			 numeral.whole + (numeral.billionths >= 500000000));
}

static void read_line(struct perf_stat *stat, const char *line)
{
	char value[MAX_VALUE], unit[MAX_VALUE] = "", event[MAX_VALUE], place[MAX_VALUE];
	char cgroup[MAX_VALUE], text[MAX_VALUE];
	struct perf_count count = perf_count_at(COUNT_NA);

	if (!find_value(line, VALUE_KEY, value) || !find_value(line, "\"event\"", event) ||
	    !find_value(line, "\"pcnt-running\"", text) || !numeral_decimal(text, &count.percent) ||
	    (find_value(line, "\"interval\"", text) && !perf_parse_time(text, &count.time_ns))) {
		import_fail(stat->importer, NULL, "'%.80s' is a damaged line of perf stat -j",
			    line);
		return;
	}
	if (find_value(line, "\"event-runtime\"", text))
		count.running_ns = import_count(stat->importer, text, "event-runtime");
	if (find_value(line, "\"cgroup\"", cgroup) && *cgroup)
		count.cgroup = cgroup;
	find_value(line, "\"unit\"", unit);
	if (!*unit || !strcmp(unit, "ns"))
		round_count(value);
	count.is_mean = find_value(line, "\"variance\"", text);
	count.place = find_place(line, place);
	count.flags = perf_flags_in(line);
	count.value = value;
	count.unit = unit;
	count.event = event;
	perf_stat_add(stat, &count);
}

static void end_object(struct perf_stat *stat, char *object)
{
	if (strstr(object, VALUE_KEY))
		read_line(stat, object);
	*object = '\0';
}

/* Ends @text after its first object, and returns the next one, or NULL. */
static char *split_object(char *text)
{
	for (char *end = text; (end = strstr(end, "},")); end++) {
		if (*skip_blanks(end + 2) == '{') {
			end[1] = '\0';
			return end + 2;
		}
	}
	return NULL;
}

/* Tools such as jq put all objects on one line, or one object on many. */
static void add_text(struct perf_stat *stat, char object[MAX_OBJECT], char *text)
{
	bool starts;

	text += strspn(text, BLANKS "[");
	starts = *text == '{';
	if (starts)
		end_object(stat, object);
	else if (!*object)
		return;
	/* What does not fit is a list of metrics, which follows the count. */
	g_strlcat(object, text, MAX_OBJECT);
	if (*text == '}' || (starts && strstr(text, VALUE_KEY)))
		end_object(stat, object);
}

static void perf_json_read(struct importer *importer)
{
	char object[MAX_OBJECT] = "";
	struct perf_stat stat;
	char *line;

	perf_stat_init(&stat, importer);
	while ((line = import_line(importer))) {
		importer->is_whole = ends_with(line, "]");
		for (char *next; line && !perf_stat_comment(&stat, line); line = next) {
			next = split_object(line);
			add_text(&stat, object, line);
		}
	}
	end_object(&stat, object);
	perf_stat_finish(&stat);
}

const struct import_format perf_json_import = { "perf-json", perf_json_read, .line = START,
						.head = START };
