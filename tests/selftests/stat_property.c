// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random trees of tasks with known work, counted in random ways. One client for each grouping
 * counts the same run. Every unflagged number must be the known one, every grouping must have
 * the known total, and only tiny limits excuse a flag.
 *
 * SEED=N in the environment chooses the first round, and ROUNDS=N their number:
 *
 *	tests/run --guest='--smp 4 --append SEED=7 --append ROUNDS=1' -v stat_property
 *
 * ci: --arch arm64 --smp 4
 * stress: --arch arm64 --append LONG=1
 * stress: --arch arm64 --smp 4 --append LONG=1
 * stress: --arch x86 --pmu zen4 --smp 4 --append LONG=1
 * timeout: 3000
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <time.h>

#include "kselftest.h"

#include "../workloads/tree.h"
#include "lib/rig.h"

#define PARAMETERS "/sys/module/taskpmu/parameters/"
#define NO_LIMIT   65536
#define MAX_FIELDS 100
#define NR_NAMES   5

enum scope { COMMAND, MACHINE, KEPT, PROCESS, CHILDREN, THREADS, NR_SCOPES };
enum grouping { BY_THREAD, BY_PROCESS, BY_NAME, BY_TOTAL, BY_CPU, NR_GROUPINGS };

static const char *const scope_names[] = { "command", "-a", "dump", "-p", "--children", "-t" };
static const char *const grouping_names[] = { "thread", "process", "name", "total", "cpu" };

struct client {
	enum grouping by;
	int interval_ms, repeats;
};

struct round {
	enum scope scope;
	bool kept;
	int max_tasks, max_exited, nr_joiners, nr_clients;
	struct client clients[NR_GROUPINGS]; /* each is the command of the one before */
	bool chosen[TREE_MAX_NODES];	     /* in the scope */
	bool failed;
};

/* What a file says of the groups, each under the first node that it has. */
struct sums {
	uint64_t counts[TREE_MAX_NODES], total;
	bool listed[TREE_MAX_NODES], flagged[TREE_MAX_NODES], exited[TREE_MAX_NODES];
	bool overflow, any_flag, total_flagged;
};

static struct tree *tree;
static uint64_t nr_compared, nr_flagged;

static int below(int limit)
{
	return (int)(lrand48() % limit);
}

static bool is_machine_wide(enum scope scope)
{
	return scope == MACHINE || scope == KEPT;
}

static bool is_gated(enum scope scope)
{
	return scope >= PROCESS;
}

static int process_of(int node)
{
	while (tree->nodes[node].thread)
		node = tree->nodes[node].parent;
	return node;
}

static void plant(struct round *round)
{
	*tree = (struct tree){
		.nr_nodes = 8 + below(getenv("LONG") && !below(5) ? TREE_MAX_NODES - 8 : 24)
	};
	sem_init(&tree->ready, true, 0);
	sem_init(&tree->gate, true, 0);
	sem_init(&tree->done, true, 0);
	for (int i = 0; i < tree->nr_nodes; i++) {
		struct tree_node *node = &tree->nodes[i];

		node->parent = i ? below(i) : -1;
		node->thread = i && below(2);
		node->execs = !below(4);
		node->early = is_gated(round->scope) &&
			      (!i || (tree->nodes[node->parent].early && below(2)));
		node->serial = !below(4);
		snprintf(node->name, sizeof(node->name), "node-%d", below(NR_NAMES));
		for (int part = 0; part < 3; part++)
			node->work[part] = 1 + below(3000);
		node->sleep_us = below(2) ? below(20000) : 0;
		tree->nr_early += node->early;

		if (round->scope == THREADS)
			round->chosen[i] = node->early && (!i || below(2));
		else if (round->scope == PROCESS && i)
			round->chosen[i] = round->chosen[node->parent] &&
					   (node->thread || !node->early);
		else
			round->chosen[i] = true;
	}
}

static int nr_tasks(void)
{
	struct sysinfo info;

	sysinfo(&info);
	return info.procs;
}

