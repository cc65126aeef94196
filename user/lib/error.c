// SPDX-License-Identifier: LGPL-2.1-or-later
/* The latest failure of a handle. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "client.h"

const char *taskpmu_error(const struct taskpmu *handle)
{
	return handle->error;
}

const char *taskpmu_error_fix(const struct taskpmu *handle)
{
	return handle->fix;
}

int client_fail(struct taskpmu *handle, int err, const char *fix, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(handle->error, sizeof(handle->error), fmt, args);
	va_end(args);
	snprintf(handle->fix, sizeof(handle->fix), "%s", fix);
	return err;
}

int client_no_memory(struct taskpmu *handle)
{
	return client_fail(handle, -ENOMEM, "free some memory and try again", "out of memory");
}
