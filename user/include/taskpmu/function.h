/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Counting the functions of unchanged programs, with the kernel's uprobes. This needs
 * CAP_SYS_ADMIN. Functions that can fail return 0 or a negative errno, and leave the
 * cause and its fix in the handle.
 */
#ifndef TASKPMU_FUNCTION_H
#define TASKPMU_FUNCTION_H

#include <taskpmu/region.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Probes in the tasks that one handle watches. They go when it is closed, or its process dies. */
struct taskpmu_functions;

/*
 * @handle must watch a command, processes or threads, and outlive @functions. This measures
 * what probes cost, in a child process that raises no SIGCHLD.
 */
int taskpmu_functions_open(struct taskpmu_functions **functions, struct taskpmu *handle);
void taskpmu_functions_close(struct taskpmu_functions *functions);

/* The function has a jump to its own first instruction, which begins no new call. */
#define TASKPMU_FUNCTION_LOOPS 0x1U
/*
 * Find the end of a call by replacing its return address, instead of by its exits.
 * That follows any tail call, but breaks whatever reads the address or switches
 * stacks: exceptions, backtraces, dlsym(), setjmp(), coroutines and Go.
 */
#define TASKPMU_FUNCTION_RETURN_PROBE 0x2U

/* Places are offsets in the file. One that is inside an instruction corrupts the program. */
struct taskpmu_function {
	const char *name; /* copied, and given back with @address in its rows */
	uint64_t address;
	int fd; /* a 64-bit ELF file, open for reading; it need not be mapped yet, or stay open */
	unsigned int flags;
	uint64_t entry;
	/* Its return instructions, and those of all code that it jumps to. */
	const uint64_t *returns;
	size_t nr_returns;
	/* Unconditional jumps to code whose returns are unknown. A call is cut short there. */
	const uint64_t *jumps;
	size_t nr_jumps;
	/* Such jumps to code that can bear a return probe. The call ends when that returns. */
	const uint64_t *tail_calls;
	size_t nr_tail_calls;
};

/*
 * Counts the calls that begin from now on. After a failure, the function may be added in
 * another way. Returns -ENOEXEC if the kernel cannot probe one of the instructions, -EEXIST
 * if a function with this entry was added, and -E2BIG beyond TASKPMU_MAX_SITES places.
 */
int taskpmu_functions_add(struct taskpmu_functions *functions,
			  const struct taskpmu_function *function);

/*
 * Calls @visit for each function in each thread that has called it, until it returns other
 * than 0, which is then returned. The probes' cost is taken out. Calls that an exit or exec
 * ended are counted until then, and are among the open_calls.
 */
int taskpmu_functions_read(struct taskpmu_functions *functions,
			   int (*visit)(const struct taskpmu_region *region, void *arg), void *arg);

enum taskpmu_function_fault {
	/* Calls that have no row. All rows have gaps. */
	TASKPMU_FUNCTION_NO_MEMORY,
	/* Calls whose end was not seen, as after longjmp(). They and their callers have gaps. */
	TASKPMU_FUNCTION_SKIPPED,
	/* Calls that ended at one of @jumps. Their rows have all bits of partial. */
	TASKPMU_FUNCTION_CUT,
	/* Calls inside 64 return probes, which is the kernel's limit. Their rows have gaps. */
	TASKPMU_FUNCTION_TOO_DEEP,
	/* Hits of another client's probes during a call. Its row has gaps. */
	TASKPMU_FUNCTION_DISTURBED,
};

/* As of the latest taskpmu_functions_read(). */
uint64_t taskpmu_functions_faults(const struct taskpmu_functions *functions,
				  enum taskpmu_function_fault fault);
/* About how much longer the probes make one call. */
uint64_t taskpmu_functions_call_ns(const struct taskpmu_functions *functions);

#ifdef __cplusplus
}
#endif

#endif /* TASKPMU_FUNCTION_H */
