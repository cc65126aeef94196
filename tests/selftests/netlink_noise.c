// SPDX-License-Identifier: GPL-2.0-only
/*
 * Malformed and out-of-order requests get errors, and disturb neither the kernel
 * nor another client. They go to our own family only. $SEED picks the sequence.
 *
 * ci: --arch arm64
 * stress: --arch arm64 --append LONG=1
 * timeout: 3000
 */
#include <linux/perf_event.h>

#include "kselftest_harness.h"

#include "lib/life.h"
#include "lib/wire.h"

#define SOCKETS	  4
#define MAX_ERRNO 134

struct noise {
	struct wire *wires[SOCKETS];
	uid_t users[SOCKETS];
	pid_t task; /* USER's */
	unsigned int accepted[__TASKPMU_CMD_MAX], errors[MAX_ERRNO], nr_refused;
};

static bool one_in(uint32_t odds)
{
	return !life_below(odds);
}

/* Mostly @usual, and otherwise a value at an edge, or any. */
static uint64_t value(uint64_t usual)
{
	static const uint64_t edges[] = { 0, 1, 4, 64, 8192, INT32_MAX, UINT32_MAX, UINT64_MAX };

	if (!one_in(8))
		return usual;
	return one_in(3) ? life_random() : edges[life_below(ARRAY_SIZE(edges))] + life_below(2);
}

static void put_bytes(struct nlmsghdr *request, uint16_t type, size_t size)
{
	char bytes[128];

	for (size_t i = 0; i < size; i++)
		bytes[i] = one_in(32) ? 0 : life_below(256);
	if (size && !one_in(4))
		bytes[size - 1] = 0;
	mnl_attr_put(request, type, size, bytes);
}

static void put_stray(struct nlmsghdr *request)
{
	static const uint16_t flags[] = { 0, 0, NLA_F_NESTED, NLA_F_NET_BYTEORDER };

	if (one_in(24))
		put_bytes(request, value(life_below(TASKPMU_A_MAX + 3)) | flags[life_below(4)],
			  life_below(13));
}

static void put_event(struct nlmsghdr *request, enum taskpmu_attr type)
{
	struct nlattr *event = mnl_attr_nest_start(request, type), *encoding;

	if (one_in(2))
		put_bytes(request, TASKPMU_A_EVENT_NAME, life_below(TASKPMU_EVENT_NAME_SIZE + 4));
	if (!one_in(32))
		mnl_attr_put_u32(request, TASKPMU_A_EVENT_MODES, value(1 + life_below(3)));
	for (int left = one_in(8) ? life_below(TASKPMU_MAX_ENCODINGS + 2) : 1; left; left--) {
		encoding = mnl_attr_nest_start(request, TASKPMU_A_EVENT_ENCODING);
		mnl_attr_put_u32(request, TASKPMU_A_ENCODING_TYPE,
				 value(one_in(4) ? life_below(12) : PERF_TYPE_RAW));
		for (int id = TASKPMU_A_ENCODING_CONFIG; id <= TASKPMU_A_ENCODING_MAX; id++) {
			if (one_in(2))
				mnl_attr_put_u64(request, id, value(0));
		}
		put_stray(request);
		mnl_attr_nest_end(request, encoding);
	}
	put_stray(request);
	mnl_attr_nest_end(request, event);
}

