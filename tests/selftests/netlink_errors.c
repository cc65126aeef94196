// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each error that <linux/taskpmu.h> documents, but those of permission and of a
 * full pool: see share_guards.c and limits.c.
 *
 * ci: --arch arm64
 * stress: --arch arm64 --kernel rt
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "kselftest_harness.h"

#include "lib/life.h"
#include "lib/wire.h"

#define NO_SUCH_PID 4000000
#define UNKNOWN	    200

/* The module's errors come with a sentence. */
#define EXPECT_REFUSED(error, call)              \
	do {                                     \
		EXPECT_EQ(error, call);          \
		EXPECT_STRNE("", self->a->text); \
	} while (0)

FIXTURE(nl)
{
	struct wire *a, *b;
};

FIXTURE_SETUP(nl)
{
	life_reset();
	self->a = wire_open();
	self->b = wire_open();
}

FIXTURE_TEARDOWN(nl)
{
}

static uint32_t put_hardware(struct wire *wire, uint64_t config)
{
	return wire_put_event(wire, TASKPMU_MODE_USER, PERF_TYPE_HARDWARE, config);
}

static int start_cycles(struct wire *wire)
{
	wire_begin(wire, TASKPMU_CMD_START);
	put_hardware(wire, PERF_COUNT_HW_CPU_CYCLES);
	return wire_call(wire);
}

static int start_with(struct wire *wire, enum taskpmu_attr flag)
{
	wire_begin(wire, TASKPMU_CMD_START);
	wire_put_flag(wire, flag);
	return wire_call(wire);
}

static int dump_by(struct wire *wire, uint32_t by)
{
	mnl_attr_put_u32(wire_begin(wire, TASKPMU_CMD_DUMP), TASKPMU_A_BY, by);
	return wire_call(wire);
}

TEST_F(nl, keeping_other_events_is_busy)
{
	uint32_t offset;

	ASSERT_EQ(0, start_cycles(self->b));
	ASSERT_EQ(0, start_with(self->b, TASKPMU_A_KEEP));
	wire_begin(self->a, TASKPMU_CMD_START);
	wire_put_flag(self->a, TASKPMU_A_KEEP);
	put_hardware(self->a, PERF_COUNT_HW_CPU_CYCLES);
	offset = put_hardware(self->a, PERF_COUNT_HW_INSTRUCTIONS);
	EXPECT_REFUSED(EBUSY, wire_call(self->a));
	EXPECT_EQ(offset, self->a->offset);

	EXPECT_EQ(1, life_status()->nr_events);
	ASSERT_EQ(1, life_status()->nr_named_users);
	EXPECT_EQ(getpid(), life_status()->users[0]->pid);
	EXPECT_EQ(0, start_cycles(self->a));
}

TEST_F(nl, join_needs_a_set)
{
	EXPECT_REFUSED(ESRCH, start_with(self->a, TASKPMU_A_JOIN));
	EXPECT_EQ(0, life_status()->set_id);
}

TEST_F(nl, events_that_cannot_be_counted)
{
	static const struct {
		uint32_t type;
		uint64_t config;
		int error;
	} cases[] = {
		{ PERF_TYPE_HARDWARE, 99, ENOENT },
		{ PERF_TYPE_HW_CACHE, 0xffffff, ENOENT },
		{ 12345, 0, ENOENT },
#ifdef __aarch64__
		/* perf takes L1D_CACHE_ALLOCATE, but the emulated core's PMCEID does not list it. */
		{ PERF_TYPE_RAW, 0x1f, ENOENT },
#endif
		{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, EOPNOTSUPP },
		{ PERF_TYPE_TRACEPOINT, 1, EOPNOTSUPP },
		{ PERF_TYPE_BREAKPOINT, 0, EOPNOTSUPP },
	};
	uint32_t offset;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		/* The set puts user-mode events first; the offset must still be the request's. */
		wire_begin(self->a, TASKPMU_CMD_START);
		offset = wire_put_event(self->a, TASKPMU_MODE_KERNEL, cases[i].type,
					cases[i].config);
		put_hardware(self->a, PERF_COUNT_HW_CPU_CYCLES);
		EXPECT_REFUSED(cases[i].error, wire_call(self->a));
		EXPECT_EQ(offset, self->a->offset);
		EXPECT_EQ(0, life_status()->set_id);
	}
}

