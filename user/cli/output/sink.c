// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "output/sink.h"
#include "util/util.h"

#define LINK_LIMIT  40
#define BUFFER_SIZE 65536

struct sink {
	FILE *stream;
	char *label;	 /* for messages */
	char *target;	 /* the file to replace, or NULL if @fd is written directly */
	char *temporary; /* beside @target; NULL while it does not exist */
	int fd;
	bool is_standard;
	size_t written;
	int error; /* the first failure; from then on data goes to @held */
	GString *held;
	char buffer[BUFFER_SIZE];
};

/* Returns how much was written; if that is not all, errno says why. */
static size_t write_all(int fd, const char *data, size_t size, bool survive_pipe)
{
	struct sigaction ignore = { .sa_handler = SIG_IGN }, on_size, on_pipe;
	size_t done = 0;

	sigaction(SIGXFSZ, &ignore, &on_size);
	sigaction(SIGPIPE, survive_pipe ? &ignore : NULL, &on_pipe);
	while (done < size) {
		ssize_t step = write(fd, data + done, size - done);

		if (step >= 0)
			done += step;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			break;
	}
	sigaction(SIGPIPE, &on_pipe, NULL);
	sigaction(SIGXFSZ, &on_size, NULL);
	return done;
}

/* With the mode and owner of the file that it will replace, or else a new file's. */
static int create_temporary(struct sink *sink)
{
	g_autofree char *folder = g_path_get_dirname(sink->target);
	struct stat earlier;
	bool replaces = !stat(sink->target, &earlier);
	g_autofree char *path = g_strconcat(folder, "/.taskpmu-XXXXXX.tmp", NULL);

	sink->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, replaces ? 0600 : 0666);
	if (sink->fd < 0)
		return errno;
	sink->temporary = g_steal_pointer(&path);
	if (replaces) {
		/* Only root may give a file away; others can still keep its group. */
		if (fchown(sink->fd, earlier.st_uid, earlier.st_gid) &&
		    fchown(sink->fd, -1, earlier.st_gid))
			earlier.st_mode &= ~0070 | (earlier.st_mode & 0007) << 3;
		fchmod(sink->fd, earlier.st_mode & ACCESSPERMS);
	}
	return 0;
}

static void release_file(struct sink *sink)
{
	if (sink->fd >= 0 && !sink->is_standard)
		close(sink->fd);
	if (sink->temporary)
		unlink(sink->temporary);
	g_clear_pointer(&sink->temporary, g_free);
	sink->fd = -1;
}

/* Whoever closes a pipe has read enough. */
static bool reader_is_done(const struct sink *sink)
{
	return sink->is_standard && sink->error == EPIPE;
}

/* Takes back what the temporary file has, and gives its space back to the disk. */
static void fail(struct sink *sink, int error)
{
	char block[BUFSIZ];
	ssize_t size;

	sink->error = error;
	if (!reader_is_done(sink))
		diag_error("cannot write %s: %s", sink->label, strerror(error));
	while (sink->temporary &&
	       (size = pread(sink->fd, block, sizeof(block), (off_t)sink->held->len)) > 0)
		g_string_append_len(sink->held, block, size);
	sink->written -= sink->held->len;
	release_file(sink);
}

static ssize_t stream_write(void *cookie, const char *data, size_t size)
{
	struct sink *sink = cookie;
	size_t done = 0;

	if (!sink->error && sink->fd < 0 && create_temporary(sink))
		fail(sink, errno);
	if (!sink->error) {
		done = write_all(sink->fd, data, size, !sink->is_standard);
		/* A result that fails in its first block is rescued whole. */
		if (done < size && !sink->target && !sink->written)
			done = 0;
		sink->written += done;
		if (done < size)
			fail(sink, errno);
	}
	if (done < size)
		g_string_append_len(sink->held, data + done, (gssize)(size - done));
	return (ssize_t)size;
}

static struct sink *new_sink(char *label, int fd)
{
	struct sink *sink = g_new0(struct sink, 1);

	sink->label = label;
	sink->fd = fd;
	sink->held = g_string_new(NULL);
	sink->stream =
		xcheck(fopencookie(sink, "w", (cookie_io_functions_t){ .write = stream_write }));
	setvbuf(sink->stream, sink->buffer, _IOFBF, sizeof(sink->buffer));
	return sink;
}

struct sink *sink_open_fd(int fd)
{
	const char *standard = fd == STDOUT_FILENO ? "standard output" : "standard error";
	struct sink *sink = new_sink(fd > STDERR_FILENO ? g_strdup_printf("descriptor %d", fd) :
							  g_strdup(standard),
				     fd);

	sink->is_standard = true;
	return sink;
}

static bool is_in_proc(const char *folder)
{
	struct statfs info;

	return !statfs(folder, &info) && info.f_type == PROC_SUPER_MAGIC;
}

/*
 * Where @path's links end, whether or not a file is there. NULL for the likes of /dev/fd/3,
 * which name an open file that must not be replaced.
 */