static void put_start(struct wire *wire)
{
	struct nlmsghdr *request = wire->request;

	if (one_in(16)) {
		for (int left = life_below(TASKPMU_MAX_EVENTS + 3); left; left--)
			wire_put_event(wire, 1 + life_below(3), PERF_TYPE_RAW, life_below(4) << 16);
	}
	for (int left = life_below(3); left; left--)
		put_event(request, TASKPMU_A_EVENT);
	if (one_in(8)) {
		wire_put_flag(wire, TASKPMU_A_KEEP);
		wire_put_flag(wire, TASKPMU_A_SHARE);
		for (int left = life_below(TASKPMU_MAX_ALLOWED + 8); left; left--)
			wire_put_allowed(wire, TASKPMU_MODE_USER, PERF_TYPE_RAW,
					 life_below(4) << 16);
	}
	if (one_in(16))
		put_event(request, TASKPMU_A_ALLOW);
	for (int flag = TASKPMU_A_SPLIT; flag <= TASKPMU_A_RESERVE; flag++) {
		if (one_in(4))
			wire_put_flag(wire, flag);
	}
	for (int left = one_in(6) ? life_below(4) : 0; left; left--)
		mnl_attr_put_u32(request, TASKPMU_A_CPU, value(life_below(4)));
	for (int flag = TASKPMU_A_JOIN; flag <= TASKPMU_A_SHARE; flag++) {
		if (one_in(3))
			wire_put_flag(wire, flag);
	}
}

static void put_attributes(const struct noise *noise, struct wire *wire, int cmd)
{
	const pid_t pids[] = { getpid(), noise->task, noise->task, 1, life_below(200) };

	put_stray(wire->request);
	if (cmd == TASKPMU_CMD_START)
		put_start(wire);
	if (cmd == TASKPMU_CMD_WATCH && !one_in(16))
		mnl_attr_put_u32(wire->request, TASKPMU_A_SCOPE, value(life_below(4)));
	if ((cmd == TASKPMU_CMD_WATCH || cmd == TASKPMU_CMD_GET) && !one_in(4))
		mnl_attr_put_u32(wire->request, TASKPMU_A_PID,
				 value(pids[life_below(ARRAY_SIZE(pids))]));
	for (int flag = TASKPMU_A_NO_IPI; flag <= TASKPMU_A_EXITED_ONLY; flag++) {
		if (cmd == TASKPMU_CMD_DUMP && one_in(2))
			wire_put_flag(wire, flag);
	}
	if (cmd == TASKPMU_CMD_DUMP && one_in(4))
		wire_put_flag(wire, TASKPMU_A_ORIGIN);
	if (cmd == TASKPMU_CMD_DUMP && one_in(4))
		wire_put_flag(wire, TASKPMU_A_EVICTION);
	if (cmd == TASKPMU_CMD_DUMP && one_in(3))
		mnl_attr_put_u32(wire->request, TASKPMU_A_BY, value(life_below(4)));
	put_stray(wire->request);
}

/* Netlink's own header keeps its type and a true length, so nothing reaches another family. */
static void damage(struct nlmsghdr *request)
{
	uint8_t *payload = mnl_nlmsg_get_payload(request);
	size_t size = mnl_nlmsg_get_payload_len(request);

	switch (life_below(4)) {
	case 0:
		request->nlmsg_len -= life_below(size + 1);
		break;
	case 1:
		request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | life_below(0x1000);
		break;
	case 2:
		/* Where an attribute's length may be. */
		*(uint16_t *)(payload + life_below(size / 4) * 4) = value(life_below(size + 8));
		break;
	default:
		for (int left = 1 + life_below(3); left; left--)
			payload[life_below(size)] ^= 1 << life_below(8);
	}
}

static void count_result(struct noise *noise, const struct wire *wire, int cmd, int error)
{
	/* These would mean a reply that does not fit, or an errno of the kernel's own. */
	if (error < 0 || error >= MAX_ERRNO || error == EMSGSIZE || error == EFAULT)
		errx(1, "command %d gave error %d: %s", cmd, error, wire->text);
	noise->errors[error]++;
	noise->nr_refused += !!error;
	if (!error && cmd < __TASKPMU_CMD_MAX)
		noise->accepted[cmd]++;
}

static void reopen(struct noise *noise, int i)
{
	if (noise->wires[i])
		wire_close(noise->wires[i]);
	noise->users[i] = one_in(3) ? USER : ROOT;
	life_act_as(noise->users[i]);
	noise->wires[i] = wire_open();
}

