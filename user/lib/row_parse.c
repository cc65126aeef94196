// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * From a row's attributes to a row. Rows are many, so this asks for each attribute in the
 * order in which the module sends them. Any other order only takes more rounds.
 */
#include <string.h>

#include "client.h"

/* The attributes that are left of a nest. */
struct cursor {
	const char *at, *end;
	uint32_t header; /* a copy of that at @at, or 0 at the end */
};

union header {
	struct nlattr attr;
	uint32_t word;
};

static inline struct nlattr next(const struct cursor *cursor)
{
	return (union header){ .word = cursor->header }.attr;
}

static inline void move_to(struct cursor *cursor, const char *at)
{
	uint32_t header = 0;

	if (cursor->end - at >= NLA_HDRLEN)
		memcpy(&header, at, sizeof(header));
	cursor->at = at;
	cursor->header = header;
}

static inline struct cursor enter(const struct nlattr *nest)
{
	struct cursor cursor = { .end = (const char *)nest + nest->nla_len };

	move_to(&cursor, (const char *)(nest + 1));
	return cursor;
}

static inline bool has_next(const struct cursor *cursor)
{
	return next(cursor).nla_len >= NLA_HDRLEN &&
	       next(cursor).nla_len <= cursor->end - cursor->at;
}

static inline void skip(struct cursor *cursor)
{
	move_to(cursor, cursor->at + NLA_ALIGN(next(cursor).nla_len));
}

/* These two leave everything as it is unless the next attribute is of @type. */
static inline void take_number(struct cursor *cursor, int type, void *value, size_t size)
{
	const union header wanted = { { NLA_HDRLEN + size, type } };

	if (cursor->header != wanted.word || cursor->end - cursor->at < wanted.attr.nla_len)
		return;
	memcpy(value, cursor->at + NLA_HDRLEN, size);
	move_to(cursor, cursor->at + wanted.attr.nla_len);
}

static inline void take_any(struct cursor *cursor, int type, const struct nlattr **attr)
{
	if ((next(cursor).nla_type & NLA_TYPE_MASK) != type || !has_next(cursor))
		return;
	*attr = (const struct nlattr *)cursor->at;
	skip(cursor);
}

#define take(cursor, type, value) take_number(cursor, type, &(value), sizeof(value))

uint32_t client_reorder_mask(const struct taskpmu_info *set, uint32_t mask)
{
	uint32_t ours = mask & TASKPMU_GAP_TIME;

	for (uint32_t i = 0; mask && i < set->nr_events; i++)
		ours |= (mask >> set->index[i] % TASKPMU_MAX_EVENTS & 1) << i;
	return ours;
}

/* Returns the events that @attr lacks. */
static uint32_t parse_counts(const struct taskpmu_info *set, const struct nlattr *attr,
			     uint64_t *counts)
{
	uint32_t sent = (attr->nla_len - NLA_HDRLEN) / sizeof(*counts), missing = 0;

	for (uint32_t i = 0, nr = set->nr_events; i < nr; i++) {
		if (set->index[i] < sent)
			memcpy(&counts[i],
			       (const char *)(attr + 1) + set->index[i] * sizeof(*counts),
			       sizeof(*counts));
		else
			missing |= 1U << i;
	}
	return missing;
}

static void parse_tally(const struct taskpmu_info *set, const struct nlattr *nest,
			struct taskpmu_row *row, struct taskpmu_tally *tally,
			struct taskpmu_causes *causes)
{
	uint32_t gap = 0, partial = 0, missing = 0;
	const struct nlattr *counts = NULL;

