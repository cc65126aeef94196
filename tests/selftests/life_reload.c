// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loading, counting and unloading under fork churn. On the debug kernel, kmemleak
 * must find no object left. On others, only the loss of a whole set would show.
 *
 * ci: --arch arm64
 * stress: --arch arm64 --append LONG=1
 * stress: --arch arm64 --kernel debug
 * timeout: 3000
 */
#include <fcntl.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"

#include "lib/life.h"

/* What the kernel's own caches may vary by. One set has more than twice as much. */
#define NOISE_KB 1024

#define KMEMLEAK "/sys/kernel/debug/kmemleak"

static int unload(void)
{
	return syscall(SYS_delete_module, "taskpmu", O_NONBLOCK) ? errno : 0;
}

static void load(void)
{
	int file = open("/modules/taskpmu.ko", O_RDONLY);

	if (syscall(SYS_finit_module, file, "", 0))
		err(1, "cannot load the module");
	close(file);
}

TEST(unloading_in_use_is_refused)
{
	struct taskpmu *handle = life_join(LIFE_EVENTS);
	int device;

	EXPECT_EQ(EWOULDBLOCK, unload());
	rig_increment(9);
	EXPECT_EQ(9, rig_task(life_dump(handle), getpid())->own.count[0]);
	taskpmu_free(handle);

	ASSERT_EQ(0, life_keep(LIFE_EVENTS, 0));
	EXPECT_EQ(EWOULDBLOCK, unload());
	life_reset();

	device = open("/dev/" TASKPMU_DEVICE_NAME, O_RDONLY);
	EXPECT_EQ(EWOULDBLOCK, unload());
	close(device);

	ASSERT_EQ(0, unload());
	load();
}

TEST(a_handle_that_is_no_user_outlives_the_module)
{
	struct taskpmu *handle = taskpmu_new();
	const struct taskpmu_info *info;

	ASSERT_EQ(0, taskpmu_status(handle, &info));
	ASSERT_EQ(0, unload());
	load();
	EXPECT_EQ(0, rig_try(handle, LIFE_EVENTS));
}

/* It pauses, since on one CPU a grace period would otherwise cost thousands of forks. */
static pid_t start_churn(void)
{
	pid_t churner = rig_fork(), child;

	while (!churner) {
		child = rig_fork();
		if (!child)
			_exit(0);
		rig_reap(child);
		usleep(4000);
	}
	return churner;
}

/* Each way to end a set, with rows still queued and kept. */
static void one_round(int round)
{
	struct taskpmu *handle = life_watch(LIFE_EVENTS, TASKPMU_SCOPE_ALL, 0);
	struct taskpmu *unread = life_watch(LIFE_EVENTS, TASKPMU_SCOPE_PROCESS, getpid());
	struct taskpmu_snapshot *dump;
	pid_t child;

	/* A task that becomes a user's has more to its record. */
	life_finish(life_spawn(USER, "loop", "1000"));
	if (round % 2)
		REQUIRE(!life_keep(LIFE_EVENTS, 0));
	child = rig_fork();
	if (!child) {
		rig_increment(round + 1);
		_exit(0);
	}
	rig_reap(child);
	dump = life_dump(handle);
	REQUIRE(rig_task(dump, child)->own.count[0] == round + 1);
	REQUIRE(rig_balanced(dump));
	taskpmu_snapshot_free(dump);

	taskpmu_free(handle);
	taskpmu_free(unread);
	if (round % 2)
		life_reset();
	REQUIRE(!unload());
	load();
}

static void run_rounds(int count)
{
	pid_t churners[] = { start_churn(), start_churn() };

	for (int round = 0; round < count; round++)
		one_round(round);
	for (size_t i = 0; i < ARRAY_SIZE(churners); i++)
		life_kill(churners[i]);
}

/* Prints kmemleak's report, and returns the number of objects in it. */
static int count_leaks(void)
{
	char line[256];
	FILE *report;
	int leaks = 0;

	/* It reports no object that is under 5 s old, or has changed since the last scan. */
	sleep(6);
	rig_write(KMEMLEAK, "scan");
	rig_write(KMEMLEAK, "scan");
	report = fopen(KMEMLEAK, "re");
	REQUIRE(report);
	while (fgets(line, sizeof(line), report)) {
		fprintf(stderr, "# %s", line);
		leaks += !!strstr(line, "unreferenced object");
	}
	fclose(report);
	return leaks;
}

TEST(rounds_of_load_count_and_unload_leak_nothing)
{
	long before, growth;

	run_rounds(2);
	if (life_has_checkers()) {
		EXPECT_EQ(0, count_leaks());
		return;
	}
	before = life_kernel_kb();
	run_rounds(life_size(4, 200));
	growth = life_kernel_kb() - before;
	TH_LOG("kernel memory grew by %ld kB", growth);
	EXPECT_GT(NOISE_KB, growth);
}

int main(int argc, char **argv)
{
	rig_shell("modprobe sw_incr");
	return test_harness_run(argc, argv);
}