static char *follow_links(const char *path)
{
	char *end = g_strdup(path);

	for (int i = 0; end && i < LINK_LIMIT; i++) {
		g_autofree char *link = g_file_read_link(end, NULL);
		g_autofree char *folder = g_path_get_dirname(end);

		if (!link)
			break;
		g_clear_pointer(&end, g_free);
		if (!is_in_proc(folder))
			end = *link == '/' ? g_strdup(link) : g_build_filename(folder, link, NULL);
	}
	return end;
}

static bool is_open_as(const struct stat *file, int fd)
{
	struct stat info;

	return !fstat(fd, &info) && info.st_dev == file->st_dev && info.st_ino == file->st_ino &&
	       (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static const char *advice_for(int error)
{
	switch (error) {
	case ENOENT:
	case ENOTDIR:
		return "create its folder first, or name another file";
	case EISDIR:
		return "name a file, not a folder";
	case EACCES:
	case EPERM:
	case EROFS:
		return "name a file that you may write, in a folder that you may write";
	case ENOSPC:
	case EDQUOT:
		return "free some space, or name a file on another disk";
	default:
		return "name another file";
	}
}

/* Returns 0 or an errno. @file is NULL if nothing is at @path yet. */
static int prepare(struct sink *sink, const char *path, const struct stat *file)
{
	int error;

	if (!*path || path[strlen(path) - 1] == '/')
		return *path ? EISDIR : EINVAL;
	if (!file || S_ISREG(file->st_mode))
		sink->target = follow_links(path);
	if (!sink->target) {
		sink->fd = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
		return sink->fd < 0 ? errno : 0;
	}
	if (file && eaccess(path, W_OK))
		return errno;
	/* A trial only: the counted command must not find our file in its folder. */
	error = create_temporary(sink);
	release_file(sink);
	return error;
}

static struct sink *unless_failed(struct sink *sink, int error)
{
	if (!error)
		return sink;
	diag_error("cannot write %s: %s", sink->label, strerror(error));
	diag_fix("%s", advice_for(error));
	sink_discard(sink);
	return NULL;
}

struct sink *sink_open(const char *path)
{
	struct stat file;
	int error = stat(path, &file) ? errno : 0;
	struct sink *sink;

	if (!error && !S_ISCHR(file.st_mode)) {
		if (is_open_as(&file, STDOUT_FILENO))
			return sink_open_fd(STDOUT_FILENO);
		if (is_open_as(&file, STDERR_FILENO))
			return sink_open_fd(STDERR_FILENO);
	}
	sink = new_sink(g_strdup_printf("'%s'", path), -1);
	if (!error || error == ENOENT)
		error = prepare(sink, path, error ? NULL : &file);
	return unless_failed(sink, error);
}

struct sink *sink_open_in_place(const char *path, bool append)
{
	struct sink *sink = new_sink(g_strdup_printf("'%s'", path), -1);

	sink->fd = open(path,
			O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC | (append ? O_APPEND : O_TRUNC),
			0666);
	return unless_failed(sink, sink->fd < 0 ? errno : 0);
}

FILE *sink_stream(const struct sink *sink)
{
	return sink->stream;
}

int sink_fd(const struct sink *sink)
{
	return sink->target ? -1 : sink->fd;
}

static bool rescue_in(const struct sink *sink, const char *folder, const char *what)
{
	g_autofree char *path = g_strdup_printf("%s/taskpmu-rescued-XXXXXX", folder);
	int fd = mkostemp(path, O_CLOEXEC);
	bool saved = fd >= 0 &&
		     write_all(fd, sink->held->str, sink->held->len, true) == sink->held->len;

	if (fd >= 0 && close(fd))
		saved = false;
	if (saved)
		diag_error("%s was saved in %s", what, path);
	else if (fd >= 0)
		unlink(path);
	return saved;
}

static void rescue(const struct sink *sink)
{
	const char *const folders[] = { getenv("TMPDIR"), "/tmp", "/var/tmp" };
	const char *what = sink->written ? "the rest of the result" : "the result";

	if (!sink->held->len)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		if (folders[i] && *folders[i] && rescue_in(sink, folders[i], what))
			return;
	}
	diag_error("%s could not be saved elsewhere either, so here it is:", what);
	write_all(STDERR_FILENO, sink->held->str, sink->held->len, true);
}

static void put_in_place(struct sink *sink)
{
	if ((sink->fd < 0 && create_temporary(sink)) || (fsync(sink->fd) && errno != EINVAL) ||
	    rename(sink->temporary, sink->target)) {
		fail(sink, errno);
		return;
	}
	g_clear_pointer(&sink->temporary, g_free);
}

int sink_close(struct sink *sink)
{
	int error;

	fflush(sink->stream);
	if (sink->target && !sink->error)
		put_in_place(sink);
	error = sink->error;
	if (error && !reader_is_done(sink)) {
		rescue(sink);
		diag_fix("%s", advice_for(error));
	}
	sink_discard(sink);
	return error ? -1 : 0;
}

void sink_discard(struct sink *sink)
{
	__fpurge(sink->stream);
	fclose(sink->stream);
	release_file(sink);
	g_string_free(sink->held, true);
	g_free(sink->target);
	g_free(sink->label);
	g_free(sink);
}
