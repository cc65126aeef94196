// SPDX-License-Identifier: GPL-2.0-only
/* The processes that measure the benchmark's cases, and its report. */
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

#define PEERS (BIT(FLOOR) | (BIT(NR_CONTENDERS) - BIT(BPF)))

static const char usage[] =
	"usage: bench [--quick] [--emulated] [--cpu N] [--modules DIR] [ROW]...\n"
	"\n"
	"Measure what taskpmu and its peers add to the kernel's work. Run it as root on\n"
	"a quiet machine. It loads and unloads taskpmu.ko and empty_probe.ko.\n"
	"\n"
	"  ROW            switch, uncounted, events, irq, irq-switch, fork, read,\n"
	"                 user-read, region, user-region, csv, scale, cgroups, pipe or\n"
	"                 build; default: all\n"
	"  --quick        leave out the peers, the floor, and by default the last three rows\n"
	"  --emulated     in a guest of 'tests/vm/run --census', where a nanosecond is\n"
	"                 an instruction\n"
	"  --cpu N        the CPU to measure on; default: 0\n"
	"  --modules DIR  where the modules are; default: beside this program\n";

static char program[PATH_MAX];
static const char *modules = ".";
static bool quick, emulated;
static int cpu;
/* Of the present case. */
static int nr_units;

/* Of the present case and of the one before it. */
static struct outcome {
	struct reading of[NR_CONTENDERS];
	unsigned int measured;
} now, before;

static struct trial make_trial(const struct bench_case *what, const struct contender *contender)
{
	struct trial trial = {
		.cpu = cpu,
		.emulated = emulated,
		.nr_units = nr_units,
		.tasks = what->tasks,
		.cgroups = what->cgroups,
		.contender = contender,
	};
	char why[TASKPMU_EVENT_ERROR_SIZE];

