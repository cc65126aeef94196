// SPDX-License-Identifier: GPL-2.0-only
/* The attributes of replies. The UAPI header says what they mean. */
#include "message.h"

#include "turn.h"
#include "version.h"

/* Generous: an event with all its encodings, and all that does not repeat. */
#define EVENT_BYTES 384
#define FIXED_BYTES 512
#define USER_BYTES  72
#define NAME_BYTES  80

static int put_u32_if(struct sk_buff *skb, int type, u32 value)
{
	return value ? nla_put_u32(skb, type, value) : 0;
}

static int put_flag_if(struct sk_buff *skb, int type, bool value)
{
	return value ? nla_put_flag(skb, type) : 0;
}

static int put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, TASKPMU_A_PAD);
}

static int put_encoding(struct sk_buff *skb, const struct taskpmu_encoding *encoding)
{
	struct nlattr *nest = nla_nest_start(skb, TASKPMU_A_EVENT_ENCODING);

	if (!nest || nla_put_u32(skb, TASKPMU_A_ENCODING_TYPE, encoding->type) ||
	    put_u64(skb, TASKPMU_A_ENCODING_CONFIG, encoding->config) ||
	    put_u64(skb, TASKPMU_A_ENCODING_CONFIG1, encoding->config1) ||
	    put_u64(skb, TASKPMU_A_ENCODING_CONFIG2, encoding->config2))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

/* put_u64() serves every nest. */
static_assert((int)TASKPMU_A_ENCODING_PAD == (int)TASKPMU_A_PAD);

static int put_event(struct sk_buff *skb, const struct taskpmu_set *set,
		     const struct taskpmu_event *event, unsigned int index)
{
	struct nlattr *nest = nla_nest_start(skb, TASKPMU_A_EVENT);
	unsigned int i;

	if (!nest || nla_put_string(skb, TASKPMU_A_EVENT_NAME, event->name) ||
	    nla_put_u32(skb, TASKPMU_A_EVENT_MODES, event->modes) ||
	    nla_put_u32(skb, TASKPMU_A_EVENT_INDEX, index) ||
	    nla_put_u32(skb, TASKPMU_A_EVENT_NR_MISSING, taskpmu_cpu_nr_missing(set, index)) ||
	    put_flag_if(skb, TASKPMU_A_EVENT_KEPT, set->slots.kept & BIT(index)))
		return -EMSGSIZE;
	for (i = 0; i < event->nr_encodings; i++)
		if (put_encoding(skb, &event->encoding[i]))
			return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_events(struct sk_buff *skb, const struct taskpmu_set *set,
		      const struct taskpmu_request *request)
{
	const u8 *order = set->slots.order;
	unsigned int i;
	int err = 0;

	if (request) {
		for (i = 0; i < request->nr_events && !err; i++)
			err = put_event(skb, set, &request->events[i], request->index[i]);
		return err;
	}
	for (i = 0; i < hweight32(set->slots.used) && !err; i++)
		err = put_event(skb, set, &set->slots.event[order[i]], order[i]);
	return err;
}

static int put_cpus(struct sk_buff *skb, const struct taskpmu_set *set)
{
	int id;

	if (set->all_cpus)
		return 0;
	for_each_cpu(id, &set->cpus)
		if (nla_put_u32(skb, TASKPMU_A_CPU, id))
			return -EMSGSIZE;
	return 0;
}

static unsigned int nr_users(const struct taskpmu_set *set)
{
	struct list_head *link;
	unsigned int nr = 0;

	list_for_each(link, &set->users)
		nr++;
	return nr;
}

static int put_user_of_set(struct sk_buff *skb, const struct taskpmu_user *user)
{
	struct nlattr *nest = nla_nest_start(skb, TASKPMU_A_USER);
	uid_t uid = from_kuid_munged(current_user_ns(), user->uid);

	if (!nest || put_u32_if(skb, TASKPMU_A_USER_PID, pid_vnr(user->pid)) ||
	    nla_put_string(skb, TASKPMU_A_USER_NAME, user->name) ||
	    (user->pid && nla_put_u32(skb, TASKPMU_A_USER_UID, uid)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_users(struct sk_buff *skb, const struct taskpmu_set *set)
{
	const struct taskpmu_user *user;

	list_for_each_entry(user, &set->users, link)
		if (put_user_of_set(skb, user))
			return -EMSGSIZE;
	return 0;
}

static int put_event_name(struct sk_buff *skb, int type, const struct taskpmu_event *event)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	if (!nest || nla_put_string(skb, TASKPMU_A_EVENT_NAME, event->name) ||
	    (type == TASKPMU_A_EVENT && nla_put_u32(skb, TASKPMU_A_EVENT_MODES, event->modes)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_event_names(struct sk_buff *skb, int type, const struct taskpmu_event *events,
			   unsigned int nr)
{
	while (nr--)
		if (put_event_name(skb, type, events++))
			return -EMSGSIZE;
	return 0;
}

static int put_set(struct sk_buff *skb, const struct taskpmu_set *set, bool privileged,
		   const struct taskpmu_request *request)
{
	lockdep_assert_held(set->mutex);
	if (put_u64(skb, TASKPMU_A_SET_ID, set->id) ||
	    put_u64(skb, TASKPMU_A_START_NS, set->start_ns) ||
	    put_events(skb, set, request) || put_cpus(skb, set) ||
	    put_flag_if(skb, TASKPMU_A_KEEP, set->keep) ||
	    (set->keep && put_u64(skb, TASKPMU_A_KEEP_NS, set->keep_ns)) ||
	    put_flag_if(skb, TASKPMU_A_SHARE, set->share) ||
	    put_flag_if(skb, TASKPMU_A_DIRECT, taskpmu_cpu_all_direct(set)) ||
	    nla_put_u32(skb, TASKPMU_A_MAX_EVENTS, set->layout.max_events) ||
	    put_event_names(skb, TASKPMU_A_ALLOW, set->allowed, set->nr_allowed) ||
	    nla_put_u32(skb, TASKPMU_A_NR_USERS, nr_users(set)))
		return -EMSGSIZE;
	if ((privileged || set->share) &&
	    put_u32_if(skb, TASKPMU_A_SHORTAGE, READ_ONCE(set->records.shortage)))
		return -EMSGSIZE;
	if (!privileged)
		return 0;

	if (put_users(skb, set) ||
	    nla_put_u32(skb, TASKPMU_A_NR_TASKS, READ_ONCE(set->records.nr)) ||
	    nla_put_u32(skb, TASKPMU_A_NR_EXITED, set->history.nr) ||
	    put_u64(skb, TASKPMU_A_NR_UNTRACKED, READ_ONCE(set->records.nr_untracked)) ||
	    nla_put_u32(skb, TASKPMU_A_TASK_BYTES, set->pool.record_size))
		return -EMSGSIZE;
	return 0;
}

/* Enough for any set, and one more user. */
size_t taskpmu_message_status_size(void)
{
	const struct taskpmu_set *set;
	unsigned int users = 0;

	taskpmu_for_each_set(set)
		users = max(users, nr_users(set));
	return FIXED_BYTES + TASKPMU_MAX_EVENTS * EVENT_BYTES + TASKPMU_MAX_ALLOWED * NAME_BYTES +
	       nr_cpu_ids * nla_total_size(sizeof(u32)) + (users + 1) * USER_BYTES;
}

int taskpmu_message_status(struct sk_buff *skb, const struct taskpmu_set *set, bool privileged,
			   const struct taskpmu_request *request)
{
	if (nla_put_string(skb, TASKPMU_A_VERSION, TASKPMU_VERSION) ||
	    put_flag_if(skb, TASKPMU_A_PRIVILEGED, privileged) ||
	    nla_put_u32(skb, TASKPMU_A_MAX_TASKS, taskpmu_set_max_tasks(set)) ||
	    nla_put_u32(skb, TASKPMU_A_MAX_EXITED, taskpmu_set_max_exited(set)) ||
	    nla_put_u32(skb, TASKPMU_A_MAX_GROUPS, taskpmu_set_max_groups(set)) ||
	    nla_put_string(skb, TASKPMU_A_UNTRACED, taskpmu_arch_untraced()))
		return -EMSGSIZE;
	return set ? put_set(skb, set, privileged, request) : 0;
}

/* A list that is longer than this is cut short. */
#define CPU_LIST_SIZE 256

static int put_holder(struct sk_buff *skb, const struct taskpmu_asker *asker,
		      const struct cpumask *cpus, const struct taskpmu_user *user)
{
	char list[CPU_LIST_SIZE];

	scnprintf(list, sizeof(list), "%*pbl", cpumask_pr_args(cpus));
	if (!cpumask_equal(cpus, cpu_possible_mask) && nla_put_string(skb, TASKPMU_A_CPU_LIST, list))
		return -EMSGSIZE;
	if (!user)
		return nla_put_flag(skb, TASKPMU_A_KEEP);
	if (asker->privileged || (user->pid && uid_eq(user->uid, asker->uid)))
		if (put_user_of_set(skb, user))
			return -EMSGSIZE;
	return put_flag_if(skb, TASKPMU_A_RESERVE, user->reserves);
}

/* Without a @user, the kept events. */
static int put_set_holder(struct sk_buff *skb, const struct taskpmu_asker *asker,
			  const struct taskpmu_set *set, const struct taskpmu_user *user)
{
	u32 slots = user ? user->slots : set->slots.kept;
	const u8 *order = set->slots.order;
	unsigned int i;

	for (i = 0; i < hweight32(set->slots.used); i++)
		if (slots & BIT(order[i]) &&
		    put_event_name(skb, TASKPMU_A_EVENT, &set->slots.event[order[i]]))
			return -EMSGSIZE;
	return put_u64(skb, TASKPMU_A_SET_ID, set->id) ?: put_holder(skb, asker, &set->cpus, user);
}

int taskpmu_message_holder(struct sk_buff *skb, const struct taskpmu_asker *asker, unsigned int n)
{
	const struct taskpmu_request *waiter;
	const struct taskpmu_user *user;
	const struct taskpmu_set *set;

	taskpmu_for_each_set(set) {
		if (set->keep && !n--)
			return put_set_holder(skb, asker, set, NULL);
		list_for_each_entry(user, &set->users, link)
			if (!n--)
				return put_set_holder(skb, asker, set, user);
	}

	waiter = taskpmu_turn_waiter(n);
	if (!waiter)
		return -ENOENT;
	return nla_put_flag(skb, TASKPMU_A_WAIT) ?:
	       put_event_names(skb, TASKPMU_A_EVENT, waiter->events, waiter->nr_events) ?:
	       put_holder(skb, asker, &waiter->cpus, &waiter->who);
}

int taskpmu_message_header(struct sk_buff *skb, const struct taskpmu_dump *dump)
{
	if (put_u64(skb, TASKPMU_A_SET_ID, dump->set_id) ||
	    put_u64(skb, TASKPMU_A_NOW_NS, dump->now_ns) ||
	    put_u64(skb, TASKPMU_A_NR_UNTRACKED, dump->nr_untracked) ||
	    put_u32_if(skb, TASKPMU_A_SHORTAGE, dump->shortage) ||
	    put_u64(skb, TASKPMU_A_NR_WITHHELD, dump->nr_withheld) ||
	    put_u32_if(skb, TASKPMU_A_GAP, dump->unreliable & dump->slots) ||
	    (dump->nr_unsplit && put_u64(skb, TASKPMU_A_NR_UNSPLIT, dump->nr_unsplit)))
		return -EMSGSIZE;
	return 0;
}

/*
 * Rows are many, and nla_put() would take most of their time. So room is checked once
 * for a row, and each of these writes at @at and returns the place of the next attribute.
 */
static_assert(IS_ENABLED(CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS), "a u64 would need a pad");

static __always_inline void *add_header(void *at, int type, size_t size)
{
	*(struct nlattr *)at = (struct nlattr){ NLA_HDRLEN + size, type };
	return at + NLA_HDRLEN;
}

static __always_inline void *add_u32(void *at, int type, u32 value)
{
	*(u32 *)add_header(at, type, sizeof(value)) = value;
	return at + nla_total_size(sizeof(value));
}

static __always_inline void *add_u32_if(void *at, int type, u32 value)
{
	return value ? add_u32(at, type, value) : at;
}

static __always_inline void *add_u64(void *at, int type, u64 value)
{
	memcpy(add_header(at, type, sizeof(value)), &value, sizeof(value));
	return at + nla_total_size(sizeof(value));
}

static void *add_string(void *at, int type, const char *text)
{
	size_t length = strlen(text);

	at = add_header(at, type, length + 1);
	/* The last word has the NUL and the padding. */
	*(u32 *)(at + round_down(length, NLA_ALIGNTO)) = 0;
	return memcpy(at, text, length) + NLA_ALIGN(length + 1);
}

static void *end_nest(void *nest, int type, void *at)
{
	add_header(nest, NLA_F_NESTED | type, at - nest - NLA_HDRLEN);
	return at;
}

static void *add_counts(void *at, const struct taskpmu_tally *tally, u32 slots)
{
	const u64 *count = tally->count;
	u64 value;

	at = add_header(at, TASKPMU_A_TALLY_COUNTS, fls(slots) * sizeof(value));
	for (; slots; slots >>= 1, count++, at += sizeof(value)) {
		value = slots & 1 ? *count : 0;
		memcpy(at, &value, sizeof(value));
	}
	return at;
}

static void *add_flags(void *at, const struct taskpmu_dump *dump, const struct taskpmu_tally *tally)
{
	u32 visible = TASKPMU_GAP_TIME | dump->slots;
	u32 gap = tally->nr_gaps ? tally->gap & visible : 0;
	u32 partial = tally->nr_partials ? tally->partial & visible : 0;

	at = add_u32_if(at, TASKPMU_A_TALLY_GAP, gap | (dump->unreliable & visible));
	if (gap)
		at = add_u32(at, TASKPMU_A_TALLY_NR_GAPS, tally->nr_gaps);
	if (partial) {
		at = add_u32(at, TASKPMU_A_TALLY_PARTIAL, partial);
		at = add_u32(at, TASKPMU_A_TALLY_NR_PARTIALS, tally->nr_partials);
	}
	return at;
}

static void *add_tally(void *nest, int type, const struct taskpmu_dump *dump,
		       const struct taskpmu_tally *tally)
{
	void *at = nest + NLA_HDRLEN;

	at = add_u64(at, TASKPMU_A_TALLY_TIME_NS, taskpmu_ticks_to_ns(&dump->layout, tally->time));
	at = add_u64(at, TASKPMU_A_TALLY_CALLS, tally->calls);
	at = add_counts(at, tally, dump->slots);
	return end_nest(nest, type, add_flags(at, dump, tally));
}

static void *add_hits(void *at, int type, const struct taskpmu_dump *dump,
		      const struct taskpmu_tally *tally)
{
	return taskpmu_tally_empty(&dump->layout, tally) ? at : add_tally(at, type, dump, tally);
}

static void *add_tallies(void *at, const struct taskpmu_dump *dump,
			 const struct taskpmu_usage *usage)
{
	const struct taskpmu_layout *layout = &dump->layout;

	at = add_tally(at, TASKPMU_A_ROW_OWN, dump, taskpmu_usage_own(usage));
	if (!taskpmu_usage_was_hit(layout, usage))
		return at;
	at = add_hits(at, TASKPMU_A_ROW_HARDIRQ, dump,
		      taskpmu_usage_tally(layout, usage, TASKPMU_HARDIRQ));
	at = add_hits(at, TASKPMU_A_ROW_SOFTIRQ, dump,
		      taskpmu_usage_tally(layout, usage, TASKPMU_SOFTIRQ));
	return add_hits(at, TASKPMU_A_ROW_NMI, dump, taskpmu_usage_tally(layout, usage, TASKPMU_NMI));
}

static void *add_identity(void *at, const struct taskpmu_row *row)
{
	bool task = row->kind == TASKPMU_KIND_TASK;

	if (row->has_id)
		at = add_u64(at, TASKPMU_A_ROW_ID, row->id);
	if (row->parent)
		at = add_u64(at, TASKPMU_A_ROW_PARENT, row->parent);
	at = add_u32_if(at, TASKPMU_A_ROW_PID, row->pid);
	at = add_u32_if(at, TASKPMU_A_ROW_TID, row->tid);
	at = add_u32_if(at, TASKPMU_A_ROW_PPID, row->ppid);
	if (task || row->name[0])
		at = add_string(at, TASKPMU_A_ROW_NAME, row->name);
	if (task)
		at = add_u32(at, TASKPMU_A_ROW_STATE, row->state);
	if (row->has_uid)
		at = add_u32(at, TASKPMU_A_ROW_UID, row->uid);
	if (row->cgroup)
		at = add_string(at, TASKPMU_A_ROW_CGROUP, row->cgroup);
	return add_u32_if(at, TASKPMU_A_ROW_FLAGS, row->flags);
}

static void *add_contents(void *at, const struct taskpmu_dump *dump, const struct taskpmu_row *row)
{
	if (row->kind == TASKPMU_KIND_WITHHELD)
		return add_u64(at, TASKPMU_A_ROW_ID, row->id);

	at = add_identity(at, row);
	if (dump->split)
		at = add_u32_if(at, TASKPMU_A_ROW_PART, row->place.part);
	if (taskpmu_row_has_cpu(row)) {
		at = add_u32(at, TASKPMU_A_ROW_CPU, row->cpu);
	} else if (dump->faults) {
		at = add_u64(at, TASKPMU_A_ROW_FAULTS, row->usage.faults);
		at = add_u64(at, TASKPMU_A_ROW_MIGRATIONS, row->usage.migrations);
	}
	if (row->usage.preemptions)
		at = add_u64(at, TASKPMU_A_ROW_PREEMPTIONS, row->usage.preemptions);
	if (row->usage.kernel_hits)
		at = add_u64(at, TASKPMU_A_ROW_KERNEL_HITS, row->usage.kernel_hits);
	return add_tallies(at, dump, &row->usage);
}

/* Each attribute that there is, as a u64, and the longer ones again. */
#define U64_BYTES	(NLA_HDRLEN + sizeof(u64))
#define TALLY_BYTES	(TASKPMU_A_TALLY_MAX * U64_BYTES + TASKPMU_MAX_EVENTS * sizeof(u64))
#define ROW_BYTES	(TASKPMU_A_ROW_MAX * U64_BYTES + TASKPMU_NR_CLASSES * TALLY_BYTES + \
			 TASKPMU_ROW_NAME_SIZE)

/* No fewer bytes than add_row() takes. */
static int room_for(const struct taskpmu_row *row)
{
	BUILD_BUG_ON(sizeof(struct taskpmu_headers) + ROW_BYTES + TASKPMU_PATH_SIZE >
		     NLMSG_DEFAULT_SIZE);
	return ROW_BYTES + (row->cgroup ? strlen(row->cgroup) : 0);
}

static void *add_row(void *nest, const struct taskpmu_dump *dump, const struct taskpmu_row *row)
{
	void *at = add_u32(nest + NLA_HDRLEN, TASKPMU_A_ROW_KIND, row->kind);

	return end_nest(nest, TASKPMU_A_ROW, row->bare ? at : add_contents(at, dump, row));
}

int taskpmu_message_row(struct sk_buff *skb, const struct taskpmu_dump *dump,
			const struct taskpmu_row *row)
{
	void *start = skb_tail_pointer(skb);

	if (skb_tailroom(skb) < room_for(row))
		return -EMSGSIZE;
	skb_put(skb, add_row(start, dump, row) - start);
	return 0;
}

unsigned int taskpmu_message_rows(struct sk_buff *skb, const struct taskpmu_dump *dump,
				  const struct taskpmu_headers *headers)
{
	void *start = skb_tail_pointer(skb), *at = start, *end = start + skb_tailroom(skb);
	struct taskpmu_headers *message;
	struct taskpmu_chunk *chunk;
	struct taskpmu_row *row;
	unsigned int nr = 0;

	list_for_each_entry(chunk, &dump->rows, link) {
		taskpmu_for_each_row(row, chunk) {
			if (end - at < sizeof(*message) + room_for(row))
				goto full;
			nr++;
			if (dump->cpus_only && !taskpmu_row_has_cpu(row))
				continue;
			message = memcpy(at, headers, sizeof(*message));
			at = add_row(message + 1, dump, row);
			message->netlink.nlmsg_len = at - (void *)message;
		}
	}
full:
	skb_put(skb, at - start);
	return nr;
}
