// SPDX-License-Identifier: GPL-2.0-only
/* The flags that say what to write, and where. */
#include <ctype.h>
#include <string.h>

#include "output/format.h"

enum { OPTION_BY = OPTION_LONG_ONLY, OPTION_ROWS, OPTION_TRIALS, OPTION_ALL_COLUMNS, OPTION_HTML };

static const struct format *const formats[] = {
	&table_format, &csv_format,  &json_format,	 &shell_format,
	&perf_format,  &runs_format, &prometheus_format, NULL,
};

static const struct argp_option format_flags[] = {
	{ .doc = "Output:", .group = HELP_OUTPUT },
	{ "format", 'f', "FORMAT", 0, "the format" },
	/* A released abbreviation, which --function would make ambiguous. */
	{ "f", 'f', "FORMAT", OPTION_HIDDEN },
	{ "output", 'o', "FILE", 0, "write to FILE, which is replaced only by a whole result" },
	{ "separator", 'x', "SEP", 0,
	  "between fields; alone, means -f perf where that is offered, and otherwise -f csv" },
	{},
};

static const struct argp_option rows_flags[] = {
	{ "by", OPTION_BY, "WHAT", 0,
	  "a row per thread, process, name, cgroup, user, total, cpu, core, socket, region, function, region-thread or function-thread",
	  HELP_OUTPUT },
	{ "rows", OPTION_ROWS, "N|all", 0, "how many of the largest rows a table shows" },
	{},
};

static const struct argp_option columns_flags[] = {
	{ "trials", OPTION_TRIALS, "N", 0, "divides MISS_PER_TRIAL and CYCLES_PER_TRIAL",
	  HELP_OUTPUT },
	{ "all-columns", OPTION_ALL_COLUMNS, NULL, 0,
	  "add what interrupts consumed in each task, by class" },
	OPTION_ABBREVIATION("s", 'x', "SEP"),
	{},
};

static const struct argp_option html_flags[] = {
	{ "html", OPTION_HTML, "FILE", 0, "also write one self-contained page with charts",
	  HELP_OUTPUT },
	{},
};

static const char *parse_separator(const char *text)
{
	if (!strcmp(text, "\\t"))
		return "\t";
	if (!*text || text[1] ||
	    !(ispunct((unsigned char)*text) || isblank((unsigned char)*text)) ||
	    strchr("\"'.-_\\", *text))
		die_usage(
			"-x needs one character that no number or quoting uses, such as ';' or '\\t', not '%s'",
			text);
	return text;
}

/* Names the output's formats that can hold its result, and has NULL for the others. */
static size_t name_formats(const struct output *output, const char *names[ARRAY_SIZE(formats)])
{
	size_t count;

	for (count = 0; output->formats[count]; count++) {
		const struct format *format = output->formats[count];
		bool holds = output->is_document ? format->say || format->write_data :
						   format->write_counts || format->end_counts;

		names[count] = holds && (output->is_kept || !format->monotonic) ? format->name :
										  NULL;
	}
	return count;
}

static char *describe_formats(int key, const char *text, void *output)
{
	const char *names[ARRAY_SIZE(formats)];

	return key == 'f' ? option_choices_text(names, name_formats(output, names)) : (char *)text;
}

static const struct format *parse_format(const struct output *output, const char *text)
{
	const char *names[ARRAY_SIZE(formats)];
	size_t count = name_formats(output, names);

	if (!output->is_kept && !g_ascii_strcasecmp(text, prometheus_format.name))
		die_usage(
			"-f %s is for totals that never go back, which only 'taskpmu dump' has; here -f takes %s",
			text, option_choices_text(names, count));
	for (size_t i = 0; output->is_document && i < count; i++) {
		if (!names[i] && !g_ascii_strcasecmp(text, output->formats[i]->name))
			die_usage(
				"-f %s is for tables of counts, and this is none; here -f takes %s",
				text, option_choices_text(names, count));
	}
	return output->formats[option_choice("-f", text, names, count)];
}

static error_t parse_output(int key, char *value, struct argp_state *state)
{
	struct output *output = state->input;

	if (!output->formats)
		output->formats = formats;
	switch (key) {
	case 'f':
		output->format = parse_format(output, value);
		output->format_given = true;
		return 0;
	case 'o':
		output->path = value;
		return 0;
	case 'x':
		output->separator = parse_separator(value);
		return 0;
	case OPTION_BY:
		output->by = option_choice("--by", value, grouping_names, NR_GROUPINGS);
		output->by_given = true;
		return 0;
	case OPTION_ROWS:
		output->max_rows = strcmp(value, "all") ?
					   option_count("--rows", value, 1, SIZE_MAX) :
					   SIZE_MAX;
		return 0;
	case OPTION_TRIALS:
		output->trials = option_count("--trials", value, 1, COUNT_NA - 1);
		return 0;
	case OPTION_ALL_COLUMNS:
		output->all_columns = true;
		return 0;
	case OPTION_HTML:
		output->html_path = value;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

/* For a parser with a child, which fills the same output. */
static error_t parse_parent(int key, char *value, struct argp_state *state)
{
	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = state->input;
	return parse_output(key, value, state);
}

static error_t parse_document(int key, char *value, struct argp_state *state)
{
	((struct output *)state->input)->is_document = true;
	return parse_parent(key, value, state);
}

static const struct argp common_argp = { format_flags, parse_output,
					 .help_filter = describe_formats };
static const struct argp_child with_common[] = { { &common_argp }, {} };
static const struct argp_child with_output[] = { { &output_argp }, {} };

const struct argp output_argp = { rows_flags, parse_parent, .children = with_common };
const struct argp output_columns_argp = { columns_flags, parse_output };
const struct argp format_argp = { NULL, parse_document, .children = with_common };
const struct argp document_argp = { html_flags, parse_document, .children = with_output };
