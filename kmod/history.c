// SPDX-License-Identifier: GPL-2.0-only
/* Each user is sure of an equal share of the history, and may use what the others leave. */
#include "set.h"

static void drop(struct taskpmu_set *set, struct taskpmu_record *record)
{
	struct taskpmu_history *history = &set->history;

	history->nr_dropped_parts += record->flags & TASKPMU_RECORD_END || record->place.part;
	if (!(record->flags & TASKPMU_RECORD_END)) {
		taskpmu_usage_add(&set->layout, &history->dropped.usage, &record->usage);
		history->dropped.nr++;
	}
	set->quotas.at[record->quota].evicted = true;
	taskpmu_record_free(set, record);
}

static void evict_oldest(struct taskpmu_set *set, struct taskpmu_quota *quota)
{
	struct taskpmu_record *record;

	record = list_first_entry(&quota->history, struct taskpmu_record, link);
	list_del(&record->link);
	set->history.nr--;
	if (!--quota->nr_history) {
		list_del(&quota->link);
		set->history.nr_quotas--;
	}
	drop(set, record);
}

/* @own has just got one more. */
static struct taskpmu_quota *over_its_share(struct taskpmu_history *history,
					    struct taskpmu_quota *own)
{
	struct taskpmu_quota *quota, *largest = own;

	if (own->nr_history > DIV_ROUND_UP(history->max, history->nr_quotas))
		return own;
	list_for_each_entry(quota, &history->quotas, link)
		if (quota->nr_history > largest->nr_history)
			largest = quota;
	return largest;
}

void taskpmu_history_add(struct taskpmu_set *set, struct taskpmu_record *record)
{
	struct taskpmu_quota *quota = &set->quotas.at[record->quota];
	struct taskpmu_history *history = &set->history;

	lockdep_assert_held(set->mutex);
	if (!history->max || !taskpmu_ids_freeze(&record->ids)) {
		drop(set, record);
		return;
	}
	if (!quota->nr_history++) {
		INIT_LIST_HEAD(&quota->history);
		list_add_tail(&quota->link, &history->quotas);
		history->nr_quotas++;
	}
	list_add_tail(&record->link, &quota->history);
	if (++history->nr > history->max) {
		evict_oldest(set, over_its_share(history, quota));
		history->evicted = true;
	}
}

void taskpmu_history_restart(struct taskpmu_set *set, unsigned int max)
{
	struct taskpmu_history *history = &set->history;
	unsigned int i;

	lockdep_assert_held(set->mutex);
	while (history->nr) {
		evict_oldest(set, list_first_entry(&history->quotas, struct taskpmu_quota, link));
		cond_resched();
	}
	taskpmu_pool_recycle(&set->pool);

	for (i = 0; i < ARRAY_SIZE(set->quotas.at); i++)
		set->quotas.at[i].evicted = false;
	history->evicted = false;
	history->max = max;
}
