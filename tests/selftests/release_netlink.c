// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program that knows only the netlink contract and the ioctl of release d2e265d.
 *
 * ci: --arch arm64
 */
#include <errno.h>
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "release/client.h"

static struct mnl_socket *channel;
static struct nlmsghdr *request;
static uint16_t family;
/* The messages of the latest answer. */
static _Alignas(struct nlmsghdr) char answer[1 << 18];
static int answer_size;

#define for_each_message(message, left)                                                 \
	for (message = (void *)answer, left = answer_size; mnl_nlmsg_ok(message, left); \
	     message = mnl_nlmsg_next(message, &left))

static void begin(uint8_t cmd, uint16_t flags)
{
	static _Alignas(struct nlmsghdr) char buffer[1024];
	struct genlmsghdr *header;

	request = mnl_nlmsg_put_header(buffer);
	request->nlmsg_type = family;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	request->nlmsg_seq = 1;
	header = mnl_nlmsg_put_extra_header(request, sizeof(*header));
	header->cmd = cmd;
	header->version = TASKPMU_FAMILY_VERSION;
}

/* Returns 0 or a positive errno. */
static int call(void)
{
	struct nlmsghdr *message;
	int left;

	if (mnl_socket_sendto(channel, request, request->nlmsg_len) < 0)
		return errno;
	for (answer_size = 0;;) {
		message = (void *)(answer + answer_size);
		left = mnl_socket_recvfrom(channel, message, sizeof(answer) - answer_size);
		if (left < 0)
			return errno;
		for (; mnl_nlmsg_ok(message, left); message = mnl_nlmsg_next(message, &left)) {
			if (message->nlmsg_type < NLMSG_MIN_TYPE)
				return -*(int *)mnl_nlmsg_get_payload(message);
			answer_size += MNL_ALIGN(message->nlmsg_len);
		}
	}
}

static int ask(uint8_t cmd)
{
	begin(cmd, cmd == TASKPMU_CMD_DUMP ? NLM_F_DUMP : NLM_F_ACK);
	return call();
}

