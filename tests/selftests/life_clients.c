// SPDX-License-Identifier: GPL-2.0-only
/*
 * Clients and tasks that come and go at once: each dump is a true cut.
 *
 * ci: --arch arm64 --smp 4
 * stress: --arch arm64 --smp 4 --append LONG=1
 * timeout: 1500
 */
#include <sys/prctl.h>

#include "kselftest_harness.h"

#include "lib/life.h"
#include "lib/wire.h"

#define CLIENTS	 8
#define CHURNERS 3
#define MAX_IDS	 (1 << 20)

/* Join or start the set, count one child, and leave. */
static void visit(uint64_t amount, enum taskpmu_scope scope)
{
	pid_t child = life_incrementer(amount);
	struct taskpmu *handle = life_watch(LIFE_EVENTS, scope, child);
	struct taskpmu_snapshot *dump;

	life_finish(child);
	dump = life_dump(handle);
	REQUIRE(rig_task(dump, child)->own.count[0] == amount);
	REQUIRE(rig_task(dump, child)->state == TASKPMU_STATE_EXITED);
	if (scope != TASKPMU_SCOPE_ALL)
		REQUIRE(rig_sum(dump, TASKPMU_KIND_TASK, "*", 0).rows == 1);
	taskpmu_snapshot_free(dump);
	taskpmu_free(handle);
}

TEST(eight_clients_start_join_dump_and_leave_at_once)
{
	static const enum taskpmu_scope scopes[] = { TASKPMU_SCOPE_ALL, TASKPMU_SCOPE_PROCESS,
						     TASKPMU_SCOPE_THREAD };
	pid_t clients[CLIENTS];

	/* In waves, so that all of them race to start the set, and to end it. */
	for (int wave = 0; wave < life_size(3, 12); wave++) {
		for (int i = 0; i < CLIENTS; i++) {
			clients[i] = rig_fork();
			if (clients[i])
				continue;
			raise(SIGSTOP);
			for (int round = 0; round < 3; round++)
				visit(100 * i + round + 1, scopes[(i + round) % 3]);
			_exit(0);
		}
		for (int i = 0; i < CLIENTS; i++)
			life_await_stop(clients[i]);
		for (int i = 0; i < CLIENTS; i++)
			kill(clients[i], SIGCONT);
		for (int i = 0; i < CLIENTS; i++)
			rig_reap(clients[i]);
		ASSERT_EQ(0, life_status()->set_id);
	}
}

struct churn {
	volatile bool stop;
	uint64_t children[CHURNERS];
};

static pid_t start_churner(struct churn *churn, int index)
{
	pid_t churner = rig_fork(), child;

	if (churner)
		return churner;
	for (; !churn->stop; churn->children[index]++) {
		child = rig_fork();
		if (!child) {
			prctl(PR_SET_NAME, "brief");
			rig_increment(3);
			_exit(0);
		}
		rig_reap(child);
	}
	_exit(0);
}

/* What the dumps so far have shown of each serial number. */
struct history {
	enum __attribute__((packed)) { UNSEEN, LIVE, ENDED } state[MAX_IDS];
	uint64_t time_ns[MAX_IDS];
	uint64_t last_id, nr_live, nr_brief;
};

static void check_cut(struct history *seen, const struct taskpmu_snapshot *dump)
{
	uint64_t nr_live = 0, nr_known = 0, previous = 0;
	bool first = !seen->last_id;

	rig_for_each_row(row, dump) {
		if (row->kind != TASKPMU_KIND_TASK)
			continue;
		/* None twice, in one dump or after its final row. */
		REQUIRE(row->id > previous && row->id < MAX_IDS && seen->state[row->id] != ENDED);
		previous = row->id;
		/* None missing: new serial numbers have no holes. */
		if (seen->state[row->id] == UNSEEN) {
			REQUIRE(first || row->id == seen->last_id + 1);
			seen->last_id = row->id;
		}
		nr_known += seen->state[row->id] == LIVE;
		REQUIRE(row->own.time_ns >= seen->time_ns[row->id]);
		seen->time_ns[row->id] = row->own.time_ns;

		seen->state[row->id] = row->state == TASKPMU_STATE_EXITED ? ENDED : LIVE;
		nr_live += seen->state[row->id] == LIVE;
		if (row->state == TASKPMU_STATE_EXITED && !strcmp(row->name, "brief")) {
			REQUIRE(row->own.count[0] == 3);
			seen->nr_brief++;
		}
	}
	REQUIRE(nr_known == seen->nr_live);
	seen->nr_live = nr_live;
}

