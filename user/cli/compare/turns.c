// SPDX-License-Identifier: GPL-2.0-only
/* The commands of a diff. They take turns, so that a machine that drifts affects both alike. */
#include <elf.h>
#include <paths.h>
#include <string.h>

#include "compare/diff.h"
#include "count/input.h"
#include "count/session.h"

#define DEFAULT_REPEATS 5

/* Words and quotes, with nothing that a shell would expand, assign or redirect. */
#define PLAIN_LINE                                                   \
	"^(?!\\s*\\w+=)(?:'[^']*'|\"(?:[^\"$`\\\\]|\\\\.)*\"|\\\\.|" \
	"[^'\"\\\\|&;<>()$`*?[~#!\n])*+$"

static bool needs_shell(const char *line)
{
	return line && !g_file_test(line, G_FILE_TEST_EXISTS) &&
	       !g_regex_match_simple(PLAIN_LINE, line, G_REGEX_RAW, 0);
}

/* Not by its mode: on some file systems, every file is executable. */
static bool is_program(const char *path)
{
	FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
	char start[SELFMAG + 1] = "";

	if (!file)
		return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
		       g_file_test(path, G_FILE_TEST_IS_EXECUTABLE);
	if (!fgets(start, sizeof(start), file))
		*start = '\0';
	fclose(file);
	return !strcmp(start, ELFMAG) || g_str_has_prefix(start, "#!");
}

bool turns_is_command(const char *operand)
{
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) words = NULL;

	if (!strcmp(operand, "-"))
		return false;
	if (g_file_test(operand, G_FILE_TEST_EXISTS))
		return is_program(operand);
	if (!g_shell_parse_argv(operand, NULL, &words, &error))
		die_usage("'%s' is no command: %s", operand, error->message);
	return true;
}

/* A mistyped file is better called so than a command that was not found. */
static void check_exists(const struct count_options *options, const char *line, char **words)
{
	g_autofree char *program = g_find_program_in_path(words[0]);

	if (!program && !options->pre && !g_file_test(words[0], G_FILE_TEST_EXISTS))
		die("check the name and PATH", "'%s' is neither a file nor a command", line);
}

static char **words_of(const struct count_options *options, const char *line, bool in_shell)
{
	g_autofree char *quoted = g_file_test(line, G_FILE_TEST_EXISTS) ? g_shell_quote(line) :
									  NULL;
	char **words = NULL;

	/* --stable removes variables, and a command without them would do other work. */
	if (in_shell)
		return g_strdupv((char *[]){ _PATH_BSHELL, options->stable ? "-uc" : "-c",
					     quoted ?: (char *)line, NULL });
	if (quoted)
		return g_strdupv((char *[]){ (char *)line, NULL });
	g_shell_parse_argv(line, NULL, &words, NULL);
	check_exists(options, line, words);
	return words;
}

/* Adds the event that @word names, unless every run has it. */
static void add_event(char **events, const char *word)
{
	g_autofree char *own = g_strdup(word ?: "");
	g_autofree char *metric = NULL;

	if (g_str_has_suffix(own, "_INCL"))
		*strrchr(own, '_') = '\0';
	metric = rules_metric_of(own);
	for (int column = 0; column < NR_SCHEMA_COLUMNS; column++) {
		if ((!schema_columns[column].event || column == COL_CYCLES ||
		     column == COL_INSTR) &&
		    !strcasecmp(metric, schema_columns[column].name))
			return;
	}
	if (*own && strcasecmp(own, "CALLS"))
		list_append(events, ",", "%s", own);
}

/* What the rules name is counted without being named again. NULL for the default events. */
static char *events_of(const struct rules *rules)
{
	g_autofree char *events = NULL;

	for (const GSList *each = rules->tolerances; each; each = each->next)
		add_event(&events, ((const struct tolerance *)each->data)->metric);
	for (char **word = rules->only; word && *word; word++)
		add_event(&events, *word);
	return events ? g_strconcat("cycles,instructions,", events, NULL) : NULL;
}

static bool take_turn(struct series *series, const char *line, struct runs *runs,
		      const char *workload)
{
	g_autoptr(table_t) run = series_next(series);

	if (count_interrupted()) {
		diag_error("interrupted, so nothing was compared");
		return false;
	}
	if (!run || series->refused || count_never_ran(run))
		return false;
	if (run->meta.exit_status > 0) {
		output_remarks(run);
		diag_error("'%s' ended with status %d, so nothing was compared", line,
			   run->meta.exit_status);
		diag_fix("correct it, or append '|| true' if it may fail");
		return false;
	}
	if (series->options->command[1] && !strcmp(series->options->command[0], _PATH_BSHELL))
		table_note(run, "the shell that ran the command is counted too");
	runs_add(runs, g_steal_pointer(&run), g_strdup(workload ?: line), NULL);
	return true;
}

bool turns_run(const struct diff *diff, const char *const lines[NR_SIDES],
	       struct runs runs[NR_SIDES])
{
	/* If one needs a shell, both get it, or the shell would be the difference. */
	bool in_shell = needs_shell(lines[SIDE_OLD]) || needs_shell(lines[SIDE_NEW]), sound = true;
	enum side first = !lines[SIDE_OLD], last = !!lines[SIDE_NEW];
	struct count_options options = diff->counting;
	size_t count = last - first + 1, total = count * (options.repeats ?: DEFAULT_REPEATS);
	g_autofree char *events = events_of(&diff->rules);
	char **commands[NR_SIDES] = {};
	struct series series;
	uint64_t began;

	for (enum side side = first; side <= last; side++)
		commands[side] = words_of(&options, lines[side], in_shell);
	if (!options.events && !options.metrics)
		options.events = events;
	options.command = commands[first];
	options.discards_stdout = options.stdout_to_stderr = true;
	series_open(&series, &options, total);
	if (count > 1)
		inputs_keep(commands[last]);
	for (enum side side = first; sound && side <= last; side++) {
		options.command = commands[side];
		sound = !series_warm_up(&series);
	}
	began = count_now();
	for (size_t turn = 0; sound && turn < total; turn++) {
		enum side side = first + turn % count;

		count_progress("run", turn, total, began);
		options.command = commands[side];
		sound = take_turn(&series, lines[side], &runs[side], diff->loading.workload);
	}
	series_close(&series);
	g_strfreev(commands[SIDE_OLD]);
	g_strfreev(commands[SIDE_NEW]);
	return sound;
}
