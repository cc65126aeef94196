// SPDX-License-Identifier: LGPL-2.1-or-later
/* Giving threads their leases for meters, and taking back their access. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include "meter_lease.h"

__thread struct meter_thread *taskpmu_meter_self __attribute__((tls_model("initial-exec")));

/* Zeroed in a child, which thus finds no threads, and the lock free. */
static struct {
	pthread_mutex_t lock;
	struct meter_thread *threads;
} * process;

static pthread_key_t exit_key;

/* Under the lock. */
static uint32_t used_numbers;
static uint64_t last_serial;

static void *map_unforked(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	if (!madvise(memory, size, MADV_WIPEONFORK))
		return memory;
	munmap(memory, size);
	return NULL;
}

/* A signal handler may take the lock, since its holder runs none. Nor is that cancelled. */
struct hold {
	sigset_t signals;
	int cancel_state;
};

static void lock(struct hold *hold)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &hold->signals);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &hold->cancel_state);
	pthread_mutex_lock(&process->lock);
}

static void unlock(const struct hold *hold)
{
	pthread_mutex_unlock(&process->lock);
	pthread_setcancelstate(hold->cancel_state, NULL);
	pthread_sigmask(SIG_SETMASK, &hold->signals, NULL);
}

static void thread_exit(void *state)
{
	struct meter_thread *thread = state;
	struct hold hold;

	lock(&hold);
	taskpmu_meter_self = NULL;
	if (thread->link)
		*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	taskpmu_lease_close_access(&thread->access);
	munmap(thread, sizeof(*thread));
	unlock(&hold);
}

static void prepare_process(void)
{
	if (!pthread_key_create(&exit_key, thread_exit))
		process = map_unforked(sizeof(*process));
}

/* NULL without memory. */
static struct meter_thread *this_thread(void)
{
	struct meter_thread *thread = taskpmu_meter_self ?: map_unforked(sizeof(*thread));

	if (!thread || thread->link)
		return thread;
	thread->next = process->threads;
	if (thread->next)
		thread->next->link = &thread->next;
	thread->link = &process->threads;
	process->threads = thread;
	taskpmu_meter_self = thread;
	pthread_setspecific(exit_key, thread);
	return thread;
}

static enum lease_obstacle take_seat(struct meter_thread *thread, const struct meter_leases *leases)
{
	enum lease_obstacle obstacle = taskpmu_lease_open_access(&leases->lessor, &thread->access);
	struct meter_seat *seat = meter_seat(thread, leases);

	*seat = (struct meter_seat){ .lease.token = TASKPMU_NO_TOKEN };
	if (obstacle)
		seat->refused = leases->serial;
	else
		seat->serial = leases->serial;
	return obstacle;
}

enum lease_obstacle taskpmu_meter_take_seat(const struct meter_leases *leases)
{
	struct meter_thread *thread = taskpmu_meter_self;
	enum lease_obstacle obstacle = LEASE_PERF_FAILED;
	struct hold hold;
	int saved_errno;

	if (thread && meter_seat(thread, leases)->refused == leases->serial)
		return obstacle;
	saved_errno = errno;
	lock(&hold);
	thread = this_thread();
	if (thread)
		obstacle = take_seat(thread, leases);
	unlock(&hold);
	errno = saved_errno;
	return obstacle;
}

static enum lease_obstacle take_number(struct meter_leases *leases)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct hold hold;

	pthread_once(&once, prepare_process);
	if (!process)
		return LEASE_PERF_FAILED;
	lock(&hold);
	if (~used_numbers) {
		leases->number = __builtin_ctz(~used_numbers);
		leases->offset = offsetof(struct meter_thread, seats[leases->number]);
		leases->serial = ++last_serial;
		used_numbers |= 1U << leases->number;
	}
	unlock(&hold);
	return leases->serial ? LEASE_POSSIBLE : LEASE_METERS;
}

enum lease_obstacle taskpmu_meter_leases_open(struct meter_leases *leases, int device,
					      const uint32_t *index, unsigned int nr_events)
{
	enum lease_obstacle obstacle;

	obstacle = taskpmu_lessor_open(&leases->lessor, device, index, nr_events) ?:
			   take_number(leases)					  ?:
			   taskpmu_meter_take_seat(leases)			  ?:
			   taskpmu_lease_take(&leases->lessor, meter_lease(leases));
	if (obstacle)
		taskpmu_meter_leases_close(leases);
	return obstacle;
}

void taskpmu_meter_leases_close(struct meter_leases *leases)
{
	struct meter_thread *thread;
	struct hold hold;

	taskpmu_lessor_close(&leases->lessor);
	if (!leases->serial)
		return;
	leases->serial = 0;
	lock(&hold);
	used_numbers &= ~(1U << leases->number);
	for (thread = process->threads; thread && !used_numbers; thread = thread->next)
		taskpmu_lease_close_access(&thread->access);
	unlock(&hold);
}
