// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compare/sampler.h"
#include "events/selection.h"
#include "import/import.h"

#define LOG_LINES 12
/* perf reads commands from its standard input, and answers on the same socket. */
#define CONTROL "--control=fd:0,0"

enum file { FILE_DATA, FILE_TEXT, FILE_LOG, NR_FILES };

/* One at a time, and static so that it can be cleaned up at any exit. */
static struct {
	char *folder, *files[NR_FILES];
	pid_t owner, perf;
	int control;
} sampler;

/*
 * Numbers make both tools count the same, whatever a name means to each. But only the name
 * of a PMU keeps perf off the CPUs of another core type.
 */
static char *spell_on(const struct taskpmu_core *core,
		      const struct taskpmu_event_encoding *encoding, bool is_hybrid)
{
	static const char *const generic[] = {
		[PERF_COUNT_HW_CPU_CYCLES] = "cpu-cycles",
		[PERF_COUNT_HW_INSTRUCTIONS] = "instructions",
		[PERF_COUNT_HW_CACHE_REFERENCES] = "cache-references",
		[PERF_COUNT_HW_CACHE_MISSES] = "cache-misses",
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "branch-instructions",
		[PERF_COUNT_HW_BRANCH_MISSES] = "branch-misses",
	};
	uint32_t index = (uint32_t)encoding->config;

	if (is_hybrid && encoding->type == core->type)
		return g_strdup_printf("%s/config=0x%" PRIx64 ",", core->pmu, encoding->config);
	if (is_hybrid && encoding->type == PERF_TYPE_HARDWARE && index < ARRAY_SIZE(generic))
		return g_strdup_printf("%s/%s,", core->pmu, generic[index]);
	return g_strdup_printf("%u:0x%" PRIx64 "/", encoding->type, encoding->config);
}

char *sampler_spell(const struct taskpmu_event *event)
{
	struct taskpmu_machine *machine = machine_open(NULL);
	const struct taskpmu_core *core;
	char *list = NULL;

	for (size_t i = 0; (core = taskpmu_machine_core(machine, i)); i++) {
		const struct taskpmu_event_encoding *encoding = taskpmu_core_encoding(core, event);
		g_autofree char *start = NULL;

		if (!encoding)
			continue;
		start = spell_on(core, encoding, taskpmu_machine_core(machine, 1));
		list_append(&list, ",",
			    "%sconfig1=0x%" PRIx64 ",config2=0x%" PRIx64 ",name=" SAMPLER_EVENT
			    "/%s",
			    start, encoding->config1, encoding->config2,
			    mode_modifier(event->modes));
	}
	taskpmu_machine_close(machine);
	if (!list)
		die("'taskpmu list' shows the events", "no CPU here has %s", event->name);
	return list;
}

static int wait_for_perf(void)
{
	int status = -1;

	TEMP_FAILURE_RETRY(waitpid(sampler.perf, &status, 0));
	sampler.perf = 0;
	return status;
}

static void clean_up(void)
{
	if (!sampler.folder || sampler.owner != getpid())
		return;
	if (sampler.perf) {
		kill(sampler.perf, SIGKILL);
		wait_for_perf();
	}
	for (enum file file = 0; file < NR_FILES; file++) {
		unlink(sampler.files[file]);
		free(sampler.files[file]);
	}
	rmdir(sampler.folder);
	g_clear_pointer(&sampler.folder, g_free);
}

static void make_folder(void)
{
	static const char *const names[NR_FILES] = { "perf.data", "text", "log" };
	char *folder = g_build_filename(g_get_tmp_dir(), "taskpmu-XXXXXX", NULL);

	if (!mkdtemp(folder))
		die("set TMPDIR to a folder with room for the samples", "cannot create '%s': %s",
		    folder, strerror(errno));
	for (enum file file = 0; file < NR_FILES; file++)
		sampler.files[file] = g_strdup_printf("%s/%s", folder, names[file]);
	if (!sampler.owner)
		atexit(clean_up);
	sampler.owner = getpid();
	sampler.folder = folder;
}