static const struct nlattr *in_message(const void *message, int type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

static const struct nlattr *in_nest(const struct nlattr *nest, int type)
{
	const struct nlattr *attr;

	if (!nest)
		return NULL;
	mnl_attr_for_each_nested(attr, nest)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

/* These give -1 for an attribute that is absent, or has another size. */
static int64_t u32(const struct nlattr *attr)
{
	return attr && mnl_attr_get_payload_len(attr) == 4 ? (int64_t)mnl_attr_get_u32(attr) : -1;
}

static int64_t u64(const struct nlattr *attr)
{
	return attr && mnl_attr_get_payload_len(attr) == 8 ? (int64_t)mnl_attr_get_u64(attr) : -1;
}

/* The set has one event. */
static int64_t instructions(const struct nlattr *row)
{
	return u64(in_nest(in_nest(row, TASKPMU_A_ROW_OWN), TASKPMU_A_TALLY_COUNTS));
}

static void connect_family(void)
{
	channel = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	family = GENL_ID_CTRL;
	begin(CTRL_CMD_GETFAMILY, NLM_F_ACK);
	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, TASKPMU_FAMILY_NAME);
	if (!channel || call())
		abort();
	family = mnl_attr_get_u16(in_message(answer, CTRL_ATTR_FAMILY_ID));
}

static void begin_start(void)
{
	struct nlattr *event, *encoding;

	begin(TASKPMU_CMD_START, NLM_F_ACK);
	event = mnl_attr_nest_start(request, TASKPMU_A_EVENT);
	mnl_attr_put_strz(request, TASKPMU_A_EVENT_NAME, "instructions:u");
	mnl_attr_put_u32(request, TASKPMU_A_EVENT_MODES, TASKPMU_MODE_USER);
	encoding = mnl_attr_nest_start(request, TASKPMU_A_EVENT_ENCODING);
	mnl_attr_put_u32(request, TASKPMU_A_ENCODING_TYPE, PERF_TYPE_HARDWARE);
	mnl_attr_put_u64(request, TASKPMU_A_ENCODING_CONFIG, PERF_COUNT_HW_INSTRUCTIONS);
	mnl_attr_nest_end(request, encoding);
	mnl_attr_nest_end(request, event);
}

static int start(void)
{
	connect_family();
	begin_start();
	return call();
}

TEST(a_set_is_kept_described_and_stopped)
{
	const struct nlattr *event;

	connect_family();
	EXPECT_EQ(ESRCH, ask(TASKPMU_CMD_STOP));
	begin_start();
	mnl_attr_put(request, TASKPMU_A_KEEP, 0, "");
	mnl_attr_put(request, TASKPMU_A_SHARE, 0, "");
	ASSERT_EQ(0, call());

	ASSERT_EQ(0, ask(TASKPMU_CMD_STATUS));
	EXPECT_TRUE(in_message(answer, TASKPMU_A_VERSION));
	EXPECT_TRUE(in_message(answer, TASKPMU_A_PRIVILEGED));
	EXPECT_TRUE(in_message(answer, TASKPMU_A_KEEP));
	EXPECT_TRUE(in_message(answer, TASKPMU_A_SHARE));
	EXPECT_GT(u64(in_message(answer, TASKPMU_A_START_NS)), 0);
	EXPECT_GT(u32(in_message(answer, TASKPMU_A_MAX_TASKS)), 0);
	EXPECT_EQ(1, u32(in_message(answer, TASKPMU_A_NR_USERS)));
	EXPECT_EQ(getpid(), u32(in_nest(in_message(answer, TASKPMU_A_USER), TASKPMU_A_USER_PID)));
	event = in_message(answer, TASKPMU_A_EVENT);
	EXPECT_EQ(0, u32(in_nest(event, TASKPMU_A_EVENT_INDEX)));
	EXPECT_EQ(TASKPMU_MODE_USER, u32(in_nest(event, TASKPMU_A_EVENT_MODES)));
	EXPECT_STREQ("instructions:u", mnl_attr_get_str(in_nest(event, TASKPMU_A_EVENT_NAME)));

	ASSERT_EQ(0, ask(TASKPMU_CMD_STOP));
	EXPECT_FALSE(in_message(answer, TASKPMU_A_KEEP));
	EXPECT_EQ(EBUSY, ask(TASKPMU_CMD_STOP));
}

TEST(a_command_is_counted)
{
	const struct nlattr *row, *final = NULL;
	const struct nlmsghdr *message;
	int gate, left, tries;
	pid_t pid;

	ASSERT_EQ(0, start());
	pid = fork_loop(&gate);
	begin(TASKPMU_CMD_WATCH, NLM_F_ACK);
	mnl_attr_put_u32(request, TASKPMU_A_SCOPE, TASKPMU_SCOPE_COMMAND);
	mnl_attr_put_u32(request, TASKPMU_A_PID, pid);
	ASSERT_EQ(0, call());
	close(gate);
	ASSERT_EQ(pid, waitpid(pid, NULL, 0));

	for (tries = 0; !final && tries < 100; tries++) {
		usleep(10000);
		ASSERT_EQ(0, ask(TASKPMU_CMD_DUMP));
		for_each_message(message, left) {
			row = in_message(message, TASKPMU_A_ROW);
			if (u32(in_nest(row, TASKPMU_A_ROW_STATE)) == TASKPMU_STATE_EXITED)
				final = row;
		}
	}
	EXPECT_EQ(TASKPMU_KIND_TASK, u32(in_nest(final, TASKPMU_A_ROW_KIND)));
	EXPECT_EQ(pid, u32(in_nest(final, TASKPMU_A_ROW_PID)));
	EXPECT_EQ(pid, u32(in_nest(final, TASKPMU_A_ROW_TID)));
	EXPECT_EQ(getpid(), u32(in_nest(final, TASKPMU_A_ROW_PPID)));
	EXPECT_GT(u64(in_nest(final, TASKPMU_A_ROW_FAULTS)), 0);
	EXPECT_GT(u64(in_nest(in_nest(final, TASKPMU_A_ROW_OWN), TASKPMU_A_TALLY_TIME_NS)),
		  MILLION);
	ASSERT_EQ(MILLION, instructions(final));
	EXPECT_STREQ("loop", mnl_attr_get_str(in_nest(final, TASKPMU_A_ROW_NAME)));
}

/* A released client adds up the kinds that it knows. */
TEST(the_books_balance)
{
	int64_t sums[TASKPMU_KIND_CPU_TOTAL + 1] = {}, kind, on_cpu = 0;
	const struct nlmsghdr *message;
	const struct nlattr *row;
	int left;

	ASSERT_EQ(0, start());
	one_million();
	ASSERT_EQ(0, ask(TASKPMU_CMD_DUMP));
	EXPECT_GT(u64(in_message(answer, TASKPMU_A_NOW_NS)), 0);
	for_each_message(message, left) {
		row = in_message(message, TASKPMU_A_ROW);
		kind = u32(in_nest(row, TASKPMU_A_ROW_KIND));
		if (kind >= 0 && kind <= TASKPMU_KIND_CPU_TOTAL)
			sums[kind] += instructions(row);
	}
	for (kind = TASKPMU_KIND_IRQ; kind <= TASKPMU_KIND_UNTRACKED; kind++)
		on_cpu += sums[kind];
	EXPECT_GT(sums[TASKPMU_KIND_TASK], MILLION);
	EXPECT_EQ(sums[TASKPMU_KIND_CPU_TASKS], sums[TASKPMU_KIND_TASK]);
	EXPECT_EQ(sums[TASKPMU_KIND_CPU_TOTAL], sums[TASKPMU_KIND_CPU_TASKS] + on_cpu);
}

static TASKPMU_OPAQUE int64_t self_read(int device, void (*work)(void))
{
	struct taskpmu_self before, after;

	if (ioctl(device, TASKPMU_IOC_READ, &before))
		return -1;
	work();
	if (ioctl(device, TASKPMU_IOC_READ, &after))
		return -1;
	return after.count[0] - before.count[0];
}

TEST(a_thread_reads_itself)
{
	int device = open("/dev/" TASKPMU_DEVICE_NAME, O_RDONLY);
	struct taskpmu_self self;
	int64_t shorter;

	ASSERT_EQ(0, start());
	ASSERT_EQ(0, ioctl(device, TASKPMU_IOC_READ, &self));
	EXPECT_EQ(u64(in_message(answer, TASKPMU_A_SET_ID)), self.set_id);
	EXPECT_EQ(1, self.nr_counts);
	EXPECT_EQ(0, self.gap | self.partial);
	shorter = self_read(device, one_million);
	EXPECT_EQ(shorter + MILLION, self_read(device, two_million));

	begin(TASKPMU_CMD_GET, NLM_F_ACK);
	mnl_attr_put_u32(request, TASKPMU_A_PID, getpid());
	ASSERT_EQ(0, call());
	EXPECT_EQ(3, (instructions(in_message(answer, TASKPMU_A_ROW)) - self.count[0]) / MILLION);
}

TEST_HARNESS_MAIN
