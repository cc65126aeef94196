// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What leases need: the module's page, and the right to read counters. perf gives that,
 * under the machine's policy, to a thread with an event of its own. The event is disabled,
 * so it takes no counter, and is held by its mapping, so no close() can end it.
 */
#include <errno.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lease.h"
#include "sysfile.h"

#define MAX_TRIES 3

#ifdef __aarch64__
#define POLICY_CAUSE "kernel.perf_user_access is 0"
#define POLICY_FIX   "sudo sysctl kernel.perf_user_access=1"

#define ACCESS_CONFIG  0x11 /* cycles */
#define ACCESS_CONFIG1 0x2  /* "rdpmc" */

#ifdef __ARM_FEATURE_BTI_DEFAULT
#define ROUTINE(counter) "hint 34; mrs x17, " counter "; ret; nop\n"
#else
#define ROUTINE(counter) "mrs x17, " counter "; ret\n"
#endif

/* clang-format off */
__asm__(".pushsection .text\n"
	".balign 16\n"
	".globl taskpmu_lease_routines\n"
	".hidden taskpmu_lease_routines\n"
	".type taskpmu_lease_routines, %function\n"
	"taskpmu_lease_routines:\n"
	".cfi_startproc\n"
	".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
	ROUTINE("pmevcntr\\n\\()_el0")
	".endr\n"
	ROUTINE("pmccntr_el0")
	".cfi_endproc\n"
	".size taskpmu_lease_routines, . - taskpmu_lease_routines\n"
	".popsection\n");
/* clang-format on */

/* Each type of core needs an event. */
static enum lease_obstacle find_pmus(struct lessor *lessor)
{
	struct utsname system;
	glob_t found;

	if (sysfile_has("0", "/proc/sys/kernel/perf_user_access"))
		return LEASE_POLICY;
	if (glob("/sys/bus/event_source/devices/*/format/rdpmc", 0, NULL, &found))
		return LEASE_INDIRECT;
	for (size_t i = 0; i < found.gl_pathc && found.gl_pathc <= TASKPMU_MAX_ENCODINGS; i++) {
		*strrchr(found.gl_pathv[i], '/') = '\0';
		lessor->pmus[lessor->nr_pmus++] =
			sysfile_number(sysfile_line("%s/../type", found.gl_pathv[i]), 10);
	}
	globfree(&found);
	/* There a thread gets access on one type only, and could be moved in the middle of a read. */
	if (lessor->nr_pmus > 1 && !uname(&system) && strverscmp(system.release, "6.2") < 0)
		return LEASE_OLD_KERNEL;
	return lessor->nr_pmus ? LEASE_POSSIBLE : LEASE_INDIRECT;
}

/* Access begins when perf next starts the PMU. Beside other events, a disabled one does not. */
static void begin_access(int event)
{
	ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
}
#else
#define POLICY_CAUSE "user code may not use RDPMC"
#define POLICY_FIX   "echo 1 | sudo tee /sys/bus/event_source/devices/cpu*/rdpmc"

#define ACCESS_CONFIG  PERF_COUNT_HW_INSTRUCTIONS
#define ACCESS_CONFIG1 0

/* One event serves all types of core. */
static enum lease_obstacle find_pmus(struct lessor *lessor)
{
	lessor->pmus[lessor->nr_pmus++] = PERF_TYPE_HARDWARE;
	return LEASE_POSSIBLE;
}

/* It begins with the mapping. */
static void begin_access(int event)
{
}
#endif

static const struct {
	const char *cause, *fix;
} obstacles[] = {
	[LEASE_POSSIBLE] = { "", "" },
	[LEASE_KERNEL_EVENTS] = { "an event counts kernel mode", "ask for user-mode events only" },
	[LEASE_MISSING_EVENTS] = { "some CPUs lack an event", "ask for events that all have" },
	[LEASE_UNWANTED] = { LEASE_VARIABLE " is ioctl", "unset it" },
	[LEASE_POLICY] = { POLICY_CAUSE, POLICY_FIX },
	[LEASE_OLD_MODULE] = { "the module is too old",
			       "after an upgrade, 'sudo modprobe -r taskpmu' lets the new one load" },
	[LEASE_OLD_KERNEL] = { "this kernel lets a thread read counters on one type of core only",
			       "boot Linux 6.2 or later" },
	[LEASE_PERF_FORBIDDEN] = { "this process may not open perf events",
				   "sudo sysctl kernel.perf_event_paranoid=2, and in a container allow perf_event_open" },
	[LEASE_PERF_FAILED] = { "a perf event could not be opened and mapped",
				"raise 'ulimit -n' and 'ulimit -l'" },
	[LEASE_INDIRECT] = { "user code cannot read these counters or the clock, or the set is for chosen CPUs",
			     "" },
	[LEASE_NO_FTRACE] = { "the kernel's ftrace is off or missing",
			      "sudo sysctl kernel.ftrace_enabled=1, on a kernel with CONFIG_DYNAMIC_FTRACE" },
	[LEASE_METERS] = { "too many meters are open", "let threads share one" },
};