/* Starts perf with @argv, whose first word is filled in here. Its output goes to our files. */
static void spawn_perf(const char **argv, int input)
{
	const char *program = getenv("PERF");
	g_auto(GStrv) environment = g_get_environ();
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int error;

	/* Without the user's locale and perf configuration, the output has one form. */
	environment = g_environ_setenv(environment, "LC_ALL", "C", true);
	environment = g_environ_setenv(environment, "PERF_CONFIG", "/dev/null", true);
	argv[0] = program && *program ? program : "perf";
	posix_spawn_file_actions_init(&actions);
	if (input >= 0)
		posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	for (enum file file = FILE_TEXT; file <= FILE_LOG; file++)
		posix_spawn_file_actions_addopen(&actions,
						 file == FILE_TEXT ? STDOUT_FILENO : STDERR_FILENO,
						 sampler.files[file], O_WRONLY | O_CREAT | O_TRUNC,
						 0600);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	/* In a group of its own, Ctrl-C ends the command and leaves perf to finish its file. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
	error = posix_spawnp(&sampler.perf, argv[0], &actions, &attributes, (char **)argv,
			     environment);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		die("install perf 5.10 or later (Debian: linux-perf), or name it in $PERF",
		    "cannot run '%s': %s", argv[0], strerror(error));
}

/* Nothing, if perf did not write @file. To be freed. */
static char *read_file(enum file file)
{
	char *text;

	return g_file_get_contents(sampler.files[file], &text, NULL, NULL) ? text : g_strdup("");
}

static __noreturn void die_with_log(const char *subcommand)
{
	g_autofree char *log = read_file(FILE_LOG);
	g_auto(GStrv) lines = g_strsplit(log, "\n", 0);

	for (int i = 0; i < LOG_LINES && lines[i]; i++) {
		if (*lines[i])
			diag_error("perf: %s", lines[i]);
	}
	die("check that 'perf record' can sample this event here, and that TMPDIR has room",
	    "perf %s failed", subcommand);
}

void sampler_start(const char *events, uint64_t period, pid_t child)
{
	char count[NUMBER_SIZE], pid[NUMBER_SIZE], answer[8];
	int ends[2];

	make_folder();
	snprintf(count, sizeof(count), "%" PRIu64, period);
	snprintf(pid, sizeof(pid), "%d", child);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		die(NULL, "cannot create a socket for perf: %s", strerror(errno));
	spawn_perf((const char *[]){ NULL, "record", "-e", events, "-c", count, "-p", pid, "-o",
				     sampler.files[FILE_DATA], "--no-buildid", "--no-buildid-cache",
				     "--no-bpf-event", "--delay=-1", CONTROL, NULL },
		   ends[1]);
	close(ends[1]);
	sampler.control = ends[0];
	send(sampler.control, "enable\n", strlen("enable\n"), MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(recv(sampler.control, answer, sizeof(answer), 0)) <= 0) {
		wait_for_perf();
		die_with_log("record");
	}
}

static void run_perf(const char **argv)
{
	spawn_perf(argv, -1);
	if (wait_for_perf())
		die_with_log(argv[1]);
}

/* Only perf's statistics tell of throttling. */
static void note_losses(struct table *samples)
{
	g_autofree char *text = NULL;

	run_perf((const char *[]){ NULL, "report", "--stats", "-i", sampler.files[FILE_DATA],
				   NULL });
	text = read_file(FILE_TEXT);
	if (g_regex_match_simple("^ *THROTTLE events: *[1-9]", text,
				 G_REGEX_MULTILINE | G_REGEX_RAW, 0))
		table_note(
			samples,
			"the kernel throttled sampling, which stops the counter; see kernel.perf_event_max_sample_rate");
	if (g_regex_match_simple("^ *LOST events: *[1-9]", text, G_REGEX_MULTILINE | G_REGEX_RAW,
				 0))
		table_note(samples, "perf could not keep up, and lost samples");
}

struct table *sampler_finish(void)
{
	struct import_options options = { .format = "perf-script" };
	struct import_error error;
	struct table *samples;
	int status;

	/* Descendants that outlive the command would keep perf waiting. */
	kill(sampler.perf, SIGINT);
	status = wait_for_perf();
	close(sampler.control);
	if (status && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT))
		die_with_log("record");

	run_perf((const char *[]){ NULL, "script", "-F", "pid,tid,period,event", "-i",
				   sampler.files[FILE_DATA], NULL });
	samples = import_path(sampler.files[FILE_TEXT], &options, &error);
	if (!samples && !error.empty)
		die(error.fix, "cannot read perf's samples: %s", error.message);
	free(error.message);
	samples = samples ?: table_new();
	note_losses(samples);
	clean_up();
	return samples;
}
