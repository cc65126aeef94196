// SPDX-License-Identifier: GPL-2.0-only
/* The library's rows, windows and refusals, from the messages of a scripted module. */
#include <errno.h>
#include <signal.h>
#include <sys/socket.h>

#include <taskpmu/region.h>

#include "../../user/lib/client.h"
#include "kselftest_harness.h"

#define FAMILY 99
#define INDEX  2 /* of the one event; the other counts are another client's */
#define BIT    (1U << INDEX)

#define LIVE   TASKPMU_STATE_LIVE
#define MOVED  TASKPMU_STATE_MOVED
#define EXITED TASKPMU_STATE_EXITED

struct sent {
	enum taskpmu_kind kind;
	uint64_t id, count;
	uint32_t part, state, uid, gap, nr_gaps, partial, nr_partials;
	const char *cgroup;
};

#define TASK(id, part, state, count, ...)                              \
	{                                                              \
		TASKPMU_KIND_TASK, id, count, part, state, __VA_ARGS__ \
	}
#define OTHER(kind, id, count, ...)                         \
	{                                                   \
		TASKPMU_KIND_##kind, id, count, __VA_ARGS__ \
	}

struct script {
	const struct sent *rows;
	size_t count;
	uint64_t nr_unsplit;
	uint32_t gap;
};

#define ROWS(...) \
	(struct sent[]){ __VA_ARGS__ }, sizeof((struct sent[]){ __VA_ARGS__ }) / sizeof(struct sent)
#define SEND(...) (module.dump = (struct script){ ROWS(__VA_ARGS__) })

static struct {
	struct script dump, origin;
	uint64_t now_ns, keep_ns;
	uint32_t index;
	bool unprivileged, signals;
	int error, refusals; /* of START */
	unsigned int seen[__TASKPMU_A_MAX];
} module = { .now_ns = 100, .index = INDEX };

static char replies[16384] __attribute__((aligned(8)));
static struct nlmsghdr *reply;
static size_t replies_size;

static void begin(const struct nlmsghdr *request, uint16_t type, size_t header)
{
	replies_size += reply ? reply->nlmsg_len : 0;
	reply = mnl_nlmsg_put_header(replies + replies_size);
	reply->nlmsg_type = type;
	reply->nlmsg_seq = request->nlmsg_seq;
	mnl_nlmsg_put_extra_header(reply, header);
}

static void put_event(enum taskpmu_attr type, const char *name)
{
	struct nlattr *nest = mnl_attr_nest_start(reply, type);

	mnl_attr_put_strz(reply, TASKPMU_A_EVENT_NAME, name);
	mnl_attr_put_u32(reply, TASKPMU_A_EVENT_MODES, TASKPMU_MODE_USER);
	mnl_attr_put_u32(reply, TASKPMU_A_EVENT_INDEX, module.index);
	mnl_attr_put(reply, TASKPMU_A_EVENT_KEPT, 0, "");
	mnl_attr_nest_end(reply, nest);
}

static void put_status(const struct nlmsghdr *request)
{
	begin(request, FAMILY, GENL_HDRLEN);
	if (!module.unprivileged)
		mnl_attr_put(reply, TASKPMU_A_PRIVILEGED, 0, "");
	mnl_attr_put_u64(reply, TASKPMU_A_SET_ID, 1);
	mnl_attr_put(reply, TASKPMU_A_KEEP, 0, "");
	mnl_attr_put_u64(reply, TASKPMU_A_KEEP_NS, module.keep_ns);
	mnl_attr_put_u32(reply, TASKPMU_A_MAX_EVENTS, 8);
	put_event(TASKPMU_A_EVENT, "instructions");
	put_event(TASKPMU_A_ALLOW, "cache-misses");
}

