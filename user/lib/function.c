// SPDX-License-Identifier: LGPL-2.1-or-later
/* Probed functions: the module's rows, less what the probes cost. */
#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "site.h"

#ifdef __aarch64__
#define MACHINE EM_AARCH64
#else
#define MACHINE EM_X86_64
#endif

#define ROWS_AT_ONCE 32
/* The measured errors hold for so many sites, and once more for each 4 times as many. */
#define FEW_SITES 64

struct label {
	char *name;
	uint64_t address;
};

struct taskpmu_functions {
	struct taskpmu *handle;
	int sites;
	struct site_costs costs;
	uint64_t faults[TASKPMU_NR_CALL_FAULTS];

	/* Of the set, as it was when the costs were measured. */
	uint32_t nr_events, index[TASKPMU_MAX_EVENTS];
	bool all_cpus;

	/* By the module's numbers. One that failed keeps its number, which some exits may have. */
	struct label *labels;
	uint32_t nr_labels;
	size_t nr_sites; /* at most */
};

_Static_assert((int)TASKPMU_FUNCTION_DISTURBED == (int)TASKPMU_CALL_DISTURBED, "faults differ");

int taskpmu_functions_open(struct taskpmu_functions **result, struct taskpmu *handle)
{
	const struct taskpmu_info *set = taskpmu_joined(handle);
	struct taskpmu_functions *functions;
	int error;

	if (!set)
		return client_fail(handle, -ENOTCONN,
				   "call taskpmu_start() and taskpmu_watch() first",
				   "the handle uses no counter set");
	functions = calloc(1, sizeof(*functions));
	if (!functions)
		return client_no_memory(handle);
	functions->handle = handle;
	functions->nr_events = set->nr_events;
	functions->all_cpus = !set->nr_cpus;
	memcpy(functions->index, set->index, sizeof(functions->index));

	functions->sites = site_open(handle);
	error = functions->sites < 0 ? functions->sites : site_measure(handle, &functions->costs);
	if (error)
		taskpmu_functions_close(functions);
	else
		*result = functions;
	return error;
}

void taskpmu_functions_close(struct taskpmu_functions *functions)
{
	if (!functions)
		return;
	if (functions->sites >= 0)
		close(functions->sites);
	for (uint32_t i = 0; i < functions->nr_labels; i++)
		free(functions->labels[i].name);
	free(functions->labels);
	free(functions);
}

/* The kernel would decode other code as ours. */
static bool is_native(int fd)
{
	Elf64_Ehdr header;

	return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       !memcmp(header.e_ident, ELFMAG, SELFMAG) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       header.e_machine == MACHINE;
}

int taskpmu_functions_add(struct taskpmu_functions *functions,
			  const struct taskpmu_function *function)
{
	struct taskpmu *handle = functions->handle;
	uint32_t number = functions->nr_labels;
	struct label *labels;

	if (function->flags & ~(TASKPMU_FUNCTION_LOOPS | TASKPMU_FUNCTION_RETURN_PROBE))
		return client_fail(handle, -EINVAL, "use a newer libtaskpmu", "unknown flags %#x",
				   function->flags);
	if (!is_native(function->fd))
		return client_fail(handle, -EBADF, "count a 64-bit program for this machine",
				   "cannot probe %s: its file is not a readable, native ELF file",
				   function->name);
	if (number == TASKPMU_MAX_FUNCTIONS)
		return client_fail(handle, -E2BIG, "count fewer functions",
				   "cannot probe more than %d functions", TASKPMU_MAX_FUNCTIONS);

	labels = reallocarray(functions->labels, number + 1, sizeof(*labels));
	if (!labels)
		return client_no_memory(handle);
	functions->labels = labels;
	labels[number] = (struct label){ strdup(function->name), function->address };
	if (!labels[number].name)
		return client_no_memory(handle);
	functions->nr_labels++;
	functions->nr_sites += 1 + function->nr_returns + function->nr_jumps +
			       function->nr_tail_calls;
	return site_add_function(handle, functions->sites, number, function);
}

/* The kernel looks for a site in a tree, so its way grows with their number. */
static unsigned int error_factor(const struct taskpmu_functions *functions)
{
	unsigned int factor = 1;

	for (size_t sites = functions->nr_sites; sites > FEW_SITES; sites /= 4)
		factor++;
	return factor;
}