/* Every scope comes up in any NR_SCOPES rounds in a row, and with tiny limits in twice as many. */
static void draw(struct round *round, long seed)
{
	int limits;

	srand48(seed * 2654435761L);
	*round = (struct round){ .scope = seed % NR_SCOPES };
	limits = seed / NR_SCOPES % 2 ? 1 + below(3) : 0;
	plant(round);
	round->kept = round->scope == KEPT || !below(3);
	round->nr_joiners = below(3);
	round->nr_clients = is_machine_wide(round->scope) ? NR_GROUPINGS : BY_CPU;
	/* Readers drain their queues. A kept set does not, and should retain part of the tree. */
	round->max_exited = !(limits & 1)	 ? NO_LIMIT :
			    round->scope == KEPT ? 2 + tree->nr_nodes / 2 :
						   1 + below(4);
	/* A tiny limit leaves room for the clients, and for part of the tree. */
	round->max_tasks = limits & 2 ? nr_tasks() + round->nr_clients + 3 * round->nr_joiners + 4 +
						below(1 + tree->nr_nodes / 3) :
					NO_LIMIT;
	for (int i = 0; i < round->nr_clients; i++) {
		int place = below(i + 1);

		round->clients[i] = round->clients[place];
		round->clients[place] = (struct client){ .by = i };
		if (round->scope != KEPT && !below(3))
			round->clients[place].interval_ms = below(2) ? 1 + below(5) :
								       10 + below(40);
	}
	if (round->scope == COMMAND && below(2))
		round->clients[0] = (struct client){ round->clients[0].by,
						     .repeats = TREE_MAX_RUNS };
}

