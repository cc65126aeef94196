// SPDX-License-Identifier: GPL-2.0-only
/*
 * Probes are in the watched tasks and in no others, and go with their reader.
 *
 * ci: --arch arm64
 * stress: --arch arm64 --kernel all --driver overlay
 * stress: --arch x86 --pmu skylake --smp 4 --kernel all
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "lib/probed.h"

#define THREADS 8

#define EXPECT_ROW(name, text) EXPECT_STREQ(text, probes_text(probes, name))

static struct probes probes;

static void *work(void *unused)
{
	for (int i = 0; i < 10; i++)
		leaf_plain(0);
	return NULL;
}

/* This program is also the command. */
static __attribute__((constructor)) void work_if_asked(void)
{
	if (getenv("WORK")) {
		work(NULL);
		_exit(0);
	}
}

static void execute(void)
{
	setenv("WORK", "1", 1);
	execl("/proc/self/exe", "work", NULL);
	_exit(1);
}

/* Whether leaf_plain() in @pid differs from its file. */
static bool has_probe(pid_t pid)
{
	struct taskpmu_function function = probes_describe("", leaf_plain, 0);
	uint32_t in_file, in_memory;
	char path[32];
	int memory;

	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	memory = open(path, O_RDONLY);
	REQUIRE(pread(memory, &in_memory, 4, (uintptr_t)leaf_plain) == 4);
	REQUIRE(pread(function.fd, &in_file, 4, function.entry) == 4);
	close(memory);
	return in_memory != in_file;
}

/* A child that stops, and after SIGCONT runs @action. */
static pid_t held(void (*action)(void))
{
	pid_t child = rig_fork();

	if (child)
		return life_await_stop(child);
	raise(SIGSTOP);
	action();
	_exit(0);
}

