// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

static const char *command;
static int failure_status = EXIT_FAILURE;
static void (*make_way)(void);

void diag_set_command(const char *name)
{
	command = name;
}

void diag_before_message(void (*function)(void))
{
	make_way = function;
}

void diag_set_failure_status(int status)
{
	failure_status = status;
}

int diag_failure_status(void)
{
	return failure_status;
}

static __printf(2, 0) void say(const char *prefix, const char *fmt, va_list args)
{
	char *message = g_strdup_vprintf(fmt, args);
	char *rest = message;

	if (make_way)
		make_way();
	do {
		char *line = text_escape(strsep(&rest, "\n"));

		fprintf(stderr, "%s%s\n", prefix, line);
		free(line);
		prefix = "  ";
	} while (rest && *rest);
	free(message);
}

void diag_say(const char *prefix, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(prefix, fmt, args);
	va_end(args);
}

int diag_final_status(int status)
{
	if (!fflush(stdout) && !ferror(stdout))
		return status;
	diag_error("cannot write to standard output: %s", strerror(errno));
	return status ? status : failure_status;
}

void die(const char *fix, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(DIAG_PREFIX, fmt, args);
	va_end(args);
	if (fix)
		diag_fix("%s", fix);
	exit(failure_status);
}

void die_usage(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say(DIAG_PREFIX, fmt, args);
	va_end(args);
	fprintf(stderr, "  see: taskpmu %s%s--help\n", command ? command : "", command ? " " : "");
	exit(EXIT_USAGE);
}
