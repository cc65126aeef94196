/* SPDX-License-Identifier: GPL-2.0-only */
/* The files whose code a command will run, or that processes run now. */
#ifndef CLI_SYMBOLS_PROGRAMS_H
#define CLI_SYMBOLS_PROGRAMS_H

#include "symbols/binary.h"

/* Each list is of struct binary, and a file is the same one in all. */
struct programs {
	GPtrArray *list;
	const struct binary *command; /* its own program; NULL for a script, or for processes */

	/* Private. */
	GPtrArray *opened, *libraries, *roots;
	GHashTable *scripts;
	bool has_libraries;
};

struct programs *programs_new(void);
void programs_free(struct programs *programs);

/*
 * Adds the command's program, and those that its arguments or its shell script name, since it
 * may be a wrapper. False if there is no such command.
 */
bool programs_add_command(struct programs *programs, char *const *command);
/* Returns 0 or a negative errno. */
int programs_add_process(struct programs *programs, pid_t pid);

/* Those that the dynamic linker will load at the start, or that the processes have now. */
const GPtrArray *programs_libraries(struct programs *programs);
/*
 * A new list of what a path, or a name such as libm.so.6, libm or m, stands for: among those
 * files, or else wherever dlopen() might find it later.
 */
GPtrArray *programs_find(struct programs *programs, const char *name);

#endif
