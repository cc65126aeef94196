// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

void *xcheck(void *allocated)
{
	if (allocated)
		return allocated;
	/* Not die(), which allocates. */
	fputs("taskpmu: out of memory\n", stderr);
	exit(diag_failure_status());
}

void *xmalloc(size_t size)
{
	return xcheck(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return xcheck(calloc(count ? count : 1, size));
}

void *xreallocarray(void *array, size_t count, size_t size)
{
	return xcheck(reallocarray(array, count ? count : 1, size));
}

void *xgrow(void *array, size_t *capacity, size_t count, size_t size)
{
	if (count < *capacity)
		return array;
	*capacity = count < 4 ? 8 : 2 * count;
	return xreallocarray(array, *capacity, size);
}

char *xstrdup(const char *text)
{
	return xcheck(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return xcheck(strndup(text, length));
}

char *xvasprintf(const char *fmt, va_list args)
{
	char *text;

	return xcheck(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	return text;
}
