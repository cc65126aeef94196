/* SPDX-License-Identifier: GPL-2.0-only */
/* The events, metric sets or CPUs that a machine knows. */
#ifndef CLI_EVENTS_LIST_H
#define CLI_EVENTS_LIST_H

#include <taskpmu/events.h>

#include "output/output.h"

struct list_request {
	enum taskpmu_list what;
	const char *model, *pattern; /* either may be NULL */
	bool names_only;
};

/* Returns false after saying that nothing matches. */
bool list_print(struct output *output, const struct list_request *request);

#endif
