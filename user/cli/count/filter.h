/* SPDX-License-Identifier: GPL-2.0-only */
/* The cgroups and users that -G and -u name. */
#ifndef CLI_COUNT_FILTER_H
#define CLI_COUNT_FILTER_H

#include <taskpmu/taskpmu.h>

#include "table/table.h"

/* A task must be in one of the cgroups, if there are any, and likewise of one of the users. */
struct filter {
	GPtrArray *words; /* of -G, as typed */
	GPtrArray *paths; /* what they mean, once resolved */
	GArray *uids;
};

/* These add a comma-separated @list to *@filter, which is NULL at first, or die. */
void filter_add_cgroups(struct filter **filter, const char *list);
void filter_add_users(struct filter **filter, const char *list);
void filter_free(struct filter *filter);

/* Finds the cgroups, among those that exist and those in @snapshot, or dies. Only once. */
void filter_resolve(struct filter *filter, const struct taskpmu_snapshot *snapshot);
/* Whether a part of a task, or a group, is chosen. */
bool filter_keeps(const struct filter *filter, const struct taskpmu_row *row);
bool filter_has_user(const struct filter *filter, uint32_t uid);
/* "cgroup /a and user root", to be freed. */
char *filter_text(const struct filter *filter);
/* Notes which cgroup each unit is. */
void filter_note(const struct filter *filter, struct table *table);

/* The login name, or else the number; to be freed. */
char *user_name(uint32_t uid);

#endif
