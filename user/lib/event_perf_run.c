// SPDX-License-Identifier: LGPL-2.1-or-later
/* Runs perf, since its tables are compiled into it and installed nowhere else. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event.h"

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"
#define INSTALL	    "install linux-perf (Debian), linux-tools-generic (Ubuntu) or perf"
#define DO_WITHOUT  "set TASKPMU_PERF to another perf, or to nothing to do without"

/* Only absolute folders count, so the working directory never supplies a program. */
static bool search(const char *folders, char program[PATH_MAX])
{
	while (folders && *folders) {
		int len = strcspn(folders, ":");
		struct stat file;

		if (*folders == '/' &&
		    snprintf(program, PATH_MAX, "%.*s/perf", len, folders) < PATH_MAX &&
		    !stat(program, &file) && S_ISREG(file.st_mode) && !access(program, X_OK))
			return true;
		folders += len + !!folders[len];
	}
	return false;
}

static int find_perf(char program[PATH_MAX], const struct event_error *err)
{
	const char *chosen = secure_getenv("TASKPMU_PERF");

	if (chosen && !*chosen)
		return event_fail(err, -ENOENT,
				  "vendors' names come from perf; unset TASKPMU_PERF");
	if (chosen) {
		snprintf(program, PATH_MAX, "%s", chosen);
		return 0;
	}
	/* Root did not type "perf", and may have kept a user's PATH. */
	if ((geteuid() && search(secure_getenv("PATH"), program)) || search(SYSTEM_PATH, program))
		return 0;
	return event_fail(err, -ENOENT, "vendors' names come from perf; " INSTALL);
}

struct job {
	char **argv;
	char *environment[6];
	int stream; /* perf's descriptor that is wanted */
	int out;    /* where that goes */
	int error, status;
};

/* perf gets the caller's real IDs, and none of its descriptors. Returns an errno. */
static int spawn(const struct job *job, pid_t *pid)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attr;
	int ret;

	posix_spawnattr_init(&attr);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_RESETIDS);
	posix_spawn_file_actions_init(&files);
	ret = posix_spawn_file_actions_adddup2(&files, job->out, job->stream);
	for (int fd = STDIN_FILENO; !ret && fd <= STDERR_FILENO; fd++) {
		if (fd != job->stream)
			ret = posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
	}
	if (!ret)
		ret = posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
	if (!ret)
		ret = posix_spawn(pid, job->argv[0], &files, &attr, job->argv, job->environment);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attr);
	return ret;
}

/*
 * Make every event seem unsupported to this thread and its children. One that perf opened would
 * slow each context switch for a second, and one that it is denied would make it give up.
 */
static void hide_events(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOENT),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(code) / sizeof(code[0]), code };

	if (!prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L))
		prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &filter);
}

/* This is a thread of its own, so that the filter ends with it. */
static void *do_job(void *data)
{
	struct job *job = data;
	pid_t pid = 0;

	hide_events();
	job->error = spawn(job, &pid);
	/* If the program reaps its children itself, this fails once perf has ended. */
	while (!job->error && waitpid(pid, &job->status, 0) < 0 && errno == EINTR)
		;
	return NULL;
}

static char *read_all(int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	char *text = size < 0 ? NULL : calloc(size + 1, 1);

	if (text && pread(fd, text, size, 0) != size) {
		free(text);
		return NULL;
	}
	return text;
}

/* With @sysfs and @cpuid, which may be NULL, perf takes itself to be on another machine. */
static int run(char **argv, int stream, const char *sysfs, const char *cpuid, char **output,
	       const struct event_error *err)
{
	char sysfs_path[PATH_MAX + 16], perf_cpuid[EVENT_SPEC_SIZE];
	struct job job = {
		.argv = argv,
		.environment = { ("PATH=" SYSTEM_PATH), "PERF_CONFIG=/dev/null", "COLUMNS=9999",
				 sysfs ? sysfs_path : NULL, cpuid ? perf_cpuid : NULL },
		.stream = stream,
		/* Unlike a pipe, a file cannot be held open by another thread's fork(). */
		.out = memfd_create("perf", MFD_CLOEXEC),
	};
	pthread_t thread;
	int error, cancel;

	snprintf(sysfs_path, sizeof(sysfs_path), "SYSFS_PATH=%s", sysfs ? sysfs : "");
	snprintf(perf_cpuid, sizeof(perf_cpuid), "PERF_CPUID=%s", cpuid ? cpuid : "");
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	error = job.out < 0 ? errno : pthread_create(&thread, NULL, do_job, &job);
	if (job.out >= 0 && !error) {
		pthread_join(thread, NULL);
		error = job.error;
	}
	if (!error && !job.status) {
		*output = read_all(job.out);
		error = *output ? 0 : ENOMEM;
	}
	if (job.out >= 0)
		close(job.out);
	pthread_setcancelstate(cancel, NULL);

	if (error)
		return event_fail(err, -EIO, "%.100s cannot be run: %s; " DO_WITHOUT, argv[0],
				  strerror(error));
	if (WIFSIGNALED(job.status))
		return event_fail(err, -EIO, "%.100s was killed by signal %d; " DO_WITHOUT, argv[0],
				  WTERMSIG(job.status));
	/* Ubuntu has a script of this name, which fails until the real one is installed. */
	if (job.status)
		return event_fail(err, -ENOENT,
				  "vendors' names come from '%.100s list', which fails; " INSTALL,
				  argv[0]);
	return 0;
}

