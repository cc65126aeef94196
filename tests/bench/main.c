// SPDX-License-Identifier: GPL-2.0-only
/* The benchmark's cases, the processes that measure them, and its report. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define RESULT_FD 9
#define ATTEMPTS  5
/* perf's scheduler hooks stay on for a second after its last event closes. */
#define PERF_LINGER_S 3

enum set_id { SET_DEFAULT, SET_TWO, SET_SIX, SET_KERNEL, SET_USER, NR_SETS };

#define DEFAULT_EVENTS "cycles:u,instructions:u,cycles:k,instructions:k"

static const char *const sets[NR_SETS] = {
	[SET_DEFAULT] = DEFAULT_EVENTS,
	[SET_TWO] = "instructions:u,instructions:k",
	[SET_SIX] = DEFAULT_EVENTS ",cycles:uk,instructions:uk",
	[SET_KERNEL] = "cycles:k,instructions:k,cycles:uk,instructions:uk",
#ifdef __aarch64__
	/* QEMU has no other generic events: these are SW_INCR and CPU_CYCLES. */
	[SET_USER] = "cycles:u,instructions:u,r0:u,r11:u",
#else
	[SET_USER] = "cycles:u,instructions:u,branches:u,branch-misses:u",
#endif
};

#define BIT(n) (1U << (n))
#define PEERS  (BIT(FLOOR) | (BIT(NR_CONTENDERS) - BIT(BPF)))
#define BASIC  (BIT(NOBODY) | BIT(FLOOR) | BIT(TASKPMU))
#define ALL    (BASIC | BIT(BPF) | BIT(PERF_STAT) | BIT(PERF_RECORD))
#define OTHERS (BIT(NOBODY) | BIT(FLOOR) | BIT(BYSTANDER))
#define READS  (BIT(NOBODY) | BIT(TASKPMU) | BIT(METER) | BIT(PERF_READ))
#define MARKS  (BIT(NOBODY) | BIT(OUTER_REGION) | BIT(REGION))

static const struct bench_case {
	const char *name;
	const char *title;
	struct reading (*load)(const struct trial *trial);
	enum set_id set;
	unsigned int tasks;
	unsigned int contenders;
	bool user_access; /* user code may read counters */
} cases[] = {
	{ "switch", "Per context switch", load_switch, SET_DEFAULT, 2,
	  ALL | BIT(MACHINE) | BIT(NO_SET) },
	{ "uncounted", "Per context switch of uncounted tasks", load_switch, SET_DEFAULT, 2,
	  OTHERS },
	{ "uncounted", "Per interrupt of an uncounted task", load_interrupt, SET_DEFAULT, 1,
	  OTHERS },
	{ "events", "Per context switch, 2 events", load_switch, SET_TWO, 2, ALL },
	{ "events", "Per context switch, 6 events", load_switch, SET_SIX, 2, ALL },
	{ "irq", "Per interrupt", load_interrupt, SET_DEFAULT, 1,
	  BASIC | BIT(MACHINE) | BIT(NO_SET) },
	{ "irq", "Per interrupt, 4 kernel-mode events", load_interrupt, SET_KERNEL, 1, BASIC },
	{ "irq", "Per interrupt, user-mode events only", load_interrupt, SET_USER, 1, BASIC },
	{ "irq-switch", "Per interrupt that a switch follows", load_interrupt_switch, SET_DEFAULT,
	  2, BASIC | BIT(MACHINE) },
	{ "irq-switch", "Per interrupt that a switch follows, 4 kernel-mode events",
	  load_interrupt_switch, SET_KERNEL, 2, BASIC },
	{ "irq-switch", "Per interrupt that a switch follows, user-mode events only",
	  load_interrupt_switch, SET_USER, 2, BASIC },
	{ "fork", "Per fork, exit and wait", load_fork, SET_DEFAULT, 1,
	  ALL | BIT(UNWATCHED) | BIT(DELIVERED) | BIT(NO_SET) },
	{ "read", "Per self-read", load_read, SET_DEFAULT, 1, READS },
	{ "user-read", "Per self-read, user-mode events", load_read, SET_USER, 1,
	  READS | BIT(PERF_MAPPED), .user_access = true },
	{ "region", "Per empty region", load_read, SET_DEFAULT, 1, MARKS | BIT(IDLE_REGION) },
	{ "user-region", "Per empty region, user-mode events", load_read, SET_USER, 1, MARKS, .user_access = true },
	{ "scale", "Per context switch among 10 tasks", load_switch, SET_DEFAULT, 10,
	  BASIC | BIT(BPF) },
	{ "scale", "Per context switch among 10,000 tasks", load_switch, SET_DEFAULT, 10000,
	  BASIC | BIT(BPF) },
};