static void dump_under_churn(unsigned int flags)
{
	struct taskpmu *handle = life_watch(LIFE_EVENTS, TASKPMU_SCOPE_ALL, 0);
	struct history *seen = life_shared(sizeof(*seen));
	struct churn *churn = life_shared(sizeof(*churn));
	struct taskpmu_snapshot *last = life_dump(handle), *dump, *window;
	uint64_t nr_children = 0;
	pid_t churners[CHURNERS];

	check_cut(seen, last);
	for (int i = 0; i < CHURNERS; i++)
		churners[i] = start_churner(churn, i);
	for (int i = 0; i < life_size(40, 200) || seen->nr_brief < life_size(100, 600); i++) {
		REQUIRE(!taskpmu_dump(handle, flags, &dump));
		check_cut(seen, dump);
		REQUIRE(!taskpmu_window(last, dump, &window));
		REQUIRE(flags || rig_balanced(window));
		taskpmu_snapshot_free(window);
		taskpmu_snapshot_free(last);
		last = dump;
	}
	churn->stop = true;
	for (int i = 0; i < CHURNERS; i++) {
		rig_reap(churners[i]);
		nr_children += churn->children[i];
	}
	check_cut(seen, life_dump(handle));
	REQUIRE(seen->nr_brief == nr_children);
}

TEST(dumps_under_fork_and_exit)
{
	dump_under_churn(0);
}

TEST(quiet_dumps_under_fork_and_exit)
{
	dump_under_churn(TASKPMU_DUMP_NO_IPI);
}

TEST(sets_that_start_under_fork_and_exit_miss_no_task)
{
	struct churn *churn = life_shared(sizeof(*churn));
	pid_t churners[CHURNERS];

	for (int i = 0; i < CHURNERS; i++)
		churners[i] = start_churner(churn, i);
	for (int i = 0; i < life_size(4, 20); i++) {
		struct taskpmu *handle = life_join(LIFE_EVENTS);
		struct taskpmu_snapshot *dump = life_dump(handle);

		EXPECT_EQ(0, dump->nr_untracked);
		EXPECT_EQ(0, rig_sum(dump, TASKPMU_KIND_UNTRACKED, "*", 0).count);
		EXPECT_TRUE(rig_balanced(dump));
		taskpmu_snapshot_free(dump);
		taskpmu_free(handle);
	}
	churn->stop = true;
	for (int i = 0; i < CHURNERS; i++)
		rig_reap(churners[i]);
}

/* A dump is read in parts of some kilobytes, and the kernel makes the next one on demand. */
TEST(a_dump_that_is_read_late_is_the_cut_of_its_request)
{
	struct taskpmu *handle = life_join(LIFE_EVENTS);
	struct wire *slow = wire_open();
	pid_t children[100];

	ASSERT_EQ(0, wire_bare(slow, TASKPMU_CMD_START));
	for (size_t i = 0; i < ARRAY_SIZE(children); i++) {
		children[i] = life_incrementer(1);
		ASSERT_EQ(0, wire_watch(slow, TASKPMU_SCOPE_THREAD, children[i]));
	}
	wire_begin(slow, TASKPMU_CMD_DUMP);
	wire_send(slow);

	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		life_finish(children[i]);
	/* It holds up nobody. */
	life_dump(handle);

	ASSERT_EQ(0, wire_receive(slow));
	EXPECT_EQ(ARRAY_SIZE(children), slow->nr_tasks[TASKPMU_STATE_LIVE]);
	EXPECT_EQ(0, slow->nr_tasks[TASKPMU_STATE_EXITED]);
	ASSERT_EQ(0, wire_bare(slow, TASKPMU_CMD_DUMP));
	EXPECT_EQ(ARRAY_SIZE(children), slow->nr_tasks[TASKPMU_STATE_EXITED]);

	/* To leave in the middle of a dump is as good as any other way. */
	wire_begin(slow, TASKPMU_CMD_DUMP);
	wire_send(slow);
	wire_close(slow);
	taskpmu_free(handle);
	EXPECT_EQ(0, life_status()->set_id);
}

int main(int argc, char **argv)
{
	rig_shell("modprobe sw_incr");
	return test_harness_run(argc, argv);
}
