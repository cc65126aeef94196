// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets a counter: the queue, reservations, and the events that users may add.
 *
 * ci: --arch arm64
 * stress: --arch x86 --pmu zen3
 */
#include "kselftest_harness.h"

#include "lib/alias.h"

#define WAIT	TASKPMU_START_WAIT
#define RESERVE TASKPMU_START_RESERVE
#define SHARED	(TASKPMU_START_KEEP | TASKPMU_START_SHARE)

/* Keeps all counters but @left, and lets users add the first four of user mode. */
static void keep_all_but(int left)
{
	struct taskpmu_event allowed[4];
	struct taskpmu *handle = taskpmu_new();

	life_reset();
	REQUIRE(!taskpmu_allow(handle, allowed, alias_events(ALIASES(4) << 16, allowed)));
	REQUIRE(!alias_try(handle, ALIASES(alias_free_counters(0) - left), ON_ALL, SHARED));
	taskpmu_free(handle);
}

/* The first event of each place in the queue. */
static const char *queue(void)
{
	const struct taskpmu_holder *const *holders;
	struct taskpmu *handle = taskpmu_new();
	static char text[256];
	char *end = text;
	size_t count;

	REQUIRE(!taskpmu_holders(handle, &holders, &count));
	*end = '\0';
	for (size_t i = 0; i < count; i++) {
		if (holders[i]->waiting)
			end += sprintf(end, "%s%s", end == text ? "" : " ",
				       holders[i]->events[0].name);
	}
	taskpmu_free(handle);
	return text;
}

/* The error of a request by another process, which @watcher watches unless it is NULL. */
static int try_elsewhere(uid_t uid, uint32_t aliases, unsigned int flags, struct taskpmu *watcher)
{
	int *error = life_shared(sizeof(*error));
	pid_t child = rig_fork();

	if (!child) {
		raise(SIGSTOP);
		life_become(uid);
		*error = alias_try(taskpmu_new(), aliases, ON_ALL, flags);
		_exit(0);
	}
	life_await_stop(child);
	REQUIRE(!watcher || !taskpmu_watch(watcher, TASKPMU_SCOPE_PROCESS, child));
	life_finish(child);
	return *error;
}

TEST(a_small_request_does_not_overtake_a_large_one)
{
	struct taskpmu *large = taskpmu_new(), *small = taskpmu_new(), *a, *b;

	keep_all_but(2);
	a = alias_join(ALIAS(10), ON_ALL, 0);
	b = alias_join(ALIAS(11), ON_ALL, 0);
	EXPECT_EQ(-ENOSPC, alias_try(large, ALIAS(12) | ALIAS(13), ON_ALL, WAIT));
	EXPECT_EQ(-ENOSPC, alias_try(small, ALIAS(14), ON_ALL, WAIT));
	EXPECT_STREQ("k12:k k14:k", queue());

	taskpmu_free(a);
	EXPECT_EQ(-ENOSPC, alias_try(small, ALIAS(14), ON_ALL, WAIT));
	EXPECT_EQ(-ENOSPC, alias_try(large, ALIAS(12) | ALIAS(13), ON_ALL, WAIT));
	EXPECT_EQ(-ENOSPC, try_elsewhere(ROOT, ALIAS(15), 0, NULL));
	/* What is kept takes nothing from them. */
	EXPECT_EQ(0, try_elsewhere(ROOT, ALIAS(0), WAIT, NULL));
	EXPECT_STREQ("k12:k k14:k", queue());

	taskpmu_free(b);
	EXPECT_EQ(-ENOSPC, alias_try(small, ALIAS(14), ON_ALL, WAIT));
	ASSERT_EQ(0, alias_try(large, ALIAS(12) | ALIAS(13), ON_ALL, WAIT));
	EXPECT_STREQ("k14:k", queue());
	taskpmu_free(large);
	ASSERT_EQ(0, alias_try(small, ALIAS(14), ON_ALL, WAIT));
	EXPECT_STREQ("", queue());
	rig_increment(9);
	EXPECT_EQ(9, life_count(life_dump(small), getpid(), 0));
}

TEST(one_who_has_gone_or_stopped_asking_holds_nobody_up)
{
	keep_all_but(2);
	alias_join(ALIAS(10), ON_ALL, 0);
	EXPECT_EQ(-ENOSPC, try_elsewhere(ROOT, ALIAS(12) | ALIAS(13), WAIT, NULL));
	EXPECT_EQ(0, try_elsewhere(ROOT, ALIAS(14), 0, NULL));

	EXPECT_EQ(-ENOSPC, alias_try(taskpmu_new(), ALIAS(12) | ALIAS(13), ON_ALL, WAIT));
	EXPECT_EQ(-ENOSPC, try_elsewhere(ROOT, ALIAS(14), 0, NULL));
	sleep(2);
	EXPECT_EQ(0, try_elsewhere(ROOT, ALIAS(14), 0, NULL));
}

TEST(one_who_can_never_fit_holds_nobody_up)
{
	struct taskpmu *hopeless = taskpmu_new();

	keep_all_but(2);
	EXPECT_EQ(-ENOSPC, alias_try(hopeless, ALIASES(3) << 12, ON_ALL, WAIT));
	EXPECT_EQ(0, try_elsewhere(ROOT, ALIAS(15), 0, NULL));
}

