// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two core types: an event has a code for each, a task's total covers both, and
 * an event that one type lacks is flagged. Even CPUs are cpu_core.
 *
 * arch: x86
 * ci: --arch x86 --pmu alderlake --smp 4
 * stress: --arch x86 --pmu alderlake --smp 4 --kernel all
 */
#include "kselftest_harness.h"

#include "lib/life.h"

/* The emulator's increments have a code on each type that does not count on the other. */
#define ON_CORE "cpu_core/event=0xfe,umask=2/k"
#define ON_ATOM "cpu_atom/event=0xfe,umask=1/k"
#define EVENTS	"r0:k," ON_CORE "," ON_ATOM ",instructions:u"
#define CPU	"/sys/devices/system/cpu/cpu"

enum { BOTH, CORE_ONLY, ATOM_ONLY, INSTRUCTIONS };

/* A task that is born on @first, and adds 10^n on each CPU n of @first + k x @step. */
static pid_t visit(int first, int step)
{
	static const int amounts[] = { 1, 10, 100, 1000 };
	pid_t child;

	rig_pin(first);
	child = rig_fork();
	if (!child) {
		for (int cpu = first; cpu < 4; cpu += step) {
			rig_pin(cpu);
			rig_increment(amounts[cpu]);
		}
		_exit(0);
	}
	rig_reap(child);
	return child;
}

FIXTURE(hybrid){};

FIXTURE_SETUP(hybrid)
{
	rig_shell("modprobe sw_incr; for cpu in 1 3; do echo 1 >" CPU "$cpu/online; done");
}

FIXTURE_TEARDOWN(hybrid)
{
}

TEST_F(hybrid, totals_cover_both_types)
{
	const struct taskpmu_info *set = taskpmu_joined(rig_start(EVENTS));
	pid_t everywhere = visit(0, 1), on_core = visit(0, 2), on_atom = visit(1, 2);
	const struct taskpmu_snapshot *window = rig_window();
	const struct taskpmu_tally *own;

	EXPECT_TRUE(set->direct);
	EXPECT_EQ(0, set->nr_missing[BOTH]);
	EXPECT_EQ(2, set->nr_missing[CORE_ONLY]);
	EXPECT_EQ(0, set->nr_missing[INSTRUCTIONS]);

	own = &rig_task(window, everywhere)->own;
	EXPECT_EQ(1111, own->count[BOTH]);
	EXPECT_EQ(101, own->count[CORE_ONLY]);
	EXPECT_EQ(1010, own->count[ATOM_ONLY]);
	EXPECT_EQ(1 << CORE_ONLY | 1 << ATOM_ONLY, own->partial);

	own = &rig_task(window, on_core)->own;
	EXPECT_EQ(101, own->count[BOTH]);
	EXPECT_EQ(101, own->count[CORE_ONLY]);
	EXPECT_EQ(1 << ATOM_ONLY, own->partial);

	own = &rig_task(window, on_atom)->own;
	EXPECT_EQ(1010, own->count[BOTH]);
	EXPECT_EQ(0, own->count[CORE_ONLY]);
	EXPECT_EQ(1 << CORE_ONLY, own->partial);

	EXPECT_TRUE(rig_balanced(window));
	EXPECT_TRUE(rig_gapless(window, BOTH));
}

TEST_F(hybrid, a_flag_belongs_to_the_windows_on_the_type_that_lacks_the_event)
{
	static const int cpus[] = { 1, 1, 0, 3, 2 };

	rig_start("r0:k," ON_CORE);
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		const struct taskpmu_snapshot *window;

		rig_pin(cpus[i]);
		rig_window();
		rig_increment(5);
		window = rig_window();
		EXPECT_EQ(5, life_count(window, getpid(), BOTH));
		EXPECT_EQ(cpus[i] % 2 ? TASKPMU_NONE : 5, life_count(window, getpid(), CORE_ONLY));
	}
}

TEST_F(hybrid, a_flag_reaches_neither_other_clients_nor_the_next_event_in_its_place)
{
	struct taskpmu *handle;
	pid_t child;

	rig_pin(1);
	rig_start("r0:k");
	handle = life_join(ON_CORE);
	child = visit(1, 4);
	EXPECT_EQ(TASKPMU_NONE, life_count(life_dump(handle), getpid(), 0));
	taskpmu_free(handle);

	handle = life_join("r0:uk");
	rig_increment(7);
	EXPECT_EQ(7, life_count(life_dump(handle), getpid(), 0));
	EXPECT_EQ(10, life_count(rig_window(), child, 0));
}

TEST_F(hybrid, a_loop_that_keeps_changing_type_is_exact)
{
	rig_shell("taskpmu stat -f csv -o moved.csv -e instructions,branches -- loop 200000001 & "
		  "until loop=$(pidof loop); do kill -0 $! || exit; done; moves=0;"
		  "while /usr/bin/taskset -pc $((moves %% 4)) $loop >/dev/null 2>&1; do "
		  "moves=$((moves + 1)); done; wait $! && [ $moves -ge 2 ]");
	rig_shell("grep -q '^task,.*,loop,NA,exited,,.*,200000001,' moved.csv || ! cat moved.csv");
}

TEST_F(hybrid, a_generic_event_that_one_type_lacks)
{
	const struct taskpmu_snapshot *window;
	pid_t on_core, on_atom;

	EXPECT_EQ(2, taskpmu_joined(rig_start("L1-icache-loads"))->nr_missing[0]);
	on_core = visit(0, 2);
	on_atom = visit(1, 2);
	window = rig_window();
	EXPECT_EQ(0, rig_task(window, on_atom)->own.partial);
	EXPECT_LT(0, rig_task(window, on_atom)->own.count[0]);
	EXPECT_EQ(1, rig_task(window, on_core)->own.partial);
}

TEST_F(hybrid, a_type_that_was_offline_at_the_start)
{
	const struct taskpmu_tally *own;
	pid_t child;

	rig_shell("for cpu in 1 3; do echo 0 >" CPU "$cpu/online; done");
	rig_start("r0:k," ON_CORE);
	rig_write(CPU "1/online", "1");
	child = visit(1, 4);

	own = &rig_task(rig_window(), child)->own;
	EXPECT_TRUE(own->count[BOTH] == 10 || own->partial & 1 << BOTH);
	EXPECT_TRUE(own->partial & 1 << CORE_ONLY);
}

TEST_F(hybrid, the_command_flags_the_row)
{
	rig_shell("/usr/bin/taskset -c 0 taskpmu stat -f csv -o core.csv -e " ON_CORE " -- true");
	rig_shell("/usr/bin/taskset -c 1 taskpmu stat -f csv -o atom.csv -e " ON_CORE " -- true");
	EXPECT_EQ(0, system("grep -q '^task,.*,true,NA,exited,,' core.csv"));
	EXPECT_EQ(0, system("grep -q '^task,.*,true,NA,exited,partial,' atom.csv"));
}

TEST_HARNESS_MAIN
