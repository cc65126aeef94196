// SPDX-License-Identifier: GPL-2.0-only
/* The library against an older and a newer module, played by stand-ins for its socket calls. */
#include <errno.h>
#include <sys/socket.h>

#include "../../user/lib/client.h"
#include "kselftest_harness.h"

#define FAMILY 99
#define FUTURE 200 /* an attribute and a kind of row that do not exist yet */

static bool module_is_old;
static char replies[4096] __attribute__((aligned(8)));
static size_t replies_size;

static struct nlmsghdr *begin(const struct nlmsghdr *request, uint16_t type, size_t header)
{
	struct nlmsghdr *reply = mnl_nlmsg_put_header(replies + replies_size);

	reply->nlmsg_type = type;
	reply->nlmsg_seq = request->nlmsg_seq;
	mnl_nlmsg_put_extra_header(reply, header);
	return reply;
}

static void put_future_row(struct nlmsghdr *reply, enum taskpmu_kind kind)
{
	struct nlattr *row = mnl_attr_nest_start(reply, TASKPMU_A_ROW), *tally;

	mnl_attr_put_u64(reply, FUTURE, 1);
	mnl_attr_put_u32(reply, TASKPMU_A_ROW_KIND, kind);
	tally = mnl_attr_nest_start(reply, TASKPMU_A_ROW_OWN);
	mnl_attr_put_u32(reply, FUTURE, 1);
	mnl_attr_put_u64(reply, TASKPMU_A_TALLY_TIME_NS, 42);
	mnl_attr_nest_end(reply, tally);
	mnl_attr_nest_end(reply, row);
}

static void answer(const struct nlmsghdr *request, enum taskpmu_kind kind)
{
	struct nlmsghdr *reply = begin(request, request->nlmsg_type, GENL_HDRLEN);

	mnl_attr_put_strz(reply, FUTURE, "new");
	if (request->nlmsg_type == GENL_ID_CTRL)
		mnl_attr_put_u16(reply, CTRL_ATTR_FAMILY_ID, FAMILY);
	else if (request->nlmsg_flags & NLM_F_DUMP)
		put_future_row(reply, kind);
	else
		mnl_attr_put_strz(reply, TASKPMU_A_VERSION, "9.0.0");
	replies_size += reply->nlmsg_len;
}

ssize_t mnl_socket_sendto(const struct mnl_socket *socket, const void *data, size_t size)
{
	const struct nlmsghdr *request = data;
	bool refused = module_is_old && request->nlmsg_type == FAMILY;
	struct nlmsghdr *ack;

	replies_size = 0;
	if (!refused)
		answer(request, FUTURE);
	if (!refused && request->nlmsg_flags & NLM_F_DUMP)
		answer(request, TASKPMU_KIND_TASK);
	ack = begin(request, NLMSG_ERROR, sizeof(struct nlmsgerr));
	if (refused) {
		*(int *)mnl_nlmsg_get_payload(ack) = -EINVAL;
		mnl_attr_put_strz(ack, NLMSGERR_ATTR_MSG, "Unknown attribute type");
	}
	replies_size += ack->nlmsg_len;
	return size;
}

ssize_t recvfrom(int fd, void *restrict buffer, size_t size, int flags, __SOCKADDR_ARG sender,
		 socklen_t *restrict sender_size)
{
	memcpy(buffer, replies, replies_size);
	return replies_size;
}

TEST(an_older_module_is_named_as_the_cause)
{
	struct taskpmu *handle = taskpmu_new();

	module_is_old = true;
	EXPECT_EQ(-EPROTO, taskpmu_start(handle, NULL, 0, NULL, 0, TASKPMU_START_KEEP));
	EXPECT_NE(NULL, strstr(taskpmu_error(handle), "too old"));
	EXPECT_NE(NULL, strstr(taskpmu_error_fix(handle), "same version"));
	taskpmu_free(handle);
}

TEST(a_newer_module_works)
{
	struct taskpmu *handle = taskpmu_new();
	struct taskpmu_snapshot *snapshot;

	ASSERT_EQ(0, taskpmu_start(handle, NULL, 0, NULL, 0, 0));
	EXPECT_STREQ("9.0.0", taskpmu_joined(handle)->version);
	ASSERT_EQ(0, taskpmu_dump(handle, 0, &snapshot));
	ASSERT_EQ(2, snapshot->nr_rows);
	EXPECT_EQ(TASKPMU_KIND_TASK, snapshot->rows[0]->kind);
	EXPECT_EQ(42, snapshot->rows[0]->own.time_ns);
	taskpmu_snapshot_free(snapshot);
	taskpmu_free(handle);
}

TEST_HARNESS_MAIN
