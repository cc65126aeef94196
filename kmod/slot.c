// SPDX-License-Identifier: GPL-2.0-only
/* Adding events to a set, and taking them out. */
#include "set.h"

#include "counter.h"
#include "group.h"

bool taskpmu_event_is(const struct taskpmu_event *wanted, const struct taskpmu_event *event)
{
	unsigned int i;

	if (wanted->modes != event->modes)
		return false;
	if (!wanted->nr_encodings)
		return !strcmp(wanted->name, event->name);
	if (wanted->nr_encodings != event->nr_encodings)
		return false;
	for (i = 0; i < wanted->nr_encodings; i++)
		if (!taskpmu_encoding_eq(&wanted->encoding[i], &event->encoding[i]))
			return false;
	return true;
}

static int find(const struct taskpmu_slots *slots, u32 mask, const struct taskpmu_event *event)
{
	unsigned int i;

	taskpmu_for_each_bit(i, mask)
		if (taskpmu_event_is(event, &slots->event[i]))
			return i;
	return -1;
}

void taskpmu_slot_match(const struct taskpmu_set *set, struct taskpmu_request *request)
{
	unsigned int i;
	int slot;

	request->slots = 0;
	request->lacking = 0;
	for (i = 0; i < request->nr_events; i++) {
		slot = set ? find(&set->slots, set->slots.used, &request->events[i]) : -1;
		if (slot < 0) {
			request->lacking |= BIT(i);
		} else {
			request->index[i] = slot;
			request->slots |= BIT(slot);
		}
	}
}

/* Choose slots for the lacking events that count user mode alone, or for the others. */
static int choose(struct taskpmu_set *set, struct taskpmu_request *request, bool user_only,
		  u32 *chosen)
{
	struct taskpmu_slots *slots = &set->slots;
	const struct taskpmu_event *event;
	unsigned int i;
	int slot;

	taskpmu_for_each_bit(i, request->lacking) {
		event = &request->events[i];
		if ((event->modes == TASKPMU_MODE_USER) != user_only)
			continue;
		slot = find(slots, *chosen, event);
		if (slot < 0)
			slot = ffz(slots->used | *chosen);
		if (slot >= set->layout.max_events)
			return taskpmu_refuse(request, -ENOSPC,
					      "the counter set has no room for another event");
		if (!(*chosen & BIT(slot)))
			slots->event[slot] = *event;
		*chosen |= BIT(slot);
		request->index[i] = slot;
	}
	return 0;
}

static int explain(struct taskpmu_request *request, int slot, int err)
{
	int event = -1;
	unsigned int i;

	taskpmu_for_each_bit(i, request->lacking)
		if (request->index[i] == slot)
			event = i;

	switch (err) {
	case -ENOENT:
		return taskpmu_refuse_event(request, event, err, "no CPU can count this event");
	case -ENOSPC:
		return taskpmu_refuse_event(request, event, err,
					    "no counter is free for this event");
	case -EOPNOTSUPP:
		return taskpmu_refuse_event(request, event, err,
					    "this event is not a plain counter of a core PMU, or that has no overflow interrupt");
	case -ENXIO:
		return taskpmu_refuse(request, -EINVAL, "none of these CPUs is online");
	default:
		return err;
	}
}

int taskpmu_slot_add(struct taskpmu_set *set, struct taskpmu_request *request)
{
	struct taskpmu_slots *slots = &set->slots;
	unsigned int i, nr = hweight32(slots->used);
	u32 user_only = 0, added, listed = 0;
	int err, bad = -1;

	lockdep_assert_held(set->mutex);
	/* In a new set, the events that the unprivileged see come first. */
	err = choose(set, request, true, &user_only);
	added = user_only;
	err = err ?: choose(set, request, false, &added);
	if (err)
		return err;
	taskpmu_for_each_bit(i, added)
		if (taskpmu_counter_foreign(&slots->event[i]))
			return explain(request, i, -EOPNOTSUPP);

	/* The hooks must take the new slots into their sums before any has a count. */
	raw_spin_lock_irq(&set->records.lock);
	set->layout.nr_events = fls(slots->used | added);
	raw_spin_unlock_irq(&set->records.lock);
	err = taskpmu_hotplug_add(set, added, user_only, &bad);
	if (err)
		return explain(request, bad, err);

	taskpmu_for_each_bit(i, request->lacking) {
		if (!(listed & BIT(request->index[i])))
			slots->order[nr++] = request->index[i];
		listed |= BIT(request->index[i]);
	}
	request->slots |= added;
	return 0;
}

static void clear_record(struct taskpmu_set *set, struct taskpmu_record *record, u32 mask)
{
	for (; record; record = record->base)
		taskpmu_usage_clear(&set->layout, &record->usage, mask);
}

/* No CPU counts the slots any more. Counts are cleared in the order in which they flow. */
static void clear(struct taskpmu_set *set, u32 mask)
{
	struct taskpmu_record *record;
	struct taskpmu_quota *quota;
	u64 youngest = READ_ONCE(set->records.serial);

	taskpmu_cpu_clear(set, mask);
	taskpmu_for_each_record_until(record, set, youngest) {
		raw_spin_lock_irq(&set->records.lock);
		clear_record(set, record, mask);
		raw_spin_unlock_irq(&set->records.lock);
		cond_resched();
	}

	taskpmu_exit_reap_all(set);
	taskpmu_watch_clear_all(set, mask);
	list_for_each_entry(quota, &set->history.quotas, link) {
		list_for_each_entry(record, &quota->history, link) {
			clear_record(set, record, mask);
			cond_resched();
		}
	}
	taskpmu_usage_clear(&set->layout, &set->history.dropped.usage, mask);
	taskpmu_row_clear_all(&set->layout, &set->origin, mask);
	if (set->groups)
		taskpmu_group_clear(set, mask);
	atomic_andnot(mask, &set->unreliable);
}

void taskpmu_slot_release(struct taskpmu_set *set, u32 mask)
{
	struct taskpmu_slots *slots = &set->slots;
	unsigned int i, nr = 0;

	lockdep_assert_held(set->mutex);
	for (i = 0; i < hweight32(slots->used); i++)
		if (!(mask & BIT(slots->order[i])))
			slots->order[nr++] = slots->order[i];
	taskpmu_hotplug_remove(set, mask);
	clear(set, mask);

	raw_spin_lock_irq(&set->records.lock);
	set->layout.nr_events = fls(slots->used);
	raw_spin_unlock_irq(&set->records.lock);
}
