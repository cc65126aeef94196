// SPDX-License-Identifier: GPL-2.0-only
/*
 * A user's task that is hidden for a while: its work is counted once, or flagged.
 *
 * arch: arm64
 * ci: --arch arm64
 * stress: --arch arm64 --kernel rt
 */
#include <sys/prctl.h>

#include "kselftest_harness.h"

#include "lib/life.h"

#define EVENT "instructions:u"
#define WORK  4000000
/* More than it takes to start this program three times. */
#define SLACK 1500000

#define EXPECT_WORK(times, count)                         \
	do {                                              \
		EXPECT_LE((times)*WORK, (count));         \
		EXPECT_GT((times)*WORK + SLACK, (count)); \
	} while (0)

static void work(void)
{
	unsigned long left = WORK / 2;

	asm volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(left) : : "cc");
}

/* The copies of this program follow a script, and hand the rest of it on at an exec. */
static int follow(const char *script)
{
	for (; *script; script++) {
		if (*script == 'w')
			work();
		else if (*script == 's')
			raise(SIGSTOP);
		else if (*script == '0' || *script == '1')
			prctl(PR_SET_DUMPABLE, *script - '0');
		else if (*script == 'R')
			return setuid(ROOT);
		else if (*script == 'L')
			return execl("./launcher", "launcher", script + 1, NULL);
		else if (*script == 'P' && !setuid(getuid()))
			return execl("./plain", "plain", script + 1, NULL);
		else
			return 1;
	}
	return 0;
}

static pid_t spawn(const char *script)
{
	life_reset();
	REQUIRE(!life_keep(EVENT, TASKPMU_START_SHARE));
	return life_spawn(USER, "./plain", script);
}

static pid_t advance(pid_t child)
{
	life_act_as(ROOT);
	kill(child, SIGCONT);
	return life_await_stop(child);
}

struct reader {
	uid_t uid;
	struct taskpmu *handle;
	struct taskpmu_snapshot *last;
};

static struct reader read_as(uid_t uid, enum taskpmu_scope scope, pid_t pid)
{
	struct taskpmu *handle;

	life_act_as(uid);
	handle = life_watch(EVENT, scope, pid);
	return (struct reader){ uid, handle, life_dump(handle) };
}

static const struct taskpmu_snapshot *next_window(struct reader *reader)
{
	struct taskpmu_snapshot *earlier = reader->last, *window;

	life_act_as(reader->uid);
	reader->last = life_dump(reader->handle);
	REQUIRE(!taskpmu_window(earlier, reader->last, &window));
	return window;
}

static const struct taskpmu_tally *next_tally(struct reader *reader, pid_t pid)
{
	return &rig_task(next_window(reader), pid)->own;
}

TEST(work_before_a_setuid_launcher_stays)
{
	pid_t pid = spawn("wwLwwwwPw");
	struct reader user = read_as(USER, TASKPMU_SCOPE_COMMAND, pid);
	struct reader root = read_as(ROOT, TASKPMU_SCOPE_COMMAND, pid);
	struct taskpmu_snapshot *totals;
	const struct taskpmu_tally *own;

	life_finish(pid);
	own = next_tally(&root, pid);
	EXPECT_WORK(7, own->count[0]);
	EXPECT_EQ(0, own->partial);

	own = next_tally(&user, pid);
	EXPECT_WORK(3, own->count[0]);
	EXPECT_EQ(TASKPMU_GAP_TIME | 1, own->partial);

	totals = life_dump(life_join(EVENT));
	EXPECT_EQ(own->count[0], rig_task(totals, pid)->own.count[0]);
	EXPECT_EQ(own->partial, rig_task(totals, pid)->own.partial);
}

TEST(a_task_that_ends_as_root_is_owned_up_to)
{
	pid_t pid = spawn("wLR");
	struct reader user = read_as(USER, TASKPMU_SCOPE_ALL, 0);
	uint64_t before = life_dump(life_join(EVENT))->nr_withheld;

	life_act_as(ROOT);
	life_finish(pid);
	/* Root's dump waits for the last switch. */
	life_dump(life_join(EVENT));
	EXPECT_EQ(1, next_window(&user)->nr_withheld);
	EXPECT_EQ(before + 1, life_dump(life_join(EVENT))->nr_withheld);
}

TEST(a_launcher_in_the_past_flags_no_later_watch)
{
	pid_t pid = spawn("wLwPsws");
	struct reader user = read_as(USER, TASKPMU_SCOPE_COMMAND, pid);
	const struct taskpmu_tally *own;

	advance(pid);
	/* The next watch gets this one's place. */
	taskpmu_free(user.handle);
	user = read_as(USER, TASKPMU_SCOPE_PROCESS, pid);
	own = next_tally(&user, advance(pid));
	EXPECT_WORK(1, own->count[0]);
	EXPECT_EQ(0, own->partial | own->gap);
}

TEST(a_launcher_between_two_windows)
{
	pid_t pid = spawn("wwsLwwwwsPws");
	struct reader user = read_as(USER, TASKPMU_SCOPE_COMMAND, pid);
	const struct taskpmu_tally *own = next_tally(&user, advance(pid));
	const struct taskpmu_snapshot *window;

	EXPECT_WORK(2, own->count[0]);
	advance(pid);
	window = next_window(&user);
	EXPECT_EQ(0, window->nr_rows);
	EXPECT_EQ(1, window->nr_withheld);
	own = next_tally(&user, advance(pid));
	EXPECT_WORK(1, own->count[0]);
	EXPECT_NE(0, own->partial);
}

TEST(a_task_that_was_not_dumpable_is_counted_once)
{
	pid_t pid = advance(spawn("wwsws0wsws1wsws"));
	struct reader root = read_as(ROOT, TASKPMU_SCOPE_PROCESS, pid);
	struct reader user = read_as(USER, TASKPMU_SCOPE_PROCESS, pid);
	uint64_t sum = next_tally(&user, advance(pid))->count[0];
	const struct taskpmu_snapshot *window;
	const struct taskpmu_tally *own;

	for (int hidden = 0; hidden < 2; hidden++) {
		advance(pid);
		window = next_window(&user);
		EXPECT_EQ(0, window->nr_rows);
		EXPECT_EQ(1, window->nr_withheld);
	}
	own = next_tally(&user, advance(pid));
	EXPECT_WORK(3, own->count[0]);
	EXPECT_NE(0, own->gap);
	sum += own->count[0];

	own = next_tally(&user, advance(pid));
	EXPECT_EQ(0, own->gap | own->partial);
	EXPECT_EQ(next_tally(&root, pid)->count[0], sum + own->count[0]);
}

TEST(a_task_that_is_hidden_at_first_brings_no_past_along)
{
	pid_t pid = advance(spawn("ww0s1wsws"));
	struct reader user = read_as(USER, TASKPMU_SCOPE_ALL, 0);
	const struct taskpmu_tally *own = next_tally(&user, advance(pid));

	EXPECT_GE(WORK, own->count[0]);
	EXPECT_NE(0, own->partial);
	own = next_tally(&user, advance(pid));
	EXPECT_WORK(1, own->count[0]);
	EXPECT_EQ(0, own->gap | own->partial);
}

int main(int argc, char **argv)
{
	if (argc == 2 && argv[1][0] != '-')
		return follow(argv[1]);
	rig_shell("cp /proc/%d/exe plain && cp plain launcher && chmod 4755 launcher", getpid());
	return test_harness_run(argc, argv);
}