static const char usage[] =
	"usage: bench [--quick] [--emulated] [--cpu N] [--modules DIR] [ROW]...\n"
	"\n"
	"Measure what taskpmu and its peers add to the kernel's work. Run it as root on\n"
	"a quiet machine. It loads and unloads taskpmu.ko and empty_probe.ko.\n"
	"\n"
	"  ROW            switch, events, irq, irq-switch, uncounted, fork, read,\n"
	"                 user-read, region, user-region or scale; default: all\n"
	"  --quick        leave out the peers and the floor\n"
	"  --emulated     a nanosecond is an instruction, as under QEMU's -icount\n"
	"  --cpu N        the CPU to measure on; default: 0\n"
	"  --modules DIR  where the modules are; default: beside this program\n";

static char program[PATH_MAX];
static const char *modules = ".";
static bool quick, emulated;
static int cpu;
/* Of the present case. */
static int nr_units;

static struct reading results[ARRAY_SIZE(cases)][NR_CONTENDERS];
static unsigned int measured[ARRAY_SIZE(cases)];

static struct trial make_trial(const struct bench_case *what, const struct contender *contender)
{
	struct trial trial = {
		.cpu = cpu,
		.emulated = emulated,
		.nr_units = nr_units,
		.tasks = what->tasks,
		.contender = contender,
	};
	char why[TASKPMU_EVENT_ERROR_SIZE];

	if (taskpmu_events_parse(NULL, sets[what->set], trial.events, MAX_EVENTS, &trial.nr_events,
				 why, sizeof(why)))
		errx(1, "%s", why);
	return trial;
}

/* The process that makes one measurement. */
static void work(const struct bench_case *what, const struct contender *contender)
{
	struct trial trial = make_trial(what, contender);
	struct reading cost;

	meter_open(&trial);
	if (contender->start)
		contender->start(&trial);
	cost = what->load(&trial);
	if (contender->check)
		contender->check(&trial);
	_exit(write(RESULT_FD, &cost, sizeof(cost)) != sizeof(cost));
}

static void exec_worker(size_t index, enum contender_id who)
{
	const char *const *word = contenders[who].wrapper;
	char job[64], units[64];
	const char *argv[32];
	size_t argc = 0;

	if (word) {
		while (*word)
			argv[argc++] = *word++;
		argv[argc++] = "-e";
		argv[argc++] = sets[cases[index].set];
		argv[argc++] = "--";
	}
	snprintf(job, sizeof(job), "--worker=%zu", index * NR_CONTENDERS + who);
	snprintf(units, sizeof(units), "--units=%d", nr_units);
	argv[argc++] = program;
	argv[argc++] = job;
	argv[argc++] = units;
	if (emulated)
		argv[argc++] = "--emulated";
	argv[argc] = NULL;
	/* The cost of a fork depends on the layout of the address space. */
	personality(ADDR_NO_RANDOMIZE);
	execvp(argv[0], (char **)argv);
	err(1, "%s", argv[0]);
}

static bool measure(size_t index, enum contender_id who)
{
	struct reading *result = &results[index][who];
	int ends[2];
	ssize_t got;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		dup2(ends[1], RESULT_FD);
		fcntl(RESULT_FD, F_SETFD, 0);
		exec_worker(index, who);
	}
	close(ends[1]);
	got = read(ends[0], result, sizeof(*result));
	close(ends[0]);
	waitpid(pid, NULL, 0);
	return got == sizeof(*result);
}

static void unload(const char *name)
{
	if (syscall(SYS_delete_module, name, O_NONBLOCK) && errno != ENOENT)
		err(1, "cannot unload %s; end whatever uses it", name);
}

