// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "count/control.h"

/* With its NUL: perf sends that, and clients read five bytes. */
#define ACK	    "ack\n"
#define MAX_COMMAND 64

struct control {
	int commands, acks; /* @acks may be -1 */
	bool owned, at_end;
	char word[MAX_COMMAND + 1]; /* the command that is being received */
	size_t length;
	char *ignored; /* the first such command */
};

static int open_fifo(const char *path)
{
	struct stat file;
	int fd;

	if (!stat(path, &file) && !S_ISFIFO(file.st_mode))
		die("name one that mkfifo has made", "'%s' of --control is not a FIFO", path);
	/* Being a writer too, we neither wait for the other side nor see it come and go. */
	fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		die(errno == ENOENT ? "create it with mkfifo" : "give yourself rw access to it",
		    "cannot open '%s' of --control: %s", path, strerror(errno));
	return fd;
}

static int inherit(const char *number, int useless_mode)
{
	int fd = (int)option_count("--control fd:", number, 0, INT_MAX), mode = fcntl(fd, F_GETFL);

	if (mode < 0 || (mode & O_ACCMODE) == useless_mode)
		die("open it in the shell, as in 'exec 3<>control 4<>ack'",
		    "descriptor %d of --control is not open for %s", fd,
		    useless_mode == O_WRONLY ? "reading" : "writing");
	return fd;
}

/* Then we would read our own acknowledgements. A socket has a queue for each direction. */
static bool is_one_fifo(int a, int b)
{
	struct stat one, other;

	return !fstat(a, &one) && !fstat(b, &other) && S_ISFIFO(one.st_mode) &&
	       one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

struct control *control_open(const char *spec)
{
	struct control control = { .acks = -1, .owned = g_str_has_prefix(spec, "fifo:") };
	g_auto(GStrv) ends = NULL;

	if (control.owned || g_str_has_prefix(spec, "fd:"))
		ends = g_strsplit(strchr(spec, ':') + 1, ",", 2);
	if (!ends || !ends[0] || !*ends[0])
		die_usage("--control takes fifo:CONTROL[,ACK] or fd:CONTROL[,ACK], not '%s'", spec);
	control.commands = control.owned ? open_fifo(ends[0]) : inherit(ends[0], O_WRONLY);
	if (ends[1] && *ends[1])
		control.acks = control.owned ? open_fifo(ends[1]) : inherit(ends[1], O_RDONLY);
	if (is_one_fifo(control.commands, control.acks))
		die_usage("--control needs one FIFO for commands and another for acknowledgements");
	return g_memdup2(&control, sizeof(control));
}

void control_close(struct control *control)
{
	if (!control)
		return;
	if (control->owned)
		close(control->commands);
	if (control->owned && control->acks >= 0)
		close(control->acks);
	g_free(control->ignored);
	g_free(control);
}

int control_fd(const struct control *control)
{
	return control && !control->at_end ? control->commands : -1;
}

void control_note(struct control *control, struct table *table)
{
	if (!control || !control->ignored)
		return;
	table_note(table, "ignored '%s' from --control, which takes enable, disable and ping",
		   control->ignored);
	g_clear_pointer(&control->ignored, g_free);
}

/* An inherited descriptor is shared, so it must not be made non-blocking. */
static bool is_ready(int fd, short event)
{
	return poll(&(struct pollfd){ fd, event }, 1, 0) > 0;
}

/* A client that does not read these, or has left, must not stop the count. */
static void acknowledge(const struct control *control)
{
	struct sigaction earlier;

	if (!is_ready(control->acks, POLLOUT))
		return;
	sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = SIG_IGN }, &earlier);
	if (write(control->acks, ACK, sizeof(ACK)) < 0 && errno != EPIPE)
		diag_warn("cannot acknowledge on --control: %s", strerror(errno));
	sigaction(SIGPIPE, &earlier, NULL);
}

static bool is_command(const char *word)
{
	return g_strv_contains((const char *const[]){ "enable", "disable", "ping", NULL }, word);
}

/* What we do not know is acknowledged too, or its sender would wait for ever. */
static void obey(struct control *control, void (*turn)(void *context, bool on), void *context)
{
	const char *word = g_strstrip(control->word);

	if (!is_command(word) && *word && !control->ignored)
		control->ignored = g_strdup(word);
	if (is_command(word) && strcmp(word, "ping"))
		turn(context, !strcmp(word, "enable"));
	if (*word)
		acknowledge(control);
	memset(control->word, 0, sizeof(control->word));
	control->length = 0;
}

void control_serve(struct control *control, void (*turn)(void *context, bool on), void *context)
{
	char bytes[PIPE_BUF];
	ssize_t count;

	if (!is_ready(control_fd(control), POLLIN))
		return;
	count = read(control->commands, bytes, sizeof(bytes));
	control->at_end = !count || (count < 0 && errno != EAGAIN && errno != EINTR);
	for (ssize_t i = 0; i < count; i++) {
		if (!bytes[i] || bytes[i] == '\n')
			obey(control, turn, context);
		else if (control->length < MAX_COMMAND)
			control->word[control->length++] = bytes[i];
	}
	/* As in perf, a command needs no newline if nothing follows it. */
	if (control->at_end || is_command(control->word))
		obey(control, turn, context);
}
