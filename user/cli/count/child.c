// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "count/child.h"
#include "count/input.h"
#include "count/processes.h"
#include "count/signals.h"
#include "count/stable.h"

#define STATUS_NOT_EXECUTABLE 126
#define STATUS_NOT_FOUND      127

/* The command that was released and is not closed. */
static struct child *running;

static int exec_status(int error)
{
	return error == ENOENT || error == ENOTDIR ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}

static __noreturn void run_child(const struct count_options *options, const struct regions *regions,
				 int channel)
{
	int error;
	char go;

	inputs_install();
	if (options->discards_stdout)
		dup2(open(_PATH_DEVNULL, O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
	else if (options->stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (options->stable)
		stable_reduce_environment(options->stable);
	if (regions)
		regions_export(regions);
	if (options->stable)
		stable_fix_layout(options->command);
	if (read(channel, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	execvp(options->command[0], options->command);
	error = errno;
	send(channel, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(exec_status(error));
}

/* The child gets the signal handlers that we inherited, and our requests to stop. */
static pid_t fork_for(const char *name, bool pending)
{
	sigset_t mask;
	pid_t pid;

	fflush(NULL);
	signals_block(&mask);
	pid = fork();
	if (pid < 0)
		die("end some processes, or raise 'ulimit -u'", "cannot start '%s': %s", name,
		    strerror(errno));
	if (!pid)
		signals_restore();
	else
		signals_forward_to(pid, pending);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	return pid;
}

void child_fork(struct child *child, const struct count_options *options,
		const struct regions *regions)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		die("raise the limit on open files with 'ulimit -n'", "cannot start '%s': %s",
		    options->command[0], strerror(errno));
	if (options->stable)
		stable_check();
	inputs_prepare();
	*child = (struct child){ .name = options->command[0], .channel = ends[0] };
	child->pid = fork_for(child->name, true);
	close(ends[!!child->pid]);
	if (!child->pid)
		run_child(options, regions, ends[1]);
}

/* If counting fails, the command's work is neither lost nor left to go on unseen. */
static void outlive_command(void)
{
	sigset_t mask;

	if (!running)
		return;
	signals_block(&mask);
	sigdelset(&mask, SIGCHLD);
	if (!child_has_ended(running))
		diag_note("waiting for '%s', which is no longer counted", running->name);
	while (!child_has_ended(running) && !signals_insisted())
		sigsuspend(&mask);
}

void child_release(struct child *child)
{
	static bool registered;

	if (!registered)
		registered = !atexit(outlive_command);
	inputs_feed(child->pid);
	running = child;
	/* A child that a signal has killed meanwhile is reaped as usual. */
	send(child->channel, "", 1, MSG_NOSIGNAL);
}

static void explain_exec(const char *name, int error)
{
	bool has_path = strchr(name, '/');

	if (error == ENOENT && !has_path) {
		diag_error("cannot run '%s': command not found", name);
		diag_fix(access(name, X_OK) ? "check the name and PATH" :
					      "write ./ before a program in this folder");
		return;
	}
	diag_error("cannot run '%s': %s", name, strerror(error));
	if (error == ENOENT)
		diag_fix(access(name, F_OK) ? "check the path" :
					      "install the interpreter or loader that it names");
	else if (error == EACCES)
		diag_fix("name a program that you may execute; 'chmod +x' makes a script one");
}

static int shell_status(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL + WTERMSIG(status);
}

/* Call with our signals blocked: once reaped, the pid must not be signalled. */
bool child_has_ended(struct child *child)
{
	int status, error;

	if (child->ended || wait4(child->pid, &status, WNOHANG, &child->usage) != child->pid)
		return child->ended;
	signals_forward_to(0, false);
	child->ended = true;
	child->status = child->stopped ? 0 : shell_status(status);
	if (recv(child->channel, &error, sizeof(error), MSG_DONTWAIT) == sizeof(error)) {
		child->never_ran = true;
		child->status = exec_status(error);
		explain_exec(child->name, error);
	}
	return true;
}

static void add_pid(void *pids, pid_t pid)
{
	g_array_append_val(pids, pid);
}

void child_terminate(const struct child *child)
{
	g_autoptr(GArray) family = g_array_new(false, false, sizeof(pid_t));

	if (child->ended)
		return;
	/* All are found first: the children of a process that has ended go to another parent. */
	add_pid(family, child->pid);
	processes_walk(&child->pid, 1, add_pid, family);
	for (size_t i = 0; i < family->len; i++)
		kill(g_array_index(family, pid_t, i), SIGTERM);
}

void child_stop(struct child *child)
{
	child->stopped = !child_has_ended(child);
	child_terminate(child);
}

void child_await_exec(const struct child *child)
{
	int error;

	recv(child->channel, &error, sizeof(error), MSG_PEEK);
}

void child_close(struct child *child)
{
	running = NULL;
	signals_forward_to(0, false);
	close(child->channel);
	inputs_stop();
}

int child_status(const struct child *child)
{
	if (child->ended)
		return child->status;
	return signals_insisted() ? STATUS_SIGNAL + signals_insisted() : 0;
}

static __noreturn void run_hook(const struct count_options *options, const char *line)
{
	/* The input is the command's. */
	close(STDIN_FILENO);
	open(_PATH_DEVNULL, O_RDONLY);
	if (options->stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execl(_PATH_BSHELL, "sh", "-c", "--", line, NULL);
	diag_error("cannot run %s: %s", _PATH_BSHELL, strerror(errno));
	_exit(STATUS_NOT_FOUND);
}

bool child_run_hook(const struct count_options *options, const char *flag, const char *line)
{
	int status = 0;
	pid_t pid;

	if (!line)
		return true;
	signals_catch();
	/* After Ctrl-C, --post still has to clean up. */
	pid = fork_for(line, false);
	if (!pid)
		run_hook(options, line);
	/* Once reaped, the pid must not be signalled. */
	waitid(P_PID, pid, &(siginfo_t){}, WEXITED | WNOWAIT);
	signals_forward_to(0, false);
	waitpid(pid, &status, 0);
	if (status)
		diag_error("%s '%s' ended with status %d", flag, line, shell_status(status));
	if (status && !count_interrupted())
		diag_fix("correct it, or append '|| true' if it may fail");
	return !status;
}
