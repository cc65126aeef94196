/* SPDX-License-Identifier: GPL-2.0-only */
/* The cgroup v2 hierarchy. A path starts at the root of our cgroup namespace. */
#ifndef CLI_COUNT_CGROUPS_H
#define CLI_COUNT_CGROUPS_H

#include "util/util.h"

/* Dies on a machine whose tasks are not sorted by cgroup v2. */
void cgroups_require_v2(void);
/* Whether we are in a cgroup namespace, as in a container. */
bool cgroups_are_confined(void);
/* Whether @path is @top or below it. */
bool cgroup_is_within(const char *path, const char *top);

/*
 * The path, to be freed, that a user means by @word: a path, a folder of the cgroup file system,
 * or a systemd unit. @known are paths that may since have been removed. Dies without one match.
 */
char *cgroups_find(const char *word, const GPtrArray *known);

#endif
