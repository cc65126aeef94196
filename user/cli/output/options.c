// SPDX-License-Identifier: GPL-2.0-only
/* The flags that say what to write, and where. */
#include <ctype.h>
#include <string.h>

#include "output/document.h"

enum { OPTION_BY = OPTION_LONG_ONLY, OPTION_ROWS, OPTION_TRIALS, OPTION_ALL_COLUMNS, OPTION_HTML };

static const struct argp_option output_flags[] = {
	{ .doc = "Output:", .group = HELP_OUTPUT },
	{ "format", 'f', "FORMAT", 0, "the format" },
	{ "output", 'o', "FILE", 0, "write to FILE, which is replaced only by a whole result" },
	{ "separator", 'x', "SEP", 0,
	  "between fields; alone, means -f perf where that is offered, and otherwise -f csv" },
	{ "by", OPTION_BY, "WHAT", 0,
	  "a row per thread, process, name, total, cpu, region or function" },
	{ "rows", OPTION_ROWS, "N|all", 0, "how many of the largest rows a table shows" },
	{},
};

static const struct argp_option columns_flags[] = {
	{ "trials", OPTION_TRIALS, "N", 0, "divides MISS_PER_TRIAL and CYCLES_PER_TRIAL",
	  HELP_OUTPUT },
	{ "all-columns", OPTION_ALL_COLUMNS, NULL, 0,
	  "add what interrupts consumed in each task, by class" },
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

static const char **offered_formats(const struct output *output, const char *names[NR_FORMATS])
{
	for (size_t i = 0; i < NR_FORMATS; i++)
		names[i] = !output->formats || output->formats & 1 << i ? format_names[i] : NULL;
	return names;
}

static char *describe_formats(int key, const char *text, void *output)
{
	const char *names[NR_FORMATS];

	return key == 'f' ? option_choices_text(offered_formats(output, names), NR_FORMATS) :
			    (char *)text;
}

static error_t parse_output(int key, char *value, struct argp_state *state)
{
	struct output *output = state->input;
	const char *names[NR_FORMATS];

	switch (key) {
	case 'f':
		output->format = option_choice("-f", value, offered_formats(output, names),
					       NR_FORMATS);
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
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp output_argp = { output_flags, parse_output, .help_filter = describe_formats };
const struct argp output_columns_argp = { columns_flags, parse_output };

static error_t parse_document(int key, char *value, struct argp_state *state)
{
	struct document *document = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		document->output.formats = DOCUMENT_FORMATS;
		state->child_inputs[0] = &document->output;
		return 0;
	case OPTION_HTML:
		document->html_path = value;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_child document_children[] = { { &output_argp }, {} };

const struct argp document_argp = { html_flags, parse_document, .children = document_children };
