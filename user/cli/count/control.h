/* SPDX-License-Identifier: GPL-2.0-only */
/* The channel of --control, on which another program says when to count. It is perf's protocol. */
#ifndef CLI_COUNT_CONTROL_H
#define CLI_COUNT_CONTROL_H

#include "table/table.h"

struct control;

/*
 * @spec is "fifo:CONTROL[,ACK]" or "fd:CONTROL[,ACK]". Dies if it is of no use. Call it before
 * opening anything else, which could get the number that a descriptor was meant to have.
 */
struct control *control_open(const char *spec);
/* These take NULL too. */
void control_close(struct control *control);
/* Readable when control_serve() is due, or -1. */
int control_fd(const struct control *control);
/* Notes the commands that were ignored since the last call. */
void control_note(struct control *control, struct table *table);

/* Takes the commands that have arrived, and acknowledges each once @turn has returned. */
void control_serve(struct control *control, void (*turn)(void *context, bool on), void *context);

#endif