static void put_row(const struct sent *row)
{
	struct nlattr *nest = mnl_attr_nest_start(reply, TASKPMU_A_ROW), *tally;
	uint64_t counts[] = { 77, 0, row->count, 88 };

	mnl_attr_put_u32(reply, TASKPMU_A_ROW_KIND, row->kind);
	mnl_attr_put_u64(reply, TASKPMU_A_ROW_ID, row->id);
	mnl_attr_put_u32(reply, TASKPMU_A_ROW_PART, row->part);
	mnl_attr_put_u32(reply, TASKPMU_A_ROW_STATE, row->state);
	mnl_attr_put_u32(reply, TASKPMU_A_ROW_UID, row->uid);
	if (row->kind == TASKPMU_KIND_TASK)
		mnl_attr_put_u32(reply, TASKPMU_A_ROW_TID, row->id);
	if (row->kind == TASKPMU_KIND_CPU_TOTAL)
		mnl_attr_put_u32(reply, TASKPMU_A_ROW_CPU, 0);
	if (row->cgroup)
		mnl_attr_put_strz(reply, TASKPMU_A_ROW_CGROUP, row->cgroup);
	tally = mnl_attr_nest_start(reply, TASKPMU_A_ROW_OWN);
	mnl_attr_put(reply, TASKPMU_A_TALLY_COUNTS, sizeof(counts), counts);
	mnl_attr_put_u32(reply, TASKPMU_A_TALLY_GAP, row->gap);
	mnl_attr_put_u32(reply, TASKPMU_A_TALLY_NR_GAPS, row->nr_gaps);
	mnl_attr_put_u32(reply, TASKPMU_A_TALLY_PARTIAL, row->partial);
	mnl_attr_put_u32(reply, TASKPMU_A_TALLY_NR_PARTIALS, row->nr_partials);
	mnl_attr_nest_end(reply, tally);
	mnl_attr_nest_end(reply, nest);
}

static void put_dump(const struct nlmsghdr *request, const struct script *script, uint64_t now_ns)
{
	begin(request, FAMILY, GENL_HDRLEN);
	mnl_attr_put_u64(reply, TASKPMU_A_SET_ID, 1);
	mnl_attr_put_u64(reply, TASKPMU_A_NOW_NS, now_ns);
	mnl_attr_put_u64(reply, TASKPMU_A_NR_UNSPLIT, script->nr_unsplit);
	mnl_attr_put_u32(reply, TASKPMU_A_GAP, script->gap);
	for (size_t i = 0; i < script->count; i++) {
		begin(request, FAMILY, GENL_HDRLEN);
		put_row(&script->rows[i]);
	}
}

static void put_holders(const struct nlmsghdr *request)
{
	struct nlattr *nest;

	begin(request, FAMILY, GENL_HDRLEN);
	mnl_attr_put(reply, TASKPMU_A_KEEP, 0, "");
	put_event(TASKPMU_A_EVENT, "instructions");

	begin(request, FAMILY, GENL_HDRLEN);
	mnl_attr_put(reply, TASKPMU_A_RESERVE, 0, "");
	mnl_attr_put_strz(reply, TASKPMU_A_CPU_LIST, "0-3");
	put_event(TASKPMU_A_EVENT, "cycles");
	put_event(TASKPMU_A_EVENT, "cache-misses");
	nest = mnl_attr_nest_start(reply, TASKPMU_A_USER);
	mnl_attr_put_u32(reply, TASKPMU_A_USER_PID, 42);
	mnl_attr_put_u32(reply, TASKPMU_A_USER_UID, 0);
	mnl_attr_put_strz(reply, TASKPMU_A_USER_NAME, "a\033b");
	mnl_attr_nest_end(reply, nest);

	begin(request, FAMILY, GENL_HDRLEN);
	mnl_attr_put(reply, TASKPMU_A_WAIT, 0, "");
	put_event(TASKPMU_A_EVENT, "branch-misses");
}

static int answer(const struct nlmsghdr *request)
{
	const struct genlmsghdr *header = mnl_nlmsg_get_payload(request);
	const struct nlattr *attr;
	bool origin = false;

	mnl_attr_for_each(attr, request, GENL_HDRLEN) {
		module.seen[mnl_attr_get_type(attr)]++;
		origin |= mnl_attr_get_type(attr) == TASKPMU_A_ORIGIN;
	}
	if (header->cmd == TASKPMU_CMD_START && module.refusals) {
		if (module.signals)
			raise(SIGUSR1);
		module.refusals--;
		return module.error;
	}
	if (header->cmd == TASKPMU_CMD_START || header->cmd == TASKPMU_CMD_STATUS)
		put_status(request);
	else if (header->cmd == TASKPMU_CMD_HOLDERS)
		put_holders(request);
	else if (header->cmd == TASKPMU_CMD_DUMP && origin)
		put_dump(request, &module.origin, module.keep_ns);
	else if (header->cmd == TASKPMU_CMD_DUMP)
		put_dump(request, &module.dump, ++module.now_ns);
	return 0;
}

