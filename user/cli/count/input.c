// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file is rewound. A stream is copied to a spool as the command reads it, and each run
 * gets a pipe with the spool and then the rest. What is typed cannot be repeated, so a
 * terminal is reopened for writing only: it is still a terminal, and reading it fails.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "count/input.h"

#define PIPE_SIZE 65536

enum input_kind { INPUT_FILE, INPUT_TERMINAL, INPUT_PIPE, INPUT_SOCKET };

struct input {
	enum input_kind kind;
	int fd;
	off_t start;	/* of a file */
	int substitute; /* what the command gets as @fd, unless that is a file */

	/* Streams only. During a run these belong to @feeder. */
	int spool; /* -1 until the command has read something */
	off_t spooled;
	bool at_end;
	int error;
	int pipe, stop;
	pid_t child;
	pthread_t feeder;
};

static struct input *inputs;
static size_t nr_inputs;

#define for_each_input(input) \
	for (struct input *input = inputs; input && input < inputs + nr_inputs; input++)

static bool is_stream(const struct input *input)
{
	return input->kind == INPUT_PIPE || input->kind == INPUT_SOCKET;
}

static void keep(int fd)
{
	struct input new = { .fd = fd, .start = lseek(fd, 0, SEEK_CUR), .spool = -1 };
	struct stat file;

	for_each_input(input) {
		if (input->fd == fd)
			return;
	}
	if (fstat(fd, &file) || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY ||
	    fcntl(fd, F_GETFD) & FD_CLOEXEC)
		return;
	if (S_ISFIFO(file.st_mode))
		new.kind = INPUT_PIPE;
	else if (fd != STDIN_FILENO)
		return;
	else if (S_ISSOCK(file.st_mode))
		new.kind = INPUT_SOCKET;
	else if (isatty(fd))
		new.kind = INPUT_TERMINAL;
	inputs = g_renew(struct input, inputs, nr_inputs + 1);
	inputs[nr_inputs++] = new;
}

/* As a shell's <(COMMAND) names its pipe. Others, such as make's job server, are no input. */
static void keep_named(const char *argument)
{
	static const char *const folders[] = { "/dev/fd/", "/proc/self/fd/" };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		const char *name = strstr(argument, folders[i]);
		uint64_t fd;

		if (name && parse_u64(name + strlen(folders[i]), &fd) && fd <= INT_MAX)
			keep((int)fd);
	}
}

void inputs_keep(char *const *command)
{
	keep(STDIN_FILENO);
	for (; *command; command++)
		keep_named(*command);
}

void inputs_free(void)
{
	for_each_input(input) {
		if (input->spool >= 0)
			close(input->spool);
	}
	g_clear_pointer(&inputs, g_free);
	nr_inputs = 0;
}

static int checked(int result)
{
	if (result < 0)
		die("raise the limit on open files with 'ulimit -n'",
		    "cannot prepare the command's input: %s", strerror(errno));
	return result;
}

static int open_unreadable_terminal(void)
{
	int fd = open("/proc/self/fd/0", O_WRONLY | O_NOCTTY | O_CLOEXEC);

	/* After su, the terminal is another user's. */
	return fd >= 0 ? fd : checked(open("/dev/null", O_WRONLY | O_CLOEXEC));
}

void inputs_prepare(void)
{
	for_each_input(input) {
		int ends[2];

		if (input->kind == INPUT_FILE) {
			lseek(input->fd, input->start, SEEK_SET);
		} else if (input->kind == INPUT_TERMINAL) {
			input->substitute = open_unreadable_terminal();
		} else {
			checked(pipe2(ends, O_CLOEXEC));
			input->substitute = ends[0];
			input->pipe = ends[1];
			input->stop = checked(eventfd(0, EFD_CLOEXEC));
			fcntl(input->pipe, F_SETFL, O_NONBLOCK);
		}
	}
}

void inputs_install(void)
{
	for_each_input(input) {
		if (input->kind != INPUT_FILE)
			dup2(input->substitute, input->fd);
	}
}

