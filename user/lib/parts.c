// SPDX-License-Identifier: LGPL-2.1-or-later
/* Turning the sorted rows of a dump, as the module sent them, into rows that do not overlap. */
#include <errno.h>

#include "client.h"

static const struct taskpmu_row *find_kind(const struct row_list *list, enum taskpmu_kind kind,
					   uint64_t id)
{
	struct taskpmu_row like = { .kind = kind, .cpu = -1, .id = id };

	return client_find_row(list->rows, list->count, &like);
}

static inline size_t end_of_task(const struct row_list *list, size_t first)
{
	size_t end = first + 1;

	while (end < list->count && client_same_task(list->rows[first], list->rows[end]))
		end++;
	return end;
}

/* A task of which only ended parts are left is in DROPPED, and those parts with it. */
static bool was_dropped(const struct row_list *rest, struct taskpmu_row *const *parts, size_t count)
{
	const struct taskpmu_row *dropped;

	for (size_t i = 0; i < count; i++) {
		if (parts[i]->state != TASKPMU_STATE_MOVED)
			return false;
	}
	dropped = find_kind(rest, TASKPMU_KIND_DROPPED, 0);
	return dropped && dropped->id != TASKPMU_NONE &&
	       !find_kind(rest, TASKPMU_KIND_WITHHELD, parts[0]->id);
}

void client_drop_repeats(struct row_list *list)
{
	size_t count = 0;

	for (size_t first = 0, end; first < list->count; first = end) {
		struct row_list rest;
		bool dropped;

		end = end_of_task(list, first);
		if (end == first + 1 && list->rows[first]->state != TASKPMU_STATE_MOVED) {
			list->rows[count++] = list->rows[first];
			continue;
		}
		rest = (struct row_list){ list->rows + end, list->count - end };
		dropped = was_dropped(&rest, list->rows + first, end - first);
		for (size_t i = first; i < end; i++) {
			struct taskpmu_row *row = list->rows[i];

			if (dropped || (i + 1 < end && list->rows[i + 1]->part == row->part))
				taskpmu_row_free(row);
			else
				list->rows[count++] = row;
		}
	}
	list->count = count;
}

/* Replaces the totals in *@row with their rise since @before. */
static int separate(struct taskpmu_row **row, const struct taskpmu_row *before)
{
	struct taskpmu_row *part = client_copy_row(*row);

	if (!part)
		return -ENOMEM;
	client_subtract_row(part, before);
	client_row(part)->totals = *row;
	*row = part;
	return 0;
}

static int separate_task(struct row_list *list, size_t first, size_t end,
			 const struct row_list *ended, struct row_list *now)
{
	const struct taskpmu_row *before = find_kind(ended, TASKPMU_KIND_TASK,
						     list->rows[first]->id);

	for (size_t i = first; list->rows[first]->kind == TASKPMU_KIND_TASK && i < end; i++) {
		if (before && separate(&list->rows[i], before))
			return -ENOMEM;
		if (i + 1 < end || client_has_ended(list->rows[i]))
			before = client_totals(list->rows[i]);
	}
	if (!now || !before || before->state == TASKPMU_STATE_EXITED)
		return 0;
	return client_add_row(now, client_copy_row(before));
}

int client_separate_parts(struct row_list *list, struct row_list *ended, bool remember)
{
	struct row_list now = {};
	int err = 0;

	for (size_t first = 0, end; !err && first < list->count; first = end) {
		enum taskpmu_kind kind = list->rows[first]->kind;

		end = end_of_task(list, first);
		if (kind == TASKPMU_KIND_TASK || kind == TASKPMU_KIND_WITHHELD)
			err = separate_task(list, first, end, ended, remember ? &now : NULL);
	}
	client_free_rows(err ? &now : ended);
	if (err)
		return err;
	client_sort_rows(&now);
	*ended = now;
	return 0;
}

void client_add_up_groups(struct row_list *list, enum taskpmu_by by)
{
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++) {
		struct taskpmu_row *row = list->rows[i];

		if (row->kind != TASKPMU_KIND_GROUP)
			continue;
		/* The module lists its groups oldest first, and never removes one. */
		row->id = count++;
		if (by != TASKPMU_BY_CGROUP)
			row->cgroup = NULL;
		if (by != TASKPMU_BY_USER)
			row->uid = TASKPMU_NO_UID;
		if (by == TASKPMU_BY_CGROUP || by == TASKPMU_BY_USER)
			row->name = "";
	}
	client_sort_rows(list);
	count = 0;
	for (size_t i = 0; i < list->count; i++) {
		struct taskpmu_row *row = list->rows[i];

		if (count && row->cpu < 0 && !client_compare_rows(list->rows[count - 1], row)) {
			if (row->id < list->rows[count - 1]->id)
				list->rows[count - 1]->id = row->id;
			client_sum_rows(list->rows[count - 1], row);
			taskpmu_row_free(row);
		} else {
			list->rows[count++] = row;
		}
	}
	list->count = count;
}