ssize_t mnl_socket_sendto(const struct mnl_socket *socket, const void *data, size_t size)
{
	const struct nlmsghdr *request = data;
	int error = 0;

	reply = NULL;
	replies_size = 0;
	if (request->nlmsg_type == GENL_ID_CTRL) {
		begin(request, GENL_ID_CTRL, GENL_HDRLEN);
		mnl_attr_put_u16(reply, CTRL_ATTR_FAMILY_ID, FAMILY);
	} else {
		error = answer(request);
	}
	begin(request, NLMSG_ERROR, sizeof(struct nlmsgerr));
	*(int *)mnl_nlmsg_get_payload(reply) = error;
	/* A refusal blames the first event. */
	if (error)
		mnl_attr_put_u32(reply, NLMSGERR_ATTR_OFFS, MNL_NLMSG_HDRLEN + GENL_HDRLEN);
	replies_size += reply->nlmsg_len;
	return size;
}

ssize_t recvfrom(int fd, void *restrict buffer, size_t size, int flags, __SOCKADDR_ARG sender,
		 socklen_t *restrict sender_size)
{
	memcpy(buffer, replies, replies_size);
	return replies_size;
}

static struct taskpmu *handle;
static struct taskpmu_snapshot *last, *window;
static struct taskpmu_event event = { "r1", "r1", TASKPMU_MODE_USER, 1 };

static int join(bool watch)
{
	handle = taskpmu_new();
	return taskpmu_start(handle, &event, 1, NULL, 0, TASKPMU_START_SPLIT) ?:
		       watch ? taskpmu_watch(handle, TASKPMU_SCOPE_ALL, 0) :
			       0;
}

/* Such as "1.0=100 1.1=20g dropped2=5": g is a gap, and p is partial. */
static const char *show(const struct taskpmu_snapshot *snapshot)
{
	static char text[256];
	FILE *file = fmemopen(text, sizeof(text), "w");

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct taskpmu_row *row = snapshot->rows[i];

		fputs(i ? " " : "", file);
		if (row->kind == TASKPMU_KIND_TASK)
			fprintf(file, "%d.%u", (int)row->id, row->part);
		else if (row->kind == TASKPMU_KIND_DROPPED)
			fprintf(file, "dropped%d", (int)row->id);
		else if (row->kind == TASKPMU_KIND_GROUP && !row->cgroup)
			fprintf(file, "user%u", row->uid);
		else
			fputs(row->cgroup ?: "cpu", file);
		fprintf(file, "=%d%s%s", (int)row->own.count[0], row->own.gap ? "g" : "",
			row->own.partial ? "p" : "");
	}
	fclose(file);
	return snapshot->nr_rows ? text : "";
}

/* Dumps, and shows the window since the last dump, or else the dump. @by may be -1. */
static const char *step_with(unsigned int flags, int by)
{
	struct taskpmu_snapshot *next;

	if (by < 0 ? taskpmu_dump(handle, flags, &next) :
		     taskpmu_dump_groups(handle, by, flags, &next))
		return taskpmu_error(handle);
	taskpmu_snapshot_free(window);
	window = NULL;
	if (last && taskpmu_window(last, next, &window))
		abort();
	taskpmu_snapshot_free(last);
	last = next;
	return show(window ?: last);
}

static const char *step(void)
{
	return step_with(0, -1);
}