/* The most events that a set can have. The PMU ignores the bits in which these differ. */
static int count_counters(void)
{
	for (int count = 1; count <= TASKPMU_MAX_EVENTS; count++) {
		struct wire *trial = wire_open();
		uint32_t last = 0;
		int err;

		wire_begin(trial, TASKPMU_CMD_START);
		for (int i = 0; i < count; i++)
			last = wire_put_event(trial, TASKPMU_MODE_USER, PERF_TYPE_RAW, i << 16);
		err = wire_call(trial);
		if (err) {
			REQUIRE(err == ENOSPC && trial->offset == last && *trial->text);
			return count - 1;
		}
		wire_close(trial);
	}
	errx(1, "this PMU has too many counters");
}

TEST_F(nl, no_free_counter_and_a_refusal_keeps_none)
{
	int counters = count_counters();

	EXPECT_LE(4, counters);
	EXPECT_EQ(counters, count_counters());
}

TEST_F(nl, start_while_the_machine_suspends)
{
	/* While this is open, the kernel has announced a hibernation. */
	int snapshot = open("/dev/snapshot", O_RDONLY);

	if (snapshot < 0)
		SKIP(return, "this kernel cannot hibernate");
	EXPECT_REFUSED(EAGAIN, start_cycles(self->a));
	close(snapshot);
	EXPECT_EQ(0, start_cycles(self->a));
}

TEST_F(nl, malformed_starts)
{
	struct wire *a = self->a;
	struct nlattr *event;
	char name[TASKPMU_EVENT_NAME_SIZE + 1] = {};

	EXPECT_REFUSED(EINVAL, start_with(a, TASKPMU_A_SHARE));

	mnl_attr_put_u32(wire_begin(a, TASKPMU_CMD_START), TASKPMU_A_CPU, rig_nr_cpus());
	EXPECT_REFUSED(EINVAL, wire_call(a));

	wire_begin(a, TASKPMU_CMD_START);
	for (int i = 0; i <= TASKPMU_MAX_EVENTS; i++)
		put_hardware(a, PERF_COUNT_HW_CPU_CYCLES);
	EXPECT_REFUSED(EINVAL, wire_call(a));

	for (uint32_t modes = 0; modes <= 4; modes += 4) {
		wire_begin(a, TASKPMU_CMD_START);
		wire_put_event(a, modes, PERF_TYPE_HARDWARE, 0);
		EXPECT_REFUSED(ERANGE, wire_call(a));
	}

	for (int count = 0; count <= TASKPMU_MAX_ENCODINGS + 1;
	     count += TASKPMU_MAX_ENCODINGS + 1) {
		event = mnl_attr_nest_start(wire_begin(a, TASKPMU_CMD_START), TASKPMU_A_EVENT);
		mnl_attr_put_u32(a->request, TASKPMU_A_EVENT_MODES, TASKPMU_MODE_USER);
		for (int i = 0; i < count; i++)
			mnl_attr_put(a->request, TASKPMU_A_EVENT_ENCODING | NLA_F_NESTED, 0, "");
		mnl_attr_nest_end(a->request, event);
		EXPECT_REFUSED(EINVAL, wire_call(a));
	}

	wire_begin(a, TASKPMU_CMD_START);
	event = (void *)a->request + put_hardware(a, PERF_COUNT_HW_CPU_CYCLES);
	mnl_attr_put_strz(a->request, TASKPMU_A_EVENT_NAME, memset(name, 'x', sizeof(name) - 1));
	mnl_attr_nest_end(a->request, event);
	EXPECT_REFUSED(EINVAL, wire_call(a));

	wire_begin(a, TASKPMU_CMD_START);
	event = (void *)a->request + put_hardware(a, PERF_COUNT_HW_CPU_CYCLES);
	event->nla_type &= ~NLA_F_NESTED;
	EXPECT_REFUSED(EINVAL, wire_call(a));

	EXPECT_EQ(0, life_status()->set_id);
}

