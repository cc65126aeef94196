/* SPDX-License-Identifier: GPL-2.0-only */
/* The signals that end a count early, so that it is still reported. */
#ifndef CLI_COUNT_SIGNALS_H
#define CLI_COUNT_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* A shell adds this to the number of the signal that ended a command. */
#define STATUS_SIGNAL 128

/* Installs the handlers, once. */
void signals_catch(void);
/* Gives the signals back to the handlers that they had. */
void signals_release(void);
/* From now on, writing to a pipe that nobody reads does not end us, but is remembered. */
void signals_catch_pipe(void);
bool signals_pipe_broke(void);
/* Blocks the signals that we handle, and gives the earlier mask. */
void signals_block(sigset_t *earlier);
/* In a child: puts back what the program inherited. */
void signals_restore(void);
/* Passes requests to stop on to @child, or with 0 to nobody; if @pending, an earlier one too. */
void signals_forward_to(pid_t child, bool pending);
/* The latest signal that asked us to stop, or 0. */
int signals_received(void);
/* The signal that was repeated to say "do not wait for the command", or 0. */
int signals_insisted(void);

#endif