TEST(parts_do_not_overlap)
{
	ASSERT_EQ(0, join(true));
	SEND(TASK(1, 2, LIVE, 130, .uid = 7, .cgroup = "/c"), TASK(2, 0, LIVE, 5),
	     TASK(1, 0, MOVED, 100, .cgroup = "/a"), TASK(1, 1, MOVED, 120));
	ASSERT_STREQ("1.0=100 1.1=20 1.2=10 2.0=5", step());
	EXPECT_STREQ("/a", last->rows[0]->cgroup);
	EXPECT_EQ(NULL, last->rows[1]->cgroup);
	EXPECT_STREQ("/c", last->rows[2]->cgroup);
	EXPECT_EQ(7, last->rows[2]->uid);

	SEND(TASK(1, 2, LIVE, 134), TASK(2, 0, LIVE, 5));
	EXPECT_STREQ("1.2=4 2.0=0", step());
	EXPECT_STREQ("1.2=14 2.0=5", show(last));

	SEND(TASK(1, 2, MOVED, 140));
	ASSERT_EQ(0, taskpmu_drain(handle));
	SEND(TASK(1, 3, EXITED, 200), TASK(1, 3, LIVE, 190), TASK(2, 0, MOVED, 9),
	     TASK(2, 0, LIVE, 8), OTHER(DROPPED, 1, 3));
	EXPECT_STREQ("1.2=6 1.3=60 2.0=4 dropped1=3", step());
	EXPECT_STREQ("1.2=20 1.3=60 2.0=9 dropped1=3", show(last));

	SEND(TASK(2, 1, EXITED, 20), OTHER(DROPPED, 1, 3));
	EXPECT_STREQ("2.1=11", step());
	EXPECT_EQ(0, handle->ended.count);
}

TEST(a_lost_part_goes_to_the_next)
{
	ASSERT_EQ(0, join(true));
	SEND(TASK(1, 0, LIVE, 80));
	module.dump.nr_unsplit = 4;
	step();
	SEND(TASK(1, 1, LIVE, 120));
	module.dump.nr_unsplit = 5;
	EXPECT_STREQ("1.1=40", step());
	EXPECT_EQ(1, window->nr_unsplit);
	EXPECT_EQ(5, last->nr_unsplit);
}

TEST(a_split_task_is_dropped_with_its_whole_totals)
{
	ASSERT_EQ(0, join(true));
	SEND(TASK(1, 0, MOVED, 100), TASK(1, 1, LIVE, 120));
	step();
	SEND(TASK(1, 1, MOVED, 130), TASK(2, 0, MOVED, 1000), OTHER(DROPPED, 2, 150 + 1001));
	EXPECT_STREQ("dropped2=1031", step());
	EXPECT_STREQ("dropped2=1151", show(last));
	EXPECT_EQ(0, handle->ended.count);
}

TEST(a_withheld_task_comes_back_in_another_part)
{
	module.unprivileged = true;
	ASSERT_EQ(0, join(true));
	SEND(TASK(1, 0, LIVE, 80));
	step();
	SEND(TASK(1, 0, MOVED, 100), OTHER(WITHHELD, 1, 0));
	EXPECT_STREQ("1.0=20", step());
	SEND(OTHER(WITHHELD, 1, 0));
	EXPECT_STREQ("", step());
	SEND(TASK(1, 1, LIVE, 130));
	EXPECT_STREQ("1.1=30g", step());
	EXPECT_STREQ("1.1=30", show(last));
}

TEST(an_evicted_task_is_not_counted_twice)
{
	ASSERT_EQ(0, join(false));
	SEND(TASK(1, 0, MOVED, 10), TASK(1, 1, EXITED, 30), TASK(2, 0, MOVED, 100),
	     TASK(2, 1, LIVE, 120), TASK(3, 0, EXITED, 7));
	EXPECT_STREQ("1.0=10 1.1=20 2.0=100 2.1=20 3.0=7", step());
	SEND(TASK(2, 1, LIVE, 150), TASK(3, 0, EXITED, 7), OTHER(DROPPED, 1, 30));
	EXPECT_STREQ("2.1=30", step());
	SEND(OTHER(DROPPED, 4, 30 + 160 + 7 + 1000));
	EXPECT_STREQ("dropped2=1010", step());
}