TEST(a_users_place_holds_up_only_users)
{
	keep_all_but(2);
	alias_join(ALIAS(10), ON_ALL, 0);
	life_act_as(USER);
	EXPECT_EQ(-ENOSPC, alias_try(taskpmu_new(), USER_ALIAS(0) | USER_ALIAS(1), ON_ALL, WAIT));
	life_act_as(ROOT);
	EXPECT_EQ(-ENOSPC, try_elsewhere(OTHER, USER_ALIAS(2), 0, NULL));
	EXPECT_EQ(0, try_elsewhere(ROOT, ALIAS(11), 0, NULL));
}

TEST(a_reservation_keeps_the_counters_between_passes)
{
	struct taskpmu *reserver, *pass;

	keep_all_but(2);
	reserver = alias_join(0, ON_ALL, RESERVE);
	for (int i = 10; i < 12; i++) {
		EXPECT_EQ(-ENOSPC, try_elsewhere(ROOT, ALIAS(15), 0, NULL));
		pass = alias_join(ALIAS(i), ON_ALL, 0);
		/* To join the pass's event would keep its counter from the next pass. */
		EXPECT_EQ(-ENOSPC, try_elsewhere(ROOT, ALIAS(i), 0, NULL));
		EXPECT_EQ(0, try_elsewhere(ROOT, ALIAS(0), 0, NULL));
		EXPECT_EQ(0, try_elsewhere(ROOT, ALIAS(i) | ALIAS(15), 0, pass));
		taskpmu_free(pass);
	}
	EXPECT_EQ(-ENOSPC, try_elsewhere(ROOT, 0, RESERVE, NULL));

	/* Nor does the queue come between two passes. */
	EXPECT_EQ(-ENOSPC, try_elsewhere(ROOT, ALIAS(15), WAIT, NULL));
	taskpmu_free(alias_join(ALIAS(12) | ALIAS(13), ON_ALL, 0));
	taskpmu_free(reserver);
	EXPECT_EQ(0, try_elsewhere(ROOT, ALIAS(15), 0, NULL));
}

TEST(a_users_reservation_binds_only_users)
{
	keep_all_but(2);
	life_act_as(USER);
	alias_join(USER_ALIAS(0), ON_ALL, RESERVE);
	life_act_as(ROOT);
	EXPECT_EQ(-ENOSPC, try_elsewhere(OTHER, USER_ALIAS(1), 0, NULL));
	EXPECT_EQ(0, try_elsewhere(ROOT, ALIAS(15), 0, NULL));
}

TEST(users_may_add_only_what_is_allowed)
{
	struct taskpmu *keeper = taskpmu_new();
	struct taskpmu_event event;

	keep_all_but(2);
	EXPECT_EQ(4, life_status()->nr_allowed);
	EXPECT_EQ(0, try_elsewhere(USER, USER_ALIAS(0) | USER_ALIAS(3), 0, NULL));
	EXPECT_EQ(-EBUSY, try_elsewhere(USER, USER_ALIAS(0) | USER_ALIAS(4), 0, NULL));
	EXPECT_EQ(-EPERM, try_elsewhere(USER, ALIAS(0), 0, NULL));
	/* Nor may they prolong what root has added. */
	alias_join(USER_ALIAS(4), ON_ALL, 0);
	EXPECT_EQ(-EBUSY, try_elsewhere(USER, USER_ALIAS(4), 0, NULL));

	ASSERT_EQ(0, taskpmu_allow(keeper, &event, alias_events(USER_ALIAS(5), &event)));
	ASSERT_EQ(0, alias_try(keeper, 0, ON_ALL, SHARED));
	EXPECT_EQ(-EBUSY, try_elsewhere(USER, USER_ALIAS(0), 0, NULL));
	EXPECT_EQ(0, try_elsewhere(USER, USER_ALIAS(5), 0, NULL));

	ASSERT_EQ(0, taskpmu_stop(keeper));
	ASSERT_EQ(0, alias_try(keeper, ALIAS(0), ON_ALL, TASKPMU_START_KEEP));
	EXPECT_EQ(0, life_status()->nr_allowed);
}

/* It comes after one of kernel mode, which the user must not get. */
TEST(a_users_event_is_exact_and_has_the_name_that_root_gave_it)
{
	struct taskpmu *keeper = taskpmu_new(), *users = taskpmu_new();
	struct taskpmu_event event;
	size_t count = 0;
	pid_t child;

	life_reset();
	ASSERT_EQ(0, taskpmu_events_parse(NULL, "instructions:u", &event, 1, &count, NULL, 0));
	strcpy(event.name, "roots");
	ASSERT_EQ(0, taskpmu_allow(keeper, &event, 1));
	ASSERT_EQ(0, alias_try(keeper, ALIAS(0), ON_ALL, SHARED));
	child = life_spawn(USER, "loop", "12345");

	life_act_as(USER);
	strcpy(event.name, "users");
	ASSERT_EQ(0, taskpmu_start(users, &event, 1, NULL, 0, 0));
	ASSERT_EQ(0, taskpmu_watch(users, TASKPMU_SCOPE_COMMAND, child));
	life_finish(child);
	EXPECT_EQ(12345, life_count(life_dump(users), child, 0));

	life_act_as(ROOT);
	ASSERT_EQ(2, life_status()->nr_events);
	EXPECT_STREQ("roots:u", life_status()->events[1].name);
	taskpmu_free(users);
	EXPECT_EQ(1, life_status()->nr_events);
}

int main(int argc, char **argv)
{
	rig_shell("modprobe sw_incr");
	return test_harness_run(argc, argv);
}