TEST_F(nl, malformed_allow_lists)
{
	static const struct {
		bool share;
		uint32_t modes, count;
	} cases[] = {
		{ false, TASKPMU_MODE_USER, 1 },
		{ true, TASKPMU_MODE_KERNEL, 1 },
		{ true, TASKPMU_MODE_USER | TASKPMU_MODE_KERNEL, 1 },
		{ true, TASKPMU_MODE_USER, TASKPMU_MAX_ALLOWED + 1 },
	};
	uint32_t offset = 0;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		wire_begin(self->a, TASKPMU_CMD_START);
		wire_put_flag(self->a, TASKPMU_A_KEEP);
		if (cases[i].share)
			wire_put_flag(self->a, TASKPMU_A_SHARE);
		for (uint32_t n = 0; n < cases[i].count; n++)
			offset = wire_put_allowed(self->a, cases[i].modes, PERF_TYPE_RAW, n);
		EXPECT_REFUSED(EINVAL, wire_call(self->a));
		EXPECT_EQ(offset, self->a->offset);
	}
	EXPECT_EQ(0, life_status()->set_id);
}

TEST_F(nl, totals_need_a_kept_set_and_no_watch)
{
	struct wire *a = self->a;

	ASSERT_EQ(0, start_cycles(a));
	EXPECT_REFUSED(ESRCH, dump_by(a, TASKPMU_BY_USER));
	ASSERT_EQ(0, start_with(a, TASKPMU_A_KEEP));
	EXPECT_EQ(0, dump_by(a, TASKPMU_BY_USER));
	EXPECT_EQ(0, a->nr_tasks[TASKPMU_STATE_LIVE]);
	EXPECT_EQ(ERANGE, dump_by(a, TASKPMU_BY_PAST_NAME + 1));

	mnl_attr_put_u32(wire_begin(a, TASKPMU_CMD_DUMP), TASKPMU_A_BY, TASKPMU_BY_USER);
	wire_put_flag(a, TASKPMU_A_EXITED_ONLY);
	EXPECT_REFUSED(EINVAL, wire_call(a));
	ASSERT_EQ(0, wire_watch(a, TASKPMU_SCOPE_ALL, 0));
	EXPECT_REFUSED(EINVAL, dump_by(a, TASKPMU_BY_USER));
	EXPECT_REFUSED(EALREADY, start_with(a, TASKPMU_A_SPLIT));
}

TEST_F(nl, every_command_rejects_attributes_that_are_not_its_own)
{
	static const int types[] = { TASKPMU_A_UNSPEC, TASKPMU_A_DIRECT, UNKNOWN };

	ASSERT_EQ(0, start_with(self->a, TASKPMU_A_KEEP));
	for (int cmd = TASKPMU_CMD_STATUS; cmd <= TASKPMU_CMD_MAX; cmd++) {
		for (size_t i = 0; cmd != TASKPMU_CMD_EXITED && i < ARRAY_SIZE(types); i++) {
			wire_begin(self->a, cmd);
			if (cmd == TASKPMU_CMD_WATCH)
				mnl_attr_put_u32(self->a->request, TASKPMU_A_SCOPE, 0);
			if (cmd == TASKPMU_CMD_GET)
				mnl_attr_put_u32(self->a->request, TASKPMU_A_PID, getpid());
			wire_put_flag(self->a, types[i]);
			EXPECT_EQ(EINVAL, wire_call(self->a))
			TH_LOG("command %d, attribute %d", cmd, types[i]);
		}
	}
	EXPECT_TRUE(life_status()->kept);
}

TEST_F(nl, unknown_commands)
{
	EXPECT_EQ(EOPNOTSUPP, wire_bare(self->a, TASKPMU_CMD_UNSPEC));
	EXPECT_EQ(EOPNOTSUPP, wire_bare(self->a, TASKPMU_CMD_EXITED));
	EXPECT_EQ(EOPNOTSUPP, wire_bare(self->a, UNKNOWN));
	wire_begin(self->a, TASKPMU_CMD_DUMP)->nlmsg_flags = NLM_F_REQUEST;
	EXPECT_EQ(EOPNOTSUPP, wire_call(self->a));
	wire_begin(self->a, TASKPMU_CMD_START)->nlmsg_flags |= NLM_F_DUMP;
	EXPECT_EQ(EOPNOTSUPP, wire_call(self->a));
}

TEST_F(nl, stop)
{
	EXPECT_REFUSED(ESRCH, wire_bare(self->a, TASKPMU_CMD_STOP));
	ASSERT_EQ(0, start_cycles(self->b));
	EXPECT_REFUSED(EBUSY, wire_bare(self->a, TASKPMU_CMD_STOP));
	ASSERT_EQ(0, start_with(self->b, TASKPMU_A_KEEP));
	EXPECT_EQ(0, wire_bare(self->a, TASKPMU_CMD_STOP));
	EXPECT_EQ(NULL, wire_attr(self->a->first, TASKPMU_A_KEEP));

	EXPECT_EQ(0, wire_get(self->b, getpid()));
	wire_close(self->b);
	EXPECT_EQ(0, life_status()->set_id);
}