	for (struct cursor cursor = enter(nest); has_next(&cursor);) {
		const char *start = cursor.at;

		take(&cursor, TASKPMU_A_TALLY_TIME_NS, tally->time_ns);
		take(&cursor, TASKPMU_A_TALLY_CALLS, tally->calls);
		take_any(&cursor, TASKPMU_A_TALLY_COUNTS, &counts);
		if (!cursor.header)
			break;
		take(&cursor, TASKPMU_A_TALLY_GAP, gap);
		take(&cursor, TASKPMU_A_TALLY_NR_GAPS, causes->gaps);
		take(&cursor, TASKPMU_A_TALLY_PARTIAL, partial);
		take(&cursor, TASKPMU_A_TALLY_NR_PARTIALS, causes->partials);
		if (cursor.at == start)
			skip(&cursor);
	}
	if (counts)
		missing = parse_counts(set, counts, tally->count);
	if (!(gap | partial | missing))
		return;
	client_row(row)->sticky_gap |= missing;
	tally->gap = client_reorder_mask(set, gap) | missing;
	tally->partial = client_reorder_mask(set, partial);
}

static const char *text_of(const struct nlattr *attr, const char *absent)
{
	const char *bytes = (const char *)attr;

	if (!attr)
		return absent;
	return attr->nla_len > NLA_HDRLEN && !bytes[attr->nla_len - 1] ? bytes + NLA_HDRLEN : "";
}

struct taskpmu_row *client_parse_row(const struct taskpmu_info *set, const struct nlattr *nest)
{
	const struct nlattr *name = NULL, *cgroup = NULL, *own = NULL,
			    *hit[TASKPMU_NR_CLASSES] = {};
	struct taskpmu_row fields = CLIENT_BLANK_ROW, *row;

	for (struct cursor cursor = enter(nest); has_next(&cursor);) {
		const char *start = cursor.at;

		take(&cursor, TASKPMU_A_ROW_KIND, fields.kind);
		take(&cursor, TASKPMU_A_ROW_ID, fields.id);
		take(&cursor, TASKPMU_A_ROW_PARENT, fields.parent);
		take(&cursor, TASKPMU_A_ROW_PID, fields.pid);
		take(&cursor, TASKPMU_A_ROW_TID, fields.tid);
		take(&cursor, TASKPMU_A_ROW_PPID, fields.ppid);
		take_any(&cursor, TASKPMU_A_ROW_NAME, &name);
		take(&cursor, TASKPMU_A_ROW_STATE, fields.state);
		take(&cursor, TASKPMU_A_ROW_UID, fields.uid);
		take_any(&cursor, TASKPMU_A_ROW_CGROUP, &cgroup);
		take(&cursor, TASKPMU_A_ROW_FLAGS, fields.flags);
		take(&cursor, TASKPMU_A_ROW_PART, fields.part);
		take(&cursor, TASKPMU_A_ROW_CPU, fields.cpu);
		take(&cursor, TASKPMU_A_ROW_FAULTS, fields.faults);
		take(&cursor, TASKPMU_A_ROW_MIGRATIONS, fields.migrations);
		take(&cursor, TASKPMU_A_ROW_PREEMPTIONS, fields.preemptions);
		take(&cursor, TASKPMU_A_ROW_KERNEL_HITS, fields.kernel_hits);
		take_any(&cursor, TASKPMU_A_ROW_OWN, &own);
		if (!cursor.header)
			break;
		take_any(&cursor, TASKPMU_A_ROW_HARDIRQ, &hit[TASKPMU_CLASS_HARDIRQ]);
		take_any(&cursor, TASKPMU_A_ROW_SOFTIRQ, &hit[TASKPMU_CLASS_SOFTIRQ]);
		take_any(&cursor, TASKPMU_A_ROW_NMI, &hit[TASKPMU_CLASS_NMI]);
		if (cursor.at == start)
			skip(&cursor);
	}
	fields.nr_counts = set->nr_events;
	fields.name = text_of(name, "");
	fields.cgroup = text_of(cgroup, NULL);
	row = client_new_row_like(&fields);
	if (!row)
		return NULL;
	if (own)
		parse_tally(set, own, row, &row->own, &row->own_causes);
	for (int i = 0; i < TASKPMU_NR_CLASSES; i++) {
		if (hit[i])
			parse_tally(set, hit[i], row, &row->hit[i], &row->hit_causes[i]);
	}
	return row;
}