TEST(only_the_latest_read_gives_retained_tasks)
{
	ASSERT_EQ(0, join(false));
	SEND(TASK(1, 0, EXITED, 30));
	ASSERT_EQ(0, taskpmu_drain(handle));
	SEND(OTHER(DROPPED, 1, 30));
	EXPECT_STREQ("dropped1=30", step());
}

TEST(parts_and_evictions_since_keep)
{
	module.keep_ns = 50;
	module.origin = (struct script){ ROWS(TASK(1, 2, LIVE, 100), TASK(2, 0, LIVE, 40)) };
	ASSERT_EQ(0, join(false));
	SEND(TASK(1, 2, MOVED, 110), TASK(1, 3, LIVE, 130), TASK(2, 0, EXITED, 45));
	EXPECT_STREQ("1.2=10 1.3=20 2.0=5", step_with(TASKPMU_DUMP_SINCE_KEEP, -1));
	SEND(TASK(1, 3, LIVE, 137), OTHER(DROPPED, 1, 45));
	EXPECT_STREQ("1.3=7", step_with(TASKPMU_DUMP_SINCE_KEEP, -1));
	EXPECT_STREQ("1.3=37 dropped1=5", show(last));
}

TEST(flags_belong_to_their_window_and_part)
{
	ASSERT_EQ(0, join(true));
	SEND(TASK(1, 0, LIVE, 1, .gap = BIT, .nr_gaps = 1, .partial = BIT, .nr_partials = 1),
	     TASK(2, 0, LIVE, 1, .gap = BIT), TASK(3, 0, LIVE, 1, .gap = 1));
	EXPECT_STREQ("1.0=1gp 2.0=1g 3.0=1", step());
	SEND(TASK(1, 0, LIVE, 2, .gap = BIT, .nr_gaps = 1, .partial = BIT, .nr_partials = 4),
	     TASK(2, 0, LIVE, 2, .gap = BIT));
	EXPECT_STREQ("1.0=1p 2.0=1g", step());
	EXPECT_EQ(3, window->rows[0]->own_causes.partials);
	SEND(TASK(1, 0, MOVED, 3, .gap = BIT, .nr_gaps = 2, .partial = BIT, .nr_partials = 4),
	     TASK(1, 1, LIVE, 5, .gap = BIT, .nr_gaps = 2, .partial = BIT, .nr_partials = 4));
	EXPECT_STREQ("1.0=1g 1.1=2", step());
	SEND(TASK(1, 1, LIVE, 6, .gap = BIT, .nr_gaps = 2));
	module.dump.gap = BIT;
	EXPECT_STREQ("1.1=1g", step());
	EXPECT_EQ(1, window->gap);
}

TEST(the_sets_gap_holds_only_for_an_index_that_we_hold)
{
	ASSERT_EQ(0, join(false));
	SEND(TASK(1, 0, LIVE, 1));
	module.dump.gap = 1U << 3;
	EXPECT_STREQ("1.0=1", step());
	module.index = 3;
	ASSERT_EQ(0, taskpmu_start(handle, &event, 1, NULL, 0, 0));
	module.dump.gap = 0;
	step();
	EXPECT_STREQ("1.0=88", show(last));
}

