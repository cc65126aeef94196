/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A destination that never destroys an earlier file or drops a result.
 *
 * A regular file is written beside its final name and renamed into place. Devices and
 * pipes are written directly. If writing fails, the data goes to a rescue file, or else
 * to stderr, and sink_close() says where.
 */
#ifndef CLI_SINK_H
#define CLI_SINK_H

#include <stdbool.h>
#include <stdio.h>

struct sink;

/* Returns NULL after saying why @path cannot be written. Leaves no trace until written to. */
struct sink *sink_open(const char *path);
/* The same, but the file is made or emptied at once, unless we @append, and written directly. */
struct sink *sink_open_in_place(const char *path, bool append);
/* For an inherited descriptor, which stays open. */
struct sink *sink_open_fd(int fd);
FILE *sink_stream(const struct sink *sink);
/* The descriptor that is written directly, or -1 for a file that will be renamed. */
int sink_fd(const struct sink *sink);
/* Returns 0, or -1 after saying what failed. Both free @sink. */
int sink_close(struct sink *sink);
void sink_discard(struct sink *sink);

#endif