/* Returns false once the run is over. */
static bool await(const struct input *input, int fd, short events)
{
	struct pollfd polls[] = { { input->stop, POLLIN }, { fd, events } };

	while (poll(polls, ARRAY_SIZE(polls), -1) < 0)
		;
	return !polls[0].revents;
}

/* Ends the command before it can take the end of its pipe for the end of its input. */
static bool fail(struct input *input)
{
	input->error = errno;
	kill(input->child, SIGTERM);
	return false;
}

/*
 * Shows the command the start of the stream without consuming it, since a shell's loop may
 * be its real reader. Returns its size once the command has read it, which is when a pipe
 * of one buffer has room again; or 0.
 */
static off_t offer_start(struct input *input)
{
	char start[PIPE_BUF];
	ssize_t size;

	fcntl(input->pipe, F_SETPIPE_SZ, PIPE_BUF);
	if (!await(input, input->fd, POLLIN))
		return 0;
	if (input->kind == INPUT_PIPE) {
		size = tee(input->fd, input->pipe, sizeof(start), SPLICE_F_NONBLOCK);
	} else {
		size = recv(input->fd, start, sizeof(start), MSG_PEEK | MSG_DONTWAIT);
		if (size > 0)
			size = write(input->pipe, start, size);
	}
	input->at_end = !size;
	if (size <= 0 || !await(input, input->pipe, POLLOUT))
		return 0;
	fcntl(input->pipe, F_SETPIPE_SZ, PIPE_SIZE);
	return size;
}

static bool open_spool(struct input *input)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "taskpmu-input-XXXXXX", NULL);

	input->spool = mkostemp(path, O_CLOEXEC);
	if (input->spool < 0)
		return fail(input);
	unlink(path);
	return true;
}

/* Moves up to @most bytes from the stream to the spool. */
static bool spool_more(struct input *input, char *block, size_t most)
{
	ssize_t size = read(input->fd, block, most);

	if (size < 0)
		return errno == EAGAIN || fail(input);
	input->at_end = !size;
	for (ssize_t done = 0, step; done < size; done += step) {
		step = write(input->spool, block + done, size - done);
		if (step < 0)
			return fail(input);
	}
	input->spooled += size;
	return true;
}

static void *feed(void *context)
{
	struct input *input = context;
	char block[PIPE_SIZE];
	bool go_on = true;
	off_t fed = 0;

	if (input->spool < 0) {
		fed = input->at_end ? 0 : offer_start(input);
		go_on = fed && open_spool(input) && spool_more(input, block, fed);
	}
	while (go_on && (fed < input->spooled || !input->at_end)) {
		ssize_t size;

		if (fed >= input->spooled) {
			go_on = await(input, input->fd, POLLIN) &&
				spool_more(input, block, sizeof(block));
		} else if (!await(input, input->pipe, POLLOUT)) {
			go_on = false;
		} else {
			size = pread(input->spool, block, sizeof(block), fed);
			if (size > 0)
				size = write(input->pipe, block, size);
			if (size > 0)
				fed += size;
			else
				go_on = errno == EAGAIN || fail(input);
		}
	}
	close(input->pipe);
	return NULL;
}

void inputs_feed(pid_t child)
{
	sigset_t all, mask;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	for_each_input(input) {
		int error;

		input->child = child;
		error = is_stream(input) ? pthread_create(&input->feeder, NULL, feed, input) : 0;
		if (error)
			die("end some processes, or raise 'ulimit -u'",
			    "cannot pass on the command's input: %s", strerror(error));
	}
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void inputs_stop(void)
{
	for_each_input(input) {
		if (is_stream(input)) {
			eventfd_write(input->stop, 1);
			pthread_join(input->feeder, NULL);
			close(input->stop);
		}
		if (input->kind != INPUT_FILE)
			close(input->substitute);
		if (input->error)
			die("save the input in a file and read that, or set TMPDIR",
			    "cannot keep the command's input in %s for its later runs: %s",
			    g_get_tmp_dir(), strerror(input->error));
	}
}

void inputs_explain_failure(struct table *table)
{
	for_each_input(input) {
		if (input->kind == INPUT_TERMINAL)
			table_note(
				table,
				"the command may not read the terminal, since each run needs the same input; give it a file or a pipe");
	}
}