TEST(groups_are_added_up_and_balance)
{
	uint64_t counter, buckets;

	module.keep_ns = 50;
	module.origin = (struct script){ ROWS(OTHER(CPU_TOTAL, 0, 1000)) };
	ASSERT_EQ(0, join(false));
	SEND(OTHER(GROUP, 0, 1, .uid = 1, .cgroup = "/b", .partial = BIT),
	     OTHER(GROUP, 0, 20, .cgroup = "/a", .gap = BIT, .nr_gaps = 1),
	     OTHER(GROUP, 0, 300, .uid = 2, .cgroup = "/b", .partial = BIT, .nr_partials = 1),
	     OTHER(DROPPED, 1, 4), OTHER(CPU_TOTAL, 0, 1325));
	EXPECT_STREQ("dropped1=4 /a=20g /b=301p cpu=325", step_with(0, TASKPMU_BY_CGROUP));
	EXPECT_EQ(50, last->start_ns);
	ASSERT_EQ(0, taskpmu_balance(last, TASKPMU_ALL_CPUS, 0, &counter, &buckets));
	EXPECT_EQ(counter, buckets);

	SEND(OTHER(GROUP, 0, 2, .uid = 1, .cgroup = "/b", .partial = BIT),
	     OTHER(GROUP, 0, 22, .cgroup = "/a", .gap = BIT, .nr_gaps = 1),
	     OTHER(GROUP, 0, 300, .uid = 2, .cgroup = "/b", .partial = BIT, .nr_partials = 1),
	     OTHER(GROUP, 0, 5, .cgroup = "/c"), OTHER(DROPPED, 1, 10), OTHER(CPU_TOTAL, 0, 1339));
	EXPECT_STREQ("dropped1=6 /a=2 /b=1p /c=5 cpu=14", step_with(0, TASKPMU_BY_CGROUP));
	EXPECT_STREQ("/a=0 /b=0p /c=0 cpu=0", step_with(0, TASKPMU_BY_CGROUP));

	taskpmu_snapshot_free(window);
	ASSERT_EQ(0, taskpmu_dump_groups(handle, TASKPMU_BY_USER, 0, &window));
	EXPECT_STREQ("dropped1=10 user0=27g user1=2p user2=300p cpu=339", show(window));
	EXPECT_EQ(-EINVAL, taskpmu_window(last, window, &(struct taskpmu_snapshot *){ NULL }));
}

TEST(a_row_may_have_any_order_and_unknown_attributes_or_be_cut_short)
{
	static struct taskpmu_info set = { .nr_events = 2, .index = { 1, 5 } };
	struct nlmsghdr *message = mnl_nlmsg_put_header(replies);
	struct nlattr *nest = mnl_attr_nest_start(message, TASKPMU_A_ROW), *tally;
	struct taskpmu_row *row;

	tally = mnl_attr_nest_start(message, TASKPMU_A_ROW_NMI);
	mnl_attr_put_u32(message, TASKPMU_A_TALLY_MAX + 1, 9);
	mnl_attr_put_u32(message, TASKPMU_A_TALLY_PARTIAL, 1 << 1);
	mnl_attr_put(message, TASKPMU_A_TALLY_COUNTS, 16, (uint64_t[]){ 10, 11 });
	mnl_attr_put_u64(message, TASKPMU_A_TALLY_CALLS, 3);
	mnl_attr_nest_end(message, tally);
	mnl_attr_put_strz(message, TASKPMU_A_ROW_MAX + 1, "later");
	mnl_attr_put_u32(message, TASKPMU_A_ROW_FAULTS, 4);
	mnl_attr_put_strz(message, TASKPMU_A_ROW_NAME, "name");
	mnl_attr_put_u64(message, TASKPMU_A_ROW_ID, 7);
	mnl_attr_nest_end(message, nest);

	for (int cut = 0; cut < 2; cut++, nest->nla_len--) {
		row = client_parse_row(&set, nest);
		EXPECT_EQ(cut ? TASKPMU_NONE : 7, row->id);
		EXPECT_STREQ("name", row->name);
		EXPECT_EQ(TASKPMU_NONE, row->faults);
		EXPECT_EQ(TASKPMU_NONE, row->migrations);
		EXPECT_EQ(3, row->hit[TASKPMU_CLASS_NMI].calls);
		EXPECT_EQ(11, row->hit[TASKPMU_CLASS_NMI].count[0]);
		EXPECT_EQ(1, row->hit[TASKPMU_CLASS_NMI].partial);
		EXPECT_EQ(2, row->hit[TASKPMU_CLASS_NMI].gap);
		taskpmu_row_free(row);
	}
}

/* With a stride of 1 they come in order. Equal rows must keep theirs, which @parent holds. */
TEST(rows_are_sorted_from_any_order)
{
	for (uint64_t stride = 1; stride < 101; stride++) {
		struct taskpmu_row model = CLIENT_BLANK_ROW;
		struct row_list list = {};

		for (model.parent = 0; model.parent < 101 + stride % 2 * 101; model.parent++) {
			model.id = model.parent * stride % 101;
			client_add_row(&list, client_new_row_like(&model));
		}
		client_sort_rows(&list);
		for (size_t i = 0, copies = list.count / 101; i < list.count; i++) {
			ASSERT_EQ(i / copies, list.rows[i]->id);
			ASSERT_EQ(i % copies, list.rows[i]->parent / 101);
		}
		client_free_rows(&list);
	}
}