	if (taskpmu_events_parse(NULL, what->events, trial.events, MAX_EVENTS, &trial.nr_events,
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
	if (trial.cgroups)
		cgroups_enter();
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
		argv[argc++] = cases[index].events;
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
	struct reading *result = &now.of[who];
	int ends[2], status;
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
	if (waitpid(pid, &status, 0) != pid || status || got != sizeof(*result))
		return false;
	return !contenders[who].has_counted || contenders[who].has_counted();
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
		disturbed = done && isnan(now.of[who].of[UNIT_NS]);
		/* This also lets the last process's deferred work finish. */
		sleep(who >= PERF_READ ? PERF_LINGER_S : 1);
	} while (disturbed && ++attempts < ATTEMPTS);
	if (disturbed)
		warnx("softirqs keep disturbing CPU %d; choose another with --cpu", cpu);
	else if (done)
		now.measured |= BIT(who);
	if (contender->module)
		unload(contender->module);
	return now.measured & BIT(who);
}

static void print_line(const char *name, struct reading reading, bool extra)
{
	int unit;

	printf("  %-36s", name);
	for (unit = 0; unit < nr_units; unit++)
		printf(extra ? " %+12.1f" : " %12.1f", reading.of[unit]);
	for (unit = UNIT_CENSUS; emulated && unit < NR_UNITS; unit++)
		printf(extra ? " %+9.2f" : " %9.2f", reading.of[unit]);
	putchar('\n');
}

static void print_percent(const char *name, struct reading part, struct reading whole)
{
	int unit;

	printf("  %-36s", name);
	for (unit = 0; unit < nr_units; unit++)
		printf(" %+12.2f", 100 * part.of[unit] / whole.of[unit]);
	putchar('\n');
}

static struct reading extra(const struct outcome *outcome, enum contender_id who)
{
	return reading_less(outcome->of[who], outcome->of[NOBODY]);
}

static void print_summary(enum summary summary)
{
	static const char *const titles[] = {
		[SLOPE] = "Each further event, from 2 to 6",
		[GROWTH] = "10,000 tasks against 10, in percent",
		[SLOWDOWN] = "The slowdown, in percent",
	};
	unsigned int measured = now.measured & (summary == SLOWDOWN ? ~0U : before.measured);
	enum contender_id who;

	printf("\n%s\n", titles[summary]);
	for (who = FLOOR; who < NR_CONTENDERS; who++) {
		struct reading rise = reading_less(extra(&now, who), extra(&before, who));
		const char *name = contenders[who].name;

		if (!(measured & BIT(who)))
			continue;
		if (summary == SLOPE)
			print_line(name, reading_over(rise, 4), true);
		else if (summary == GROWTH)
			print_percent(name, rise, extra(&before, who));
		else
			print_percent(name, extra(&now, who), now.of[NOBODY]);
	}
}

/* A real machine's policy is its owner's, and x86 allows such reads by default. */
static void set_user_access(bool allowed)
{
	static const char path[] = "/proc/sys/kernel/perf_user_access";

	if (emulated && !access(path, F_OK))
		write_setting(path, "%d", allowed);
}

static bool run_contenders(size_t index)
{
	unsigned int wanted = cases[index].contenders & (quick ? ~PEERS : ~0U);
	enum contender_id who;

	for (who = 0; who < NR_CONTENDERS; who++) {
		if (!(wanted & BIT(who)))
			continue;
		if (run(index, who)) {
			print_line(contenders[who].name, who ? extra(&now, who) : now.of[who], who);
			continue;
		}
		printf("  %-36s not measured\n", contenders[who].name);
		if (who == NOBODY)
			break;
	}
	return now.measured == wanted;
}

static bool run_case(size_t index)
{
	const struct bench_case *what = &cases[index];
	struct trial trial = make_trial(what, NULL);
	bool complete;

	before = now;
	now = (struct outcome){};
	printf("\n%s (%s)\n", what->title, what->events);
	nr_units = emulated ? 1 : meter_units(&trial);
	if (!nr_units) {
		puts("  too few counters are free; try sysctl kernel.nmi_watchdog=0");
		return false;
	}
	set_user_access(what->user_access);
	if (what->cgroups)
		cgroups_make();
	complete = run_contenders(index);
	if (what->cgroups)
		cgroups_remove();
	if (what->summary)
		print_summary(what->summary);
	return complete;
}

static bool is_chosen(const struct bench_case *what, char **rows)
{
	if (!*rows)
		return !quick || !what->cgroups;
	while (*rows && strcmp(*rows, what->name))
		rows++;
	return *rows;
}

static void check_rows(char **rows)
{
	size_t i;

	for (; *rows; rows++) {
		for (i = 0; i < nr_cases && strcmp(cases[i].name, *rows); i++)
			;
		if (i == nr_cases)
			errx(2, "no row is named '%s'; see --help", *rows);
	}
}

static void prepare(void)
{
	char folder[PATH_MAX], *path;
	struct utsname system;
	cpu_set_t cpus;

	if (geteuid())
		errx(1, "run this as root");
	if (!realpath("/proc/self/exe", program) || !realpath(program, folder) ||
	    chdir(dirname(folder)))
		err(1, "cannot find this program's folder");
	/* The command that was built with the module comes before an installed one. */
	if (asprintf(&path, "%s:%s", folder, getenv("PATH") ?: "/usr/bin") < 0 ||
	    setenv("PATH", path, 1))
		err(1, "cannot set PATH");
	free(path);
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot run on CPU %d", cpu);
	if (emulated)
		meter_check_census();
	unload("taskpmu");
	unload("empty_probe");
	sleep(PERF_LINGER_S);
	uname(&system);
	printf("Linux %s, %s. Signed figures are what a contender adds.\n", system.release,
	       system.machine);
	if (emulated)
		printf("%-38s %12s %9s %9s %9s %9s %9s\n", "Emulated", "instructions", "reads",
		       "barriers", "syscalls", "clocks", "controls");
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
			job = number(optarg, nr_cases * NR_CONTENDERS);
			break;
		case 'u':
			nr_units = number(optarg, UNIT_CENSUS + 1);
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
	for (i = 0; i < nr_cases; i++)
		if (is_chosen(&cases[i], argv + optind))
			complete &= run_case(i);
	return !complete;
}
