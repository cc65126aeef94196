// SPDX-License-Identifier: GPL-2.0-only
#include <pwd.h>
#include <string.h>

#include "count/cgroups.h"
#include "count/filter.h"

static struct filter *obtain(struct filter **filter)
{
	if (!*filter) {
		*filter = g_new(struct filter, 1);
		(*filter)->words = g_ptr_array_new_with_free_func(g_free);
		(*filter)->paths = g_ptr_array_new_with_free_func(g_free);
		(*filter)->uids = g_array_new(false, false, sizeof(uint32_t));
	}
	return *filter;
}

void filter_add_cgroups(struct filter **filter, const char *list)
{
	g_autofree char *words = g_strdup(list);

	for (char *rest = words; rest;) {
		const char *word = strsep(&rest, ",");

		if (!*word)
			die_usage("-G needs cgroups or units, such as /a/b,db.service, not '%s'",
				  list);
		g_ptr_array_add(obtain(filter)->words, g_strdup(word));
	}
}

static uint32_t uid_of(const char *word)
{
	const struct passwd *entry = getpwnam(word);
	uint64_t number;

	if (entry)
		return entry->pw_uid;
	if (!parse_u64(word, &number) || number >= TASKPMU_NO_UID)
		die_usage("there is no user '%s'; -u takes login names or numbers", word);
	return number;
}

void filter_add_users(struct filter **filter, const char *list)
{
	g_autofree char *words = g_strdup(list);

	for (char *rest = words; rest;) {
		uint32_t uid = uid_of(strsep(&rest, ","));

		g_array_append_val(obtain(filter)->uids, uid);
	}
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	g_ptr_array_unref(filter->words);
	g_ptr_array_unref(filter->paths);
	g_array_unref(filter->uids);
	g_free(filter);
}

void filter_resolve(struct filter *filter, const struct taskpmu_snapshot *snapshot)
{
	g_autoptr(GPtrArray) known = g_ptr_array_new();

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (snapshot->rows[i]->cgroup)
			g_ptr_array_add(known, (char *)snapshot->rows[i]->cgroup);
	}
	for (size_t i = filter->paths->len; i < filter->words->len; i++)
		g_ptr_array_add(filter->paths, cgroups_find(filter->words->pdata[i], known));
}

bool filter_has_user(const struct filter *filter, uint32_t uid)
{
	for (size_t i = 0; i < filter->uids->len; i++) {
		if (g_array_index(filter->uids, uint32_t, i) == uid)
			return true;
	}
	return !filter->uids->len;
}

bool filter_keeps(const struct filter *filter, const struct taskpmu_row *row)
{
	bool inside = !filter->paths->len;

	for (size_t i = 0; row->cgroup && !inside && i < filter->paths->len; i++)
		inside = cgroup_is_within(row->cgroup, filter->paths->pdata[i]);
	return inside && filter_has_user(filter, row->uid);
}

char *filter_text(const struct filter *filter)
{
	char *text = NULL;

	if (filter->words->len)
		text = g_strdup(filter->words->len > 1 ? "cgroups" : "cgroup");
	for (size_t i = 0; i < filter->words->len; i++)
		list_append(&text, i ? ", " : " ", "%s", (const char *)filter->words->pdata[i]);
	if (filter->uids->len)
		list_append(&text, " and ", filter->uids->len > 1 ? "users" : "user");
	for (size_t i = 0; i < filter->uids->len; i++) {
		g_autofree char *name = user_name(g_array_index(filter->uids, uint32_t, i));

		list_append(&text, i ? ", " : " ", "%s", name);
	}
	return text;
}

void filter_note(const struct filter *filter, struct table *table)
{
	for (size_t i = 0; i < filter->paths->len; i++) {
		const char *word = filter->words->pdata[i], *path = filter->paths->pdata[i];

		if (!strchr(word, '/') && strcmp(word, path + 1))
			table_note(table, "%s is the cgroup %s", word, path);
	}
}

char *user_name(uint32_t uid)
{
	const struct passwd *entry = getpwuid(uid);

	return entry ? g_strdup(entry->pw_name) : g_strdup_printf("%u", uid);
}