TEST(a_refusal_names_the_holders)
{
	module.error = -ENOSPC;
	module.refusals = 1;
	ASSERT_EQ(-ENOSPC, join(false));
	EXPECT_NE(
		NULL,
		strstr(taskpmu_error(handle),
		       "no hardware counter is free for 'r1': 'taskpmu start' keeps instructions:u on all CPUs; a?b (pid 42, user root) holds cycles:u,cache-misses:u and has reserved the free counters on CPU 0-3; another user's program waits for branch-misses:u on all CPUs"))
	TH_LOG("%s", taskpmu_error(handle));
	EXPECT_NE(NULL, strstr(taskpmu_error_fix(handle), "--wait"));
}

TEST(a_refusal_names_what_is_allowed)
{
	module.unprivileged = true;
	module.error = -EBUSY;
	module.refusals = 1;
	ASSERT_EQ(-EBUSY, join(false));
	EXPECT_STREQ(
		"an ordinary user may not add 'r1': the shared set allows instructions:u,cache-misses",
		taskpmu_error(handle));
}

TEST(only_user_mode_is_allowed)
{
	struct taskpmu_event events[] = { event, event };

	handle = taskpmu_new();
	ASSERT_EQ(0, taskpmu_allow(handle, events, 2));
	events[1].modes |= TASKPMU_MODE_KERNEL;
	EXPECT_EQ(-EINVAL, taskpmu_allow(handle, events, 2));
	ASSERT_EQ(0, taskpmu_start(handle, NULL, 0, NULL, 0, 0));
	EXPECT_EQ(0, module.seen[TASKPMU_A_ALLOW]);
	ASSERT_EQ(0, taskpmu_start(handle, NULL, 0, NULL, 0,
				   TASKPMU_START_KEEP | TASKPMU_START_SHARE));
	EXPECT_EQ(2, module.seen[TASKPMU_A_ALLOW]);
	EXPECT_EQ(1, taskpmu_joined(handle)->kept_events);
}

static void ignore(int number)
{
}

TEST(waiting_ends_with_counters_the_limit_or_a_signal)
{
	handle = taskpmu_new();
	module.error = -ENOSPC;
	module.refusals = 4;
	EXPECT_EQ(-ENOSPC, taskpmu_start_wait(handle, &event, 1, NULL, 0, 0, 0));
	signal(SIGUSR1, ignore);
	module.signals = true;
	EXPECT_EQ(-EINTR, taskpmu_start_wait(handle, &event, 1, NULL, 0, 0, -1));
	module.signals = false;
	EXPECT_EQ(0, taskpmu_start_wait(handle, &event, 1, NULL, 0, 0, -1));
	EXPECT_EQ(5, module.seen[TASKPMU_A_WAIT]);
}

TEST(a_meters_window_has_its_own_flags)
{
	struct taskpmu_reading first = { { .time_ns = 5, .gap = 1, .count = { 10, TASKPMU_NONE } },
					 { .gaps = 3 } };
	struct taskpmu_reading second = {
		{ .time_ns = 7, .gap = 1, .partial = 1, .count = { 15, TASKPMU_NONE } },
		{ .gaps = 3, .partials = 1 }
	};
	struct taskpmu_sample rise;

	taskpmu_meter_window(&first, &second, &rise);
	EXPECT_EQ(2, rise.time_ns);
	EXPECT_EQ(5, rise.count[0]);
	EXPECT_EQ(TASKPMU_NONE, rise.count[1]);
	EXPECT_EQ(0, rise.gap);
	EXPECT_EQ(1, rise.partial);
	taskpmu_meter_window(&second, &first, &rise);
	EXPECT_EQ(TASKPMU_GAP_TIME | 1, rise.gap);
}

TEST_HARNESS_MAIN
