// SPDX-License-Identifier: GPL-2.0-only
/* Kernel settings and other programs. A failure ends this one. */
#include <err.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

void write_setting(const char *path, const char *format, ...)
{
	FILE *file = fopen(path, "r+e");
	va_list arguments;

	va_start(arguments, format);
	if (!file || vfprintf(file, format, arguments) < 0 || fclose(file))
		err(1, "cannot set %s", path);
	va_end(arguments);
}

void run_command(const char *const *argv)
{
	posix_spawn_file_actions_t quiet;
	int status;
	pid_t pid;

	/* The report is on standard output. */
	posix_spawn_file_actions_init(&quiet);
	posix_spawn_file_actions_adddup2(&quiet, STDERR_FILENO, STDOUT_FILENO);
	errno = posix_spawnp(&pid, argv[0], &quiet, NULL, (char *const *)argv, environ);
	if (errno)
		err(1, "cannot run %s", argv[0]);
	posix_spawn_file_actions_destroy(&quiet);
	if (waitpid(pid, &status, 0) != pid || status)
		errx(1, "%s %s failed", argv[0], argv[1]);
}