static bool make_file(const char *folder, const char *name, const char *text)
{
	char path[PATH_MAX + NAME_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	file = fopen(path, "we");
	if (!file)
		return false;
	fprintf(file, "%s\n", text);
	return !fclose(file);
}

/* As much of sysfs as makes perf see @core. */
static bool make_sysfs(const char *sysfs, const struct event_core *core)
{
	const char *const folders[] = { "bus", "event_source", "devices", event_core_perf_pmu(core),
					"format" };
	char path[PATH_MAX];
	size_t len = snprintf(path, sizeof(path), "%s", sysfs);

	for (size_t i = 0; i < sizeof(folders) / sizeof(folders[0]); i++) {
		len += snprintf(path + len, sizeof(path) - len, "/%s", folders[i]);
		if (len >= sizeof(path) || mkdir(path, 0700))
			return false;
	}
	for (size_t i = 0; i < core->nr_lines; i++) {
		const struct cpu_line *line = core->lines[i];

		if (line->kind == CPU_LINE_FORMAT && !make_file(path, line->word[0], line->word[1]))
			return false;
	}
	*strrchr(path, '/') = '\0';
	return make_file(path, "type", "4") && make_file(path, "cpus", "0");
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk)
{
	return remove(path);
}

static int run_for_model(const struct event_core *core, char **argv, int stream, char **output,
			 const struct event_error *err)
{
	const struct cpu_line *line = event_core_line(core, CPU_LINE_PERF, NULL);
	const char *tmp = secure_getenv("TMPDIR");
	char sysfs[PATH_MAX];
	bool made;
	int ret;

	if (!line)
		return event_fail(err, -ENOENT, "perf has names only for a CPU with a 'perf' line");
	snprintf(sysfs, sizeof(sysfs), "%s/taskpmu-XXXXXX", tmp && *tmp ? tmp : "/tmp");
	made = mkdtemp(sysfs);
	if (made && make_sysfs(sysfs, core))
		ret = run(argv, stream, sysfs, line->word[0], output, err);
	else
		ret = event_fail(err, -ENOENT,
				 "perf needs a folder for another CPU's names: %s; set TMPDIR",
				 strerror(errno));
	if (made)
		nftw(sysfs, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	return ret;
}

/*
 * What perf, given @args, writes to the descriptor @stream on @core's machine, to be freed. Returns
 * -ENOENT if there is no perf that works, and -EIO after a mishap.
 */
int event_perf_run(const struct event_core *core, const char *const *args, int stream,
		   char **output, const struct event_error *err)
{
	char program[PATH_MAX], sysfs[PATH_MAX], **argv;
	int ret = find_perf(program, err);
	size_t count = 0;

	if (ret)
		return ret;
	while (args[count])
		count++;
	argv = calloc(count + 2, sizeof(*argv));
	if (!argv)
		return -ENOMEM;
	argv[0] = program;
	memcpy(argv + 1, args, count * sizeof(*argv));

	snprintf(sysfs, sizeof(sysfs), "%s/sys", core->machine->root);
	if (core->machine->modelled)
		ret = run_for_model(core, argv, stream, output, err);
	else if (core->machine->local)
		ret = run(argv, stream, NULL, NULL, output, err);
	else /* An Arm core's ID is in sysfs. */
		ret = run(argv, stream, sysfs, core->pmuv3 ? NULL : core->cpuid, output, err);
	free(argv);
	return ret;
}