TEST_F(nl, only_users_may_read)
{
	for (int with_set = 0; with_set < 2; with_set++) {
		EXPECT_REFUSED(ENOTCONN, wire_watch(self->a, TASKPMU_SCOPE_ALL, 0));
		EXPECT_REFUSED(ENOTCONN, wire_get(self->a, getpid()));
		EXPECT_REFUSED(ENOTCONN, wire_bare(self->a, TASKPMU_CMD_DUMP));
		EXPECT_EQ(0, self->a->nr_messages);
		ASSERT_EQ(0, start_cycles(self->b));
	}
}

TEST_F(nl, watch_and_get)
{
	struct wire *a = self->a;

	ASSERT_EQ(0, start_cycles(a));
	EXPECT_REFUSED(EINVAL, wire_bare(a, TASKPMU_CMD_WATCH));
	EXPECT_REFUSED(EINVAL, wire_watch(a, TASKPMU_SCOPE_ALL, 1));
	EXPECT_REFUSED(ERANGE, wire_watch(a, TASKPMU_SCOPE_THREAD + 1, 1));
	EXPECT_REFUSED(EINVAL, wire_get(a, 0));
	EXPECT_REFUSED(ESRCH, wire_get(a, NO_SUCH_PID));
	EXPECT_REFUSED(ESRCH, wire_get(a, -1));
	for (int scope = TASKPMU_SCOPE_COMMAND; scope <= TASKPMU_SCOPE_THREAD; scope++) {
		EXPECT_REFUSED(EINVAL, wire_watch(a, scope, 0));
		EXPECT_REFUSED(ESRCH, wire_watch(a, scope, NO_SUCH_PID));
	}
	/* None of those has left a watch behind. */
	EXPECT_EQ(0, wire_watch(a, TASKPMU_SCOPE_ALL, 0));
}

TEST_F(nl, only_processes_and_threads_can_be_added_to_a_watch)
{
	ASSERT_EQ(0, start_cycles(self->b));
	for (int first = TASKPMU_SCOPE_ALL; first <= TASKPMU_SCOPE_THREAD; first++) {
		struct wire *wire = wire_open();

		ASSERT_EQ(0, start_cycles(wire));
		ASSERT_EQ(0, wire_watch(wire, first, first ? getpid() : 0));
		for (int next = TASKPMU_SCOPE_ALL; next <= TASKPMU_SCOPE_THREAD; next++)
			EXPECT_EQ(next == first && first >= TASKPMU_SCOPE_PROCESS ? 0 : EALREADY,
				  wire_watch(wire, next, next ? 1 : 0));
		wire_close(wire);
	}
}

TEST_F(nl, the_self_read)
{
	int device = open("/dev/" TASKPMU_DEVICE_NAME, O_RDONLY);
	struct taskpmu_self totals;

	EXPECT_EQ(ESRCH, ioctl(device, TASKPMU_IOC_READ, &totals) ? errno : 0);
	ASSERT_EQ(0, start_cycles(self->a));
	EXPECT_EQ(ENOTTY, ioctl(device, TASKPMU_IOC_READ + 1, &totals) ? errno : 0);
	EXPECT_EQ(EFAULT, ioctl(device, TASKPMU_IOC_READ, NULL) ? errno : 0);

	memset(&totals, 0xff, sizeof(totals));
	ASSERT_EQ(0, ioctl(device, TASKPMU_IOC_READ, &totals));
	EXPECT_EQ(life_status()->set_id, totals.set_id);
	EXPECT_EQ(1, totals.nr_counts);
	EXPECT_EQ(0, totals.reserved);
	EXPECT_EQ(UINT64_MAX, totals.count[1]);

	EXPECT_EQ(EFAULT, ioctl(device, TASKPMU_IOC_READ_FLAGS, NULL) ? errno : 0);
	EXPECT_EQ(EFAULT, ioctl(device, TASKPMU_IOC_BIND, NULL) ? errno : 0);

	/* The descriptor does not keep the set. */
	wire_close(self->a);
	EXPECT_EQ(ESRCH, ioctl(device, TASKPMU_IOC_READ, &totals) ? errno : 0);
}

TEST_HARNESS_MAIN