static void work_in_threads(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		REQUIRE(!pthread_create(&threads[i], NULL, work, NULL));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void work_and_execute(void)
{
	work(NULL);
	execute();
}

TEST(a_command_counts_from_its_exec)
{
	pid_t command = held(work_and_execute), other = held(work_and_execute);

	probes = probes_open(TASKPMU_SCOPE_COMMAND, command);
	PROBE(probes, leaf_plain, 0);
	EXPECT_FALSE(has_probe(other));
	life_finish(other);
	work(NULL);
	EXPECT_FALSE(has_probe(getpid()));
	life_finish(command);
	EXPECT_ROW("leaf_plain", "calls=10 own=20010 all=20010");
}

static void start_others(void)
{
	work_in_threads();
	life_finish(held(work_and_execute));
}

TEST(threads_and_children_have_rows_of_their_own)
{
	probes = probes_open(TASKPMU_SCOPE_PROCESS, getpid());
	PROBE(probes, leaf_plain, 0);
	PROBE(probes, through, 0);
	through((long)start_others);
	EXPECT_ROW("leaf_plain", "calls=100 own=200100 all=200100");
	EXPECT_EQ(THREADS + 1, probes_sum(probes, "leaf_plain").tid);
	EXPECT_EQ(THREADS + 1, probes_sum(probes, "through").left_out);
}

TEST(a_watch_of_one_thread_leaves_out_the_others)
{
	probes = probes_open(TASKPMU_SCOPE_THREAD, getpid());
	PROBE(probes, leaf_plain, 0);
	start_others();
	work(NULL);
	EXPECT_ROW("leaf_plain", "calls=10 own=20010 all=20010");
}

static void work_and_exit(void)
{
	work(NULL);
	_exit(0);
}

static void exit_inside(void)
{
	through((long)work_and_exit);
}

static void execute_inside(void)
{
	through_too((long)execute);
}

TEST(exit_and_exec_end_a_call)
{
	probes = probes_open(TASKPMU_SCOPE_PROCESS, getpid());
	PROBE(probes, through, 0);
	PROBE(probes, through_too, TASKPMU_FUNCTION_RETURN_PROBE);
	life_finish(held(exit_inside));
	EXPECT_EQ(1, probes_sum(probes, "through").open_calls);
	EXPECT_GT(probes_sum(probes, "through").exclusive.count[1], 10 * LEAF_LENGTH);

	PROBE(probes, leaf_plain, 0);
	life_finish(held(execute_inside));
	EXPECT_ROW("leaf_plain", "calls=10 own=20010 all=20010");
	EXPECT_EQ(1, probes_sum(probes, "through_too").open_calls);
	EXPECT_LT(probes_sum(probes, "through_too").inclusive.count[1], 10 * LEAF_LENGTH);
}

static __attribute__((noreturn)) void *work_for_ever(void *rounds)
{
	for (;;) {
		outer(0);
		recurse(3);
		if (!(++*(volatile long *)rounds % 16))
			usleep(200);
	}
}

static pid_t busy_process(long *rounds)
{
	pid_t child = rig_fork();
	pthread_t thread;

	if (child)
		return child;
	for (int i = 0; i < 2; i++)
		pthread_create(&thread, NULL, work_for_ever, rounds);
	work_for_ever(rounds);
	return 0;
}

static void await_rounds(volatile long *rounds)
{
	for (long start = *rounds; *rounds < start + 50;)
		usleep(1000);
}

static int check_whole_calls(const struct taskpmu_region *region, void *calls)
{
	uint64_t ended = region->calls - region->open_calls;

	if (strcmp(region->name, "leaf_plain"))
		return 0;
	*(uint64_t *)calls += ended;
	return region->exclusive.count[1] != ended * LEAF_LENGTH || region->exclusive.gap;
}

TEST(probes_come_and_go_while_threads_run)
{
	long *rounds = life_shared(sizeof(*rounds));
	pid_t child = busy_process(rounds);

	for (long i = life_size(2, 20); i; i--) {
		uint64_t calls = 0;

		await_rounds(rounds);
		probes = probes_open(TASKPMU_SCOPE_PROCESS, child);
		PROBE(probes, leaf_plain, 0);
		PROBE(probes, recurse, TASKPMU_FUNCTION_RETURN_PROBE);
		PROBE(probes, outer, TASKPMU_FUNCTION_RETURN_PROBE);
		await_rounds(rounds);
		EXPECT_EQ(0, taskpmu_functions_read(probes.functions, check_whole_calls, &calls));
		EXPECT_GT(calls, 0);
		probes_close(probes);
	}
	await_rounds(rounds);
	life_kill(child);
}

TEST(a_killed_reader_leaves_no_probe)
{
	pid_t target = held(work_and_exit), reader = rig_fork();

	if (!reader) {
		PROBE(probes_open(TASKPMU_SCOPE_PROCESS, target), leaf_plain, 0);
		raise(SIGSTOP);
	}
	life_await_stop(reader);
	EXPECT_TRUE(has_probe(target));
	life_kill(reader);
	EXPECT_FALSE(has_probe(target));
	EXPECT_EQ(0, life_status()->set_id);
	life_finish(target);
}

TEST(clients_share_a_function)
{
	pid_t first = held(work_and_exit), second = held(exit_inside);
	struct probes other = probes_open(TASKPMU_SCOPE_PROCESS, second);
	struct probes rival = probes_open(TASKPMU_SCOPE_PROCESS, second);

	probes = probes_open(TASKPMU_SCOPE_PROCESS, first);
	PROBE(probes, leaf_plain, 0);
	PROBE(other, leaf_plain, 0);
	PROBE(rival, through, 0);
	life_finish(first);
	EXPECT_ROW("leaf_plain", "calls=10 own=20010 all=20010");
	probes_close(probes);

	life_finish(second);
	EXPECT_STREQ("calls=10 own=20010 all=20010", probes_text(other, "leaf_plain"));
	EXPECT_NE(0, probes_sum(rival, "through").exclusive.gap);
	EXPECT_EQ(1, taskpmu_functions_faults(rival.functions, TASKPMU_FUNCTION_DISTURBED));
}

/* In a guest with overlayfs, it is behind one. */
TEST(a_file_may_be_mapped_later)
{
	struct taskpmu_function function = probes_describe("leaf_plain", leaf_plain, 0);
	uint64_t end = probes_offset(leaf_plain_end);
	char *code;

	ASSERT_EQ(0, unshare(CLONE_NEWNS) ?: mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	rig_shell("mkdir lower empty merged && cp /proc/%d/exe lower/copy", getpid());
	if (access("/sys/module/overlay", F_OK))
		REQUIRE(!mount("lower", "merged", NULL, MS_BIND, NULL));
	else
		REQUIRE(!mount("none", "merged", "overlay", 0, "lowerdir=lower:empty"));
	probes = probes_open(TASKPMU_SCOPE_PROCESS, getpid());
	function.fd = open("merged/copy", O_RDONLY);
	function.returns = &end;
	function.nr_returns = 1;
	ASSERT_EQ(0, taskpmu_functions_add(probes.functions, &function));

	code = mmap(NULL, end + 4, PROT_READ | PROT_EXEC, MAP_PRIVATE, function.fd, 0);
	ASSERT_NE(MAP_FAILED, code);
	((void (*)(long))(code + function.entry))(0);
	work(NULL);
	EXPECT_ROW("leaf_plain", "calls=1 own=2001 all=2001");
}

TEST(bad_functions_are_refused)
{
	struct taskpmu_function function = probes_describe("unprobeable", unprobeable, 0);
	uint64_t middle = probes_offset(leaf_plain);
	pid_t target = held(work_and_exit);
	int writer;

	/* Nobody maps this copy, so only the library's own mapping can bring the refusal. */
	rig_shell("cp /proc/%d/exe copy", getpid());
	function.fd = open("copy", O_RDONLY);
	probes = probes_open(TASKPMU_SCOPE_PROCESS, target);
	EXPECT_EQ(-ENOEXEC, taskpmu_functions_add(probes.functions, &function));
	EXPECT_NE(NULL, strstr(taskpmu_error(probes.handle), "cannot probe unprobeable at"));
	function.entry = 1ULL << 40;
	EXPECT_EQ(-ERANGE, taskpmu_functions_add(probes.functions, &function));

	function.entry = middle;
	writer = open("copy", O_WRONLY);
	EXPECT_EQ(-ETXTBSY, taskpmu_functions_add(probes.functions, &function));
	close(writer);
	EXPECT_EQ(0, taskpmu_functions_add(probes.functions, &function));
	EXPECT_EQ(-1, open("copy", O_WRONLY));
	EXPECT_EQ(-EEXIST, taskpmu_functions_add(probes.functions, &function));

	function.returns = &middle;
	function.nr_returns = 1;
	EXPECT_EQ(-EINVAL, taskpmu_functions_add(probes.functions, &function));
	function.fd = open("/dev/zero", O_RDONLY);
	EXPECT_EQ(-EBADF, taskpmu_functions_add(probes.functions, &function));
	probes_close(probes);
	EXPECT_LE(0, open("copy", O_WRONLY));
	life_finish(target);
}

#define REFUSAL(fd, request, ...) (ioctl(fd, request, __VA_ARGS__) < 0 ? errno : 0)
#define SITE_REFUSAL(...) \
	REFUSAL(sites, TASKPMU_IOC_ADD_SITE, &(struct taskpmu_site){ __VA_ARGS__ })

TEST(the_module_checks_its_caller)
{
	struct taskpmu_function function = probes_describe("", leaf_plain, 0);
	struct taskpmu *handle = life_join("instructions"), *stranger = taskpmu_new();
	int device = open("/dev/taskpmu", O_RDONLY), socket = taskpmu_fd(handle), sites;
	const uint32_t entry = TASKPMU_SITE_ENTRY;
	const struct taskpmu_info *status;

	ASSERT_EQ(0, taskpmu_status(stranger, &status));
	EXPECT_EQ(ENOTCONN, REFUSAL(device, TASKPMU_IOC_FUNCTIONS, &(int){ taskpmu_fd(stranger) }));
	EXPECT_EQ(ENOTSOCK, REFUSAL(device, TASKPMU_IOC_FUNCTIONS, &device));
	EXPECT_EQ(EINVAL, REFUSAL(device, TASKPMU_IOC_FUNCTIONS, &socket));
	ASSERT_EQ(0, taskpmu_watch(handle, TASKPMU_SCOPE_PROCESS, getpid()));
	sites = ioctl(device, TASKPMU_IOC_FUNCTIONS, &socket);
	ASSERT_LE(0, sites);

	EXPECT_EQ(EINVAL, SITE_REFUSAL(function.entry, function.fd, 0, 0));
	EXPECT_EQ(EINVAL, SITE_REFUSAL(function.entry, function.fd, 0, entry | TASKPMU_SITE_JUMP));
	EXPECT_EQ(EINVAL, SITE_REFUSAL(function.entry, function.fd, TASKPMU_MAX_FUNCTIONS, entry));
	EXPECT_EQ(EINVAL, SITE_REFUSAL(function.entry, function.fd, 0, entry, TASKPMU_NR_INSNS));
	EXPECT_EQ(ERANGE, SITE_REFUSAL(UINT64_MAX, function.fd, 0, entry));
	EXPECT_EQ(EBADF, SITE_REFUSAL(0, device, 0, entry));
	life_act_as(USER);
	EXPECT_EQ(EPERM, REFUSAL(device, TASKPMU_IOC_FUNCTIONS, &socket));
	EXPECT_EQ(EPERM, SITE_REFUSAL(function.entry, function.fd, 0, entry));
	life_act_as(ROOT);

	/* The descriptor holds the socket, and so the set. */
	EXPECT_EQ(0, SITE_REFUSAL(function.entry, function.fd, 0, entry));
	taskpmu_free(handle);
	work(NULL);
	EXPECT_NE(0, life_status()->set_id);
	close(sites);
	EXPECT_EQ(0, life_status()->set_id);
}

TEST_HARNESS_MAIN