static __attribute__((format(printf, 1, 2))) pid_t spawn(const char *format, ...)
{
	char *command;
	va_list args;
	pid_t pid;

	va_start(args, format);
	if (vasprintf(&command, format, args) < 0)
		err(1, "vasprintf");
	va_end(args);
	pid = rig_fork();
	if (!pid) {
		execlp("sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	free(command);
	return pid;
}

static bool succeeds(pid_t pid)
{
	int status;

	return waitpid(pid, &status, 0) == pid && !status;
}

static void put_scope(FILE *line, const struct round *round)
{
	if (round->scope == MACHINE)
		fputs(" -a", line);
	if (round->scope == PROCESS || round->scope == CHILDREN)
		fprintf(line, " -p %d", tree->nodes[0].tids[0]);
	if (round->scope == CHILDREN)
		fputs(" --children", line);
	for (int i = 0; round->scope == THREADS && i < tree->nr_nodes; i++) {
		if (round->chosen[i])
			fprintf(line, " -t %d", tree->nodes[i].tids[0]);
	}
}

/* To be freed. */
static char *command_of(const struct round *round)
{
	size_t size;
	char *text;
	FILE *line = open_memstream(&text, &size);

	fputs(round->scope == KEPT ? "tree plan 0" : "exec ", line);
	for (int i = 0; i < round->nr_clients; i++) {
		const struct client *client = &round->clients[i];
		const char *by = grouping_names[client->by];

		if (round->scope == KEPT) {
			fprintf(line, " && taskpmu dump -f csv --by %s -o %s", by, by);
			continue;
		}
		fprintf(line, "taskpmu stat -e %s -f csv --by %s -o %s", RIG_EVENTS, by, by);
		put_scope(line, round);
		if (client->interval_ms)
			fprintf(line, " -I %d", client->interval_ms);
		if (client->repeats)
			fprintf(line, " -r %d", client->repeats);
		fputs(" -- ", line);
	}
	if (round->scope != KEPT)
		fputs(is_gated(round->scope) ? "tree plan" : "tree plan 0", line);
	fclose(line);
	return text;
}

static void await_no_set(void)
{
	struct taskpmu *handle = taskpmu_new();
	const struct taskpmu_info *info;

	while (!taskpmu_status(handle, &info) && info->set_id)
		usleep(1000);
	taskpmu_free(handle);
}

/* Returns whether all clients succeeded. */
static bool play(const struct round *round)
{
	char *command;
	bool counted;

	rig_write(PARAMETERS "max_tasks", "%d", round->max_tasks);
	rig_write(PARAMETERS "max_exited", "%d", round->max_exited);
	if (round->kept)
		rig_shell("taskpmu start -e %s >/dev/null 2>&1", RIG_EVENTS);
	if (is_gated(round->scope))
		spawn("exec tree plan 0");
	for (int i = 0; i < tree->nr_early; i++)
		sem_wait(&tree->ready);
	for (int i = 0; i < round->nr_joiners; i++) {
		int delay = below(100000), stay = below(50000);

		spawn("usleep %d; exec taskpmu stat -e %s %s -- usleep %d 2>/dev/null", delay,
		      RIG_EVENTS, below(2) ? "-a" : "", stay);
	}
	/* A stranger's work must be in no row. */
	if (!is_machine_wide(round->scope))
		spawn("for i in 1 2 3 4 5; do echo 777 >/proc/sw_incr; usleep 20000; done");

	command = command_of(round);
	counted = succeeds(spawn("exec 2>messages; echo '%s' >&2; %s", command, command));
	free(command);
	for (int i = 0; i < tree->nr_early; i++)
		sem_post(&tree->gate);
	while (wait(NULL) > 0)
		;
	if (round->kept)
		rig_shell("taskpmu stop >/dev/null 2>&1");
	await_no_set();
	return counted;
}

static int group_of(int node, enum grouping by)
{
	int first = 0;

	if (by == BY_THREAD)
		return node;
	if (by == BY_PROCESS)
		return process_of(node);
	while (by == BY_NAME && strcmp(tree->nodes[first].name, tree->nodes[node].name) != 0)
		first++;
	return first;
}

struct line {
	char *text, *fields[MAX_FIELDS];
	size_t size;
};

/* No name in the guest has a comma, but an interrupt's may. */
static bool read_line(FILE *file, struct line *line)
{
	bool quoted = false;
	char *rest;

	if (getline(&line->text, &line->size, file) < 0)
		return false;
	for (char *at = line->text; *at; at++) {
		quoted ^= *at == '"';
		if (quoted && *at == ',')
			*at = ';';
	}
	rest = line->text;
	for (int i = 0; i < MAX_FIELDS; i++)
		line->fields[i] = strsep(&rest, ",\n");
	return true;
}

static const char *cell(const struct line *header, const struct line *row, const char *name)
{
	for (int i = 0; i < MAX_FIELDS && header->fields[i] && row->fields[i]; i++) {
		if (!strcmp(header->fields[i], name))
			return row->fields[i];
	}
	errx(1, "no column %s", name);
}

/* The group that a row stands for, or -1. */
static int find_group(const struct line *header, const struct line *row, enum grouping by)
{
	pid_t id = atoi(cell(header, row, by == BY_THREAD ? "TID" : "PID"));

	if (strcmp(cell(header, row, "KIND"), by == BY_THREAD ? "task" : grouping_names[by]) != 0)
		return -1;
	for (int i = 0; i < tree->nr_nodes; i++) {
		if (by == BY_NAME && !strcmp(cell(header, row, "NAME"), tree->nodes[i].name))
			return i;
		for (int run = 0; run < tree->nr_runs; run++) {
			if (by != BY_NAME && id == tree->nodes[i].tids[run])
				return i;
		}
	}
	return -1;
}

static __attribute__((format(printf, 3, 4))) void complain(struct round *round, enum grouping by,
							   const char *format, ...)
{
	va_list args;

	printf("# --by %s: ", grouping_names[by]);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	round->failed = true;
}

static void read_sums(struct round *round, enum grouping by, struct sums *sums)
{
	FILE *file = fopen(grouping_names[by], "re");
	struct line header = {}, row = {};

	if (!file || !read_line(file, &header))
		errx(1, "no result by %s", grouping_names[by]);
	while (read_line(file, &row)) {
		uint64_t count = strtoull(cell(&header, &row, "r0:k"), NULL, 10);
		bool overflow = !strcmp(cell(&header, &row, "KIND"), "overflow");
		const char *flags = cell(&header, &row, "FLAGS");
		int group = by < BY_TOTAL ? find_group(&header, &row, by) : -1;

		sums->total += count;
		sums->any_flag |= !!*flags;
		sums->overflow |= overflow;
		/* "overflow" alone says that the work is in another row than its own. */
		if (overflow || by >= BY_TOTAL)
			sums->total_flagged |= *flags && strcmp(flags, "overflow") != 0;
		if (group >= 0) {
			sums->counts[group] += count;
			sums->listed[group] = true;
			sums->flagged[group] |= !!*flags;
			sums->exited[group] = !strcmp(cell(&header, &row, "STATE"), "exited");
		} else if (count && by < BY_TOTAL && !*flags) {
			complain(round, by, "%s has %" PRIu64 " and did nothing",
				 cell(&header, &row, "NAME"), count);
		}
	}
	free(header.text);
	free(row.text);
	fclose(file);
}

static void judge(struct round *round, const struct client *client)
{
	bool tiny = round->max_tasks != NO_LIMIT || round->max_exited != NO_LIMIT;
	uint64_t known[TREE_MAX_NODES] = {}, total = 0;
	enum grouping by = client->by;
	struct sums sums = {};

	for (int i = 0; i < tree->nr_nodes; i++) {
		uint64_t work = round->chosen[i] ? tree->nodes[i].work[1] + tree->nodes[i].work[2] :
						   0;

		known[group_of(i, by)] += work;
		total += work;
	}
	read_sums(round, by, &sums);
	if (sums.any_flag && !tiny)
		complain(round, by, "a flag without a reason");
	for (int i = 0; by < BY_TOTAL && i < tree->nr_nodes; i++) {
		/* An interval is exact on its own, even if the rest of its tasks' work overflows. */
		bool is_part = client->interval_ms && sums.overflow &&
			       !(by == BY_THREAD && sums.exited[i]);

		nr_flagged += sums.flagged[i];
		if (sums.flagged[i] || (!sums.listed[i] && (sums.overflow || !known[i])))
			continue;
		nr_compared++;
		if (is_part ? sums.counts[i] > known[i] : sums.counts[i] != known[i])
			complain(round, by, "node %d has %" PRIu64 ", not %" PRIu64, i,
				 sums.counts[i], known[i]);
	}
	/* Medians of rows that overflowed in different runs do not add up. */
	if (sums.total_flagged || (client->repeats && sums.overflow)) {
		nr_flagged++;
		return;
	}
	nr_compared++;
	if (sums.total != total)
		complain(round, by, "the total is %" PRIu64 ", not %" PRIu64, sums.total, total);
}

static void run_round(long seed)
{
	struct round round;
	char name[128];

	draw(&round, seed);
	snprintf(name, sizeof(name), "SEED=%ld: %s, %d tasks%s%s", seed, scope_names[round.scope],
		 tree->nr_nodes, round.max_tasks != NO_LIMIT ? ", few records" : "",
		 round.max_exited != NO_LIMIT ? ", a short queue" : "");
	if (play(&round)) {
		for (int i = 0; i < round.nr_clients; i++)
			judge(&round, &round.clients[i]);
	} else if (round.max_tasks == NO_LIMIT ||
		   !succeeds(spawn("grep -q 'fix:.*max_tasks' messages"))) {
		round.failed = true;
	} else {
		ksft_test_result_skip("%s: refused, since the target found no record\n", name);
		return;
	}
	if (round.failed)
		rig_shell("sed 's/^/# /' messages | head -n 30");
	ksft_test_result(!round.failed, "%s\n", name);
}

static long from_environment(const char *name, long otherwise)
{
	return getenv(name) ? atol(getenv(name)) : otherwise;
}

int main(void)
{
	long rounds = from_environment("ROUNDS", getenv("LONG") ? 120 : 2 * NR_SCOPES);
	long seed = from_environment("SEED", getenv("LONG") ? time(NULL) % 1000000000 : 0);
	int fd = open("plan", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	setlinebuf(stdout);
	if (ftruncate(fd, sizeof(*tree)))
		err(1, "plan");
	tree = mmap(NULL, sizeof(*tree), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (tree == MAP_FAILED)
		err(1, "mmap");
	rig_shell("modprobe sw_incr");
	ksft_print_header();
	ksft_set_plan(rounds);
	ksft_print_msg("SEED=%ld ROUNDS=%ld\n", seed, rounds);
	for (long i = 0; i < rounds; i++)
		run_round(seed + i);
	ksft_print_msg("%" PRIu64 " numbers compared, %" PRIu64 " flagged\n", nr_compared,
		       nr_flagged);
	ksft_exit(!ksft_get_fail_cnt() && nr_compared);
}