void taskpmu_lease_explain(enum lease_obstacle obstacle, const char **cause, const char **fix)
{
	*cause = obstacles[obstacle].cause;
	*fix = obstacles[obstacle].fix;
}

enum lease_obstacle taskpmu_lessor_open(struct lessor *lessor, int device, const uint32_t *index,
					unsigned int nr_events)
{
	const char *wanted = secure_getenv(LEASE_VARIABLE);
	enum lease_obstacle obstacle;
	void *words;

	*lessor = (struct lessor){ .device = device };
	obstacle = wanted && !strcmp(wanted, "ioctl") ? LEASE_UNWANTED : find_pmus(lessor);
	if (obstacle)
		return obstacle;
	words = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, device, 0);
	if (words == MAP_FAILED)
		return errno == ENODEV ? LEASE_OLD_MODULE : LEASE_PERF_FAILED;
	lessor->words = words;
	for (unsigned int i = 0; i < nr_events; i++)
		lessor->slots |= 1U << index[i];
	return LEASE_POSSIBLE;
}

void taskpmu_lessor_close(struct lessor *lessor)
{
	if (lessor->words)
		munmap((void *)lessor->words, getpagesize());
	lessor->words = NULL;
}

static enum lease_obstacle add_event(struct lease_access *access, uint32_t pmu)
{
	struct perf_event_attr attr = {
		.type = pmu,
		.size = PERF_ATTR_SIZE_VER1,
		.config = ACCESS_CONFIG,
		.config1 = ACCESS_CONFIG1,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	void *page;

	if (event < 0 && (errno == EACCES || errno == EPERM || errno == ENOSYS))
		return LEASE_PERF_FORBIDDEN;
	if (event < 0)
		return errno == ENOENT || errno == EOPNOTSUPP ? LEASE_INDIRECT : LEASE_PERF_FAILED;
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, event, 0);
	begin_access(event);
	close(event);
	if (page == MAP_FAILED)
		return LEASE_PERF_FAILED;
	access->pages[access->nr_pages++] = page;
	return LEASE_POSSIBLE;
}

enum lease_obstacle taskpmu_lease_open_access(const struct lessor *lessor,
					      struct lease_access *access)
{
	enum lease_obstacle obstacle = LEASE_POSSIBLE;

	while (!obstacle && access->nr_pages < lessor->nr_pmus)
		obstacle = add_event(access, lessor->pmus[access->nr_pages]);
	if (obstacle)
		taskpmu_lease_close_access(access);
	return obstacle;
}

void taskpmu_lease_close_access(struct lease_access *access)
{
	while (access->nr_pages)
		munmap(access->pages[--access->nr_pages], getpagesize());
}

enum lease_obstacle taskpmu_lease_take(const struct lessor *lessor, struct taskpmu_lease *lease)
{
	unsigned int tries = 0;

	do {
		if (ioctl(lessor->device, TASKPMU_IOC_LEASE, lease))
			return LEASE_INDIRECT;
	} while (lease->state == TASKPMU_LEASE_AGAIN && ++tries < MAX_TRIES);

	switch (lease->state) {
	case TASKPMU_LEASE_GRANTED:
		return lease_serves(lessor, lease) ? LEASE_POSSIBLE : LEASE_INDIRECT;
	case TASKPMU_LEASE_NO_ACCESS:
		return LEASE_POLICY;
	case TASKPMU_LEASE_NO_FTRACE:
		return LEASE_NO_FTRACE;
	default:
		return LEASE_INDIRECT;
	}
}
