// SPDX-License-Identifier: GPL-2.0-only
/* Running out of memory ends the program as any other failure does. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

static __noreturn void out_of_memory(void)
{
	/* Not die(), which allocates. */
	fputs("taskpmu: out of memory\n", stderr);
	exit(diag_failure_status());
}

void *xcheck(void *allocated)
{
	if (!allocated)
		out_of_memory();
	return allocated;
}

static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
	if (strstr(message, "allocat") || strstr(message, "overflow"))
		out_of_memory();
	g_log_default_handler(domain, level, message, data);
}

/* Where GLib has no memory to format a text, even that of its error, it calls abort(). */
static void on_abort(int number)
{
	if (errno == ENOMEM)
		out_of_memory();
	raise(number);
}

void memory_catch_failures(void)
{
	struct sigaction action = { .sa_handler = on_abort, .sa_flags = SA_RESETHAND };

	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);
	sigaction(SIGABRT, &action, NULL);
}