static bool load(const char *name)
{
	char path[PATH_MAX];
	bool loaded;
	int fd;

	snprintf(path, sizeof(path), "%s/%s.ko", modules, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	loaded = fd >= 0 && !syscall(SYS_finit_module, fd, "", 0);
	if (!loaded)
		warn("cannot load %s", path);
	if (fd >= 0)
		close(fd);
	return loaded;
}

/* Only the contender's own module is loaded while it is measured. */
static bool run(size_t index, enum contender_id who)
{
	const struct contender *contender = &contenders[who];
	bool done, disturbed;
	int attempts = 0;

	fflush(stdout);
	if (contender->module && !load(contender->module))
		return false;
	do {
		done = measure(index, who);
		disturbed = done && isnan(results[index][who].of[UNIT_NS]);
		/* This also lets the last process's deferred work finish. */
		sleep(who >= PERF_READ ? PERF_LINGER_S : 1);
	} while (disturbed && ++attempts < ATTEMPTS);
	if (disturbed)
		warnx("softirqs keep disturbing CPU %d; choose another with --cpu", cpu);
	else if (done)
		measured[index] |= BIT(who);
	if (contender->module)
		unload(contender->module);
	return measured[index] & BIT(who);
}

static void print_line(const char *name, struct reading reading, bool extra)
{
	int unit;

	printf("  %-36s", name);
	for (unit = 0; unit < nr_units; unit++)
		printf(extra ? " %+12.1f" : " %12.1f", reading.of[unit]);
	putchar('\n');
}

static struct reading extra(size_t index, enum contender_id who)
{
	return reading_less(results[index][who], results[index][NOBODY]);
}

/* A real machine's policy is its owner's, and x86 allows such reads by default. */
static void set_user_access(bool allowed)
{
	FILE *file = emulated ? fopen("/proc/sys/kernel/perf_user_access", "r+e") : NULL;

	if (file && (fprintf(file, "%d", allowed) < 0 || fclose(file)))
		err(1, "cannot set kernel.perf_user_access");
}

static bool run_case(size_t index)
{
	unsigned int wanted = cases[index].contenders & (quick ? ~PEERS : ~0U);
	struct trial trial = make_trial(&cases[index], NULL);
	enum contender_id who;
	bool complete = true;

	printf("\n%s (%s)\n", cases[index].title, sets[cases[index].set]);
	nr_units = emulated ? 1 : meter_units(&trial);
	if (!nr_units) {
		puts("  too few counters are free; try sysctl kernel.nmi_watchdog=0");
		return false;
	}
	set_user_access(cases[index].user_access);
	for (who = 0; who < NR_CONTENDERS; who++) {
		if (!(wanted & BIT(who)))
			continue;
		if (!run(index, who)) {
			printf("  %-36s not measured\n", contenders[who].name);
			if (who == NOBODY)
				return false;
			complete = false;
		} else {
			print_line(contenders[who].name,
				   who == NOBODY ? results[index][who] : extra(index, who), who);
		}
	}
	return complete;
}

/* Figures that come from case @index and the one before it. */
static void print_derived(size_t index)
{
	bool slope = cases[index].set == SET_SIX;
	struct reading before, after;
	enum contender_id who;
	int unit;

	if (!nr_units || (!slope && cases[index].tasks != 10000))
		return;
	puts(slope ? "\nEach further event, from 2 to 6" : "\n10,000 tasks against 10, in percent");
	for (who = FLOOR; who < NR_CONTENDERS; who++) {
		if (!(measured[index] & measured[index - 1] & BIT(who)))
			continue;
		before = extra(index - 1, who);
		after = reading_less(extra(index, who), before);
		for (unit = 0; unit < NR_UNITS; unit++)
			after.of[unit] /= slope ? 4 : before.of[unit] / 100;
		print_line(contenders[who].name, after, true);
	}
}

static bool is_chosen(const char *name, char **rows)
{
	if (!*rows)
		return true;
	while (*rows && strcmp(*rows, name))
		rows++;
	return *rows;
}

static void check_rows(char **rows)
{
	size_t i;

	for (; *rows; rows++) {
		for (i = 0; i < ARRAY_SIZE(cases) && strcmp(cases[i].name, *rows); i++)
			;
		if (i == ARRAY_SIZE(cases))
			errx(2, "no row is named '%s'; see --help", *rows);
	}
}

static void prepare(void)
{
	char folder[PATH_MAX];
	struct utsname system;
	cpu_set_t cpus;

	if (geteuid())
		errx(1, "run this as root");
	if (!realpath("/proc/self/exe", program) || !realpath(program, folder) ||
	    chdir(dirname(folder)))
		err(1, "cannot find this program's folder");
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot run on CPU %d", cpu);
	unload("taskpmu");
	unload("empty_probe");
	sleep(PERF_LINGER_S);
	uname(&system);
	printf("Linux %s, %s. Signed figures are what a contender adds.\n", system.release,
	       system.machine);
	if (emulated)
		printf("%38s %12s (emulated)\n", "", "instructions");
	else
		printf("%38s %12s %12s %12s\n", "", "ns", "cycles", "instructions");
}

static unsigned long number(const char *text, unsigned long limit)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end || value >= limit)
		errx(2, "'%s' is not a number below %lu", text, limit);
	return value;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "quick", no_argument, NULL, 'q' },
		{ "emulated", no_argument, NULL, 'e' },
		{ "cpu", required_argument, NULL, 'c' },
		{ "modules", required_argument, NULL, 'm' },
		{ "worker", required_argument, NULL, 'w' },
		{ "units", required_argument, NULL, 'u' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	bool complete = true;
	long job = -1;
	int option;
	size_t i;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		switch (option) {
		case 'q':
			quick = true;
			break;
		case 'e':
			emulated = true;
			break;
		case 'c':
			cpu = number(optarg, CPU_SETSIZE);
			break;
		case 'm':
			modules = realpath(optarg, NULL);
			if (!modules)
				err(2, "%s", optarg);
			break;
		case 'w':
			job = number(optarg, ARRAY_SIZE(cases) * NR_CONTENDERS);
			break;
		case 'u':
			nr_units = number(optarg, NR_UNITS + 1);
			break;
		default:
			fputs(usage, option == 'h' ? stdout : stderr);
			return option == 'h' ? 0 : 2;
		}
	}
	if (job >= 0) {
		cpu = sched_getcpu();
		work(&cases[job / NR_CONTENDERS], &contenders[job % NR_CONTENDERS]);
	}
	check_rows(argv + optind);
	prepare();
	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		if (!is_chosen(cases[i].name, argv + optind))
			continue;
		complete &= run_case(i);
		print_derived(i);
	}
	return !complete;
}