static uint64_t net(const struct taskpmu_functions *functions, const __s64 *values, int value,
		    uint64_t *error)
{
	const struct site_costs *costs = &functions->costs;
	double cost = 0, spread = 0;
	int64_t rest;

	for_each_way(way) {
		cost += (double)values[way] * costs->cost[way][value];
		spread += (double)llabs(values[way]) * costs->error[way][value];
	}
	if (error)
		*error = (uint64_t)(spread * error_factor(functions) + 0.5);
	rest = values[value] - (int64_t)(cost < 0 ? cost - 0.5 : cost + 0.5);
	return rest > 0 ? rest : 0;
}

/* From the module's order of events to the handle's. */
static uint32_t own_bits(const struct taskpmu_functions *functions, uint32_t bits)
{
	uint32_t own = bits & TASKPMU_GAP_TIME;

	for (uint32_t i = 0; i < functions->nr_events; i++)
		own |= (bits >> functions->index[i] & 1) << i;
	return own;
}

static void fill_sample(const struct taskpmu_functions *functions,
			const struct taskpmu_call_row *row, const __s64 *values,
			struct taskpmu_sample *sample, struct taskpmu_sample *error)
{
	bool lost = functions->faults[TASKPMU_CALL_NO_MEMORY];

	sample->time_ns = net(functions, values, TASKPMU_CALL_TIME_NS, &error->time_ns);
	sample->switches = values[TASKPMU_CALL_SWITCHES];
	sample->interrupts = values[TASKPMU_CALL_INTERRUPTS];
	sample->faults = net(functions, values, TASKPMU_CALL_FAULTS, NULL);
	sample->gap = own_bits(functions, lost ? UINT32_MAX : row->gap | functions->costs.unknown);
	sample->partial = own_bits(functions, functions->all_cpus ? row->partial : UINT32_MAX);
	for (uint32_t i = 0; i < TASKPMU_MAX_EVENTS; i++)
		sample->count[i] = TASKPMU_NONE;
	for (uint32_t i = 0; i < functions->nr_events; i++)
		sample->count[i] = net(functions, values, TASKPMU_CALL_COUNT + functions->index[i],
				       &error->count[i]);
}

static int visit_row(const struct taskpmu_functions *functions, const struct taskpmu_call_row *row,
		     int (*visit)(const struct taskpmu_region *, void *), void *arg)
{
	struct taskpmu_region region = {
		.pid = row->pid ? (int32_t)row->pid : -1,
		.tid = row->tid ? (int32_t)row->tid : -1,
		.calls = row->calls,
		.open_calls = row->open_calls,
		.left_out = row->inclusive[TASKPMU_CALL_FORKS],
	};

	/* Its first call is just beginning, or a forked copy of us has added the function. */
	if (!row->calls || row->function >= functions->nr_labels)
		return 0;
	region.name = functions->labels[row->function].name;
	region.address = functions->labels[row->function].address;
	fill_sample(functions, row, row->exclusive, &region.exclusive, &region.exclusive_error);
	fill_sample(functions, row, row->inclusive, &region.inclusive, &region.inclusive_error);
	return visit(&region, arg);
}

int taskpmu_functions_read(struct taskpmu_functions *functions,
			   int (*visit)(const struct taskpmu_region *region, void *arg), void *arg)
{
	struct taskpmu_call_row rows[ROWS_AT_ONCE] = {};
	struct taskpmu_call_read request = { .rows = (uintptr_t)rows, .nr_rows = ROWS_AT_ONCE };
	int result = 0;

	while (!result && request.nr_rows == ROWS_AT_ONCE) {
		if (ioctl(functions->sites, TASKPMU_IOC_READ_CALLS, &request))
			return client_fail(functions->handle, -errno, "",
					   "cannot read the functions' counts: %s",
					   strerror(errno));
		memcpy(functions->faults, request.faults, sizeof(functions->faults));
		for (uint32_t i = 0; i < request.nr_rows && !result; i++)
			result = visit_row(functions, &rows[i], visit, arg);
	}
	return result;
}

uint64_t taskpmu_functions_faults(const struct taskpmu_functions *functions,
				  enum taskpmu_function_fault fault)
{
	return (unsigned int)fault < TASKPMU_NR_CALL_FAULTS ? functions->faults[fault] : 0;
}

uint64_t taskpmu_functions_call_ns(const struct taskpmu_functions *functions)
{
	return functions->costs.call_ns;
}
