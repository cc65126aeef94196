/* SPDX-License-Identifier: GPL-2.0-only */
/* What every part of the command needs: messages, memory, numbers, options and text. */
#ifndef CLI_UTIL_H
#define CLI_UTIL_H

#include <glib.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/option.h"

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#endif
/* -1, 0 or 1, for qsort(). */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define NS_PER_SECOND UINT64_C(1000000000)
#define NS_PER_MS     UINT64_C(1000000)
#ifndef __printf
#define __printf(a, b) __attribute__((__format__(printf, a, b)))
#endif
#ifndef __noreturn
#define __noreturn __attribute__((__noreturn__))
#endif

/*
 * diag.c: messages on stderr. An error names the cause; the fix follows it:
 *
 *	taskpmu: cannot write 'out/a.csv': No such file or directory
 *	  fix: create the folder, or name another file with -o
 *
 * No trailing newline is needed. Control bytes other than newlines are escaped.
 */
#define EXIT_USAGE  2
#define DIAG_PREFIX "taskpmu: "

#define diag_error(...) diag_say(DIAG_PREFIX, __VA_ARGS__)
#define diag_fix(...)	diag_say("  fix: ", __VA_ARGS__)
#define diag_note(...)	diag_say(DIAG_PREFIX, __VA_ARGS__)
#define diag_warn(...)	diag_say(DIAG_PREFIX "warning: ", __VA_ARGS__)

void diag_say(const char *prefix, const char *fmt, ...) __printf(2, 3);
/* An error and its @fix (may be NULL), then exit with the failure status. */
void die(const char *fix, const char *fmt, ...) __printf(2, 3) __noreturn;
/* An error, a pointer to --help, then exit with EXIT_USAGE. */
void die_usage(const char *fmt, ...) __printf(1, 2) __noreturn;
void diag_set_command(const char *name);
/* Lets a full-screen command give up the terminal, so that a message is seen. */
void diag_before_message(void (*function)(void));
/* The status of die() is 1, unless a command gives 1 another meaning. */
void diag_set_failure_status(int status);
int diag_failure_status(void);
/* The status to exit with: @status, or a failure if standard output could not be written. */
int diag_final_status(int status);

/* memory.c: from here on, a failed GLib allocation says "out of memory" and exits as die() does. */
void memory_catch_failures(void);
/* The same for what another library allocates: returns @allocated, unless it is NULL. */
void *xcheck(void *allocated);

/* parse.c: the whole text must be the value. Nothing is printed. */
bool parse_u64(const char *text, uint64_t *value);   /* decimal digits */
bool parse_count(const char *text, uint64_t *value); /* also 1e6 and 2.5e3, if whole */
bool parse_double(const char *text, double *value);  /* finite and decimal */
/* "0,2-4" as a sorted array without repeats, to be freed. */
bool parse_cpu_list(const char *text, unsigned int **cpus, size_t *count);

/* nearest.c: set @word, offer each known name, and read @best: NULL if none is close. */
struct nearest {
	const char *word;
	const char *best;
	size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);

/*
 * text.c: results are to be freed.
 *
 * text_escape() gives valid UTF-8 that is safe on a terminal: control characters
 * and invalid bytes become \xNN, as does a backslash that would read as such an
 * escape. text_unescape() undoes it in place.
 */
char *text_escape(const char *text);
void text_unescape(char *text);
/* The same pair for CSV, with an apostrophe before what a spreadsheet would run as a formula. */
char *text_to_cell(const char *text);
void text_from_cell(char *text);
/* As text_escape(), for this locale's terminal, cut to @width cells (0: any width). */
char *text_display(const char *text, size_t width);
size_t text_width(const char *text);
/* The words of a NULL-terminated @argv as one line that a shell would split back. */
char *text_command(char *const *argv);
/* Adds to *@list, which may be NULL, after @separator. */
void list_append(char **list, const char *separator, const char *fmt, ...) __printf(3, 4);

/* number.c: each fills and returns @buffer. */
#define NUMBER_SIZE 48

char *number_grouped(char buffer[NUMBER_SIZE], uint64_t value); /* 1,234,567 */
char *number_short(char buffer[NUMBER_SIZE], double value);	/* 1.23M */
char *number_ratio(char buffer[NUMBER_SIZE], double value);	/* 3.5808, 1.0, NA */
char *number_duration(char buffer[NUMBER_SIZE], uint64_t ns);	/* 12.3 ms */

/* Writes the digits of @value so that they end before @end, and returns where they begin. */
static inline char *number_digits(char *end, uint64_t value)
{
	do {
		*--end = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	return end;
}

/* number.c: sorts @values. Returns the lower of two middle ones, or NAN for none. */
double median_of(double *values, size_t count);
/* 0.123 as "12.3%", to be freed. */
char *number_percent(double fraction);

/* hash.c: each continues from @seed, which may be an earlier hash. @text may be NULL. */
uint64_t hash_u64(uint64_t seed, uint64_t value);
uint64_t hash_text(uint64_t seed, const char *text);

#endif
