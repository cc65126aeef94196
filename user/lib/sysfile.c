// SPDX-License-Identifier: LGPL-2.1-or-later
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sysfile.h"

/* The part of @line that is wanted, or NULL to go on. */
typedef const char *(*line_filter)(const char *line, const char *word);

static const char *if_contains(const char *line, const char *word)
{
	return strcasestr(line, word) ? line : NULL;
}

static const char *after_key(const char *line, const char *key)
{
	if (strncmp(line, key, strlen(key)))
		return NULL;
	line += strlen(key);
	line += strspn(line, " \t");
	return *line == ':' ? line + 1 + strspn(line + 1, " \t") : NULL;
}

__attribute__((format(printf, 3, 0))) static char *find(line_filter filter, const char *word,
							const char *format, va_list args)
{
	char path[PATH_MAX], *line = NULL, *copy;
	const char *found = NULL;
	size_t size = 0;
	FILE *file;

	if (vsnprintf(path, sizeof(path), format, args) >= (int)sizeof(path))
		return NULL;
	file = fopen(path, "re");
	if (!file)
		return NULL;
	while (!found && getline(&line, &size, file) > 0)
		found = filter(line, word);
	copy = found ? strndup(found, strcspn(found, "\n")) : NULL;
	free(line);
	fclose(file);
	return copy;
}

char *sysfile_line(const char *path, ...)
{
	va_list args;
	char *line;

	va_start(args, path);
	line = find(if_contains, "", path, args);
	va_end(args);
	return line;
}

char *sysfile_field(const char *key, const char *path, ...)
{
	va_list args;
	char *value;

	va_start(args, path);
	value = find(after_key, key, path, args);
	va_end(args);
	return value;
}

bool sysfile_has(const char *word, const char *path, ...)
{
	va_list args;
	char *line;
	bool found;

	va_start(args, path);
	line = find(if_contains, word, path, args);
	va_end(args);
	found = line;
	free(line);
	return found;
}

unsigned long sysfile_number(char *text, int base)
{
	unsigned long number = text ? strtoul(text, NULL, base) : 0;

	free(text);
	return number;
}