static void send_one(struct noise *noise)
{
	int i = life_below(SOCKETS), cmd = 1 + life_below(TASKPMU_CMD_MAX);
	struct wire *wire = noise->wires[i];

	if (cmd == TASKPMU_CMD_EXITED)
		cmd = TASKPMU_CMD_START;
	/* To start and end a set takes many grace periods, so both are rare. */
	if (cmd == TASKPMU_CMD_STOP && !one_in(8))
		cmd = one_in(4) ? life_below(256) : TASKPMU_CMD_START;
	life_act_as(one_in(16) ? noise->users[life_below(SOCKETS)] : noise->users[i]);
	wire_begin(wire, cmd);
	put_attributes(noise, wire, cmd);
	if (one_in(2))
		damage(wire->request);
	cmd = ((struct genlmsghdr *)mnl_nlmsg_get_payload(wire->request))->cmd;
	wire_send(wire);

	if (!one_in(100)) {
		count_result(noise, wire, cmd, wire_receive(wire));
		return;
	}
	/* Repeat it with the answer unread, and hang up. */
	wire_send(wire);
	reopen(noise, i);
}

static void close_all(struct noise *noise)
{
	for (int i = 0; i < SOCKETS; i++) {
		wire_close(noise->wires[i]);
		noise->wires[i] = NULL;
	}
	life_act_as(ROOT);
}

static void make_noise(struct noise *noise, long count)
{
	noise->task = life_spawn(USER, "sleep", "100000");
	kill(noise->task, SIGCONT);
	for (int i = 0; i < SOCKETS; i++)
		reopen(noise, i);
	while (count--)
		send_one(noise);
	close_all(noise);
	life_kill(noise->task);
}

static void expect_variety(const struct noise *noise, long count)
{
	static const int errors[] = { EPERM, EINVAL, ERANGE, EBUSY, ESRCH, ENOTCONN, EALREADY };

	printf("# %ld requests, %u refused:", count, noise->nr_refused);
	for (int error = 1; error < MAX_ERRNO; error++) {
		if (noise->errors[error])
			printf(" %s %u", strerrorname_np(error), noise->errors[error]);
	}
	printf("\n");
	fflush(stdout);
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		REQUIRE(noise->errors[errors[i]]);
	for (int cmd = TASKPMU_CMD_STATUS; cmd <= TASKPMU_CMD_MAX; cmd++)
		REQUIRE(noise->accepted[cmd] || cmd == TASKPMU_CMD_EXITED);
	REQUIRE(noise->nr_refused > count / 2);
}

TEST(while_sets_come_and_go)
{
	const long rounds = life_size(20, 500), count = 100;
	struct noise noise = {};

	for (int i = 0; i < rounds; i++) {
		life_reset();
		make_noise(&noise, count);
	}
	expect_variety(&noise, rounds * count);

	/* Let the last places in the queue lapse. */
	sleep(2);
	life_reset();
	rig_start(LIFE_EVENTS);
	rig_increment(123);
	EXPECT_EQ(123, rig_task(rig_window(), getpid())->own.count[0]);
}

TEST(beside_a_client_whose_counts_stay_exact)
{
	const long rounds = life_size(6, 100), count = 500;
	const struct taskpmu_snapshot *window;
	struct noise noise = {};

	life_reset();
	rig_start(LIFE_EVENTS);
	for (int i = 0; i < rounds; i++) {
		life_keep(LIFE_EVENTS, TASKPMU_START_SHARE);
		rig_increment(i + 1);
		make_noise(&noise, count);
		window = rig_window();
		ASSERT_EQ(i + 1, rig_task(window, getpid())->own.count[0]);
		ASSERT_TRUE(rig_balanced(window));
	}
	expect_variety(&noise, rounds * count);
	EXPECT_EQ(1, life_status()->nr_users);
}

int main(int argc, char **argv)
{
	life_seed(0);
	rig_shell("modprobe sw_incr");
	return test_harness_run(argc, argv);
}
