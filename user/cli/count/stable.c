// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <unistd.h>

#include "count/stable.h"

/* Without these, another program might run, or the same one on other libraries. */
#define ALWAYS_KEPT "PATH,HOME,TMPDIR,LANG,LC_*,LD_*"
#define PADDING	    "TASKPMU_PADDING"
#define STACK_STEP  4096
#define PERSONA_GET 0xffffffff

void stable_check(void)
{
	int persona = personality(PERSONA_GET);

	if (persona < 0 || personality(persona | ADDR_NO_RANDOMIZE) < 0)
		die("allow personality(2) in the container's seccomp profile, or leave out --stable",
		    "cannot turn off address randomisation: %s", strerror(errno));
	personality(persona);
}

static int by_text(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Padding alone would not do: the dynamic linker and getenv() work for each variable. */
void stable_reduce_environment(const char *kept)
{
	g_autofree char *list = g_strjoin(",", ALWAYS_KEPT, kept, NULL);
	g_auto(GStrv) patterns = g_strsplit(list, ",", 0);
	g_auto(GStrv) names = g_listenv();

	for (char **name = names; *name; name++) {
		char **pattern = patterns;

		while (*pattern && !g_pattern_match_simple(*pattern, *name))
			pattern++;
		if (!*pattern)
			unsetenv(*name);
	}
	if (environ)
		qsort(environ, g_strv_length(environ), sizeof(*environ), by_text);
}

static size_t size_on_stack(char *const *words)
{
	size_t size = 0;

	for (; *words; words++)
		size += sizeof(*words) + strlen(*words) + 1;
	return size;
}

/* exec puts the program's path, its arguments and its environment on top of the stack. */
void stable_fix_layout(char *const *command)
{
	g_autofree char *path = strchr(command[0], '/') ? NULL : g_find_program_in_path(command[0]);
	g_autofree char *padding = NULL;
	size_t size;

	personality(personality(PERSONA_GET) | ADDR_NO_RANDOMIZE);
	setenv(PADDING, "", 1);
	size = strlen(path ?: command[0]) + size_on_stack(command) + size_on_stack(environ);
	padding = g_strnfill(STACK_STEP - size % STACK_STEP, 'x');
	setenv(PADDING, padding, 1);
}
