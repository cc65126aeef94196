// SPDX-License-Identifier: GPL-2.0-only
/*
 * storm udp N: sends N datagrams over the loopback interface, each a NET_RX softirq.
 * storm ipi N: raises N IPIs on its own CPU, and N on every other that it may use.
 * storm timer HZ: has a timer wake it HZ times a second, until it is killed.
 */
#include <err.h>
#include <linux/membarrier.h>
#include <linux/perf_event.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

static void udp(long count)
{
	struct sockaddr_in self = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	socklen_t size = sizeof(self);
	char data[64] = {};

	if (bind(fd, (struct sockaddr *)&self, size) ||
	    getsockname(fd, (struct sockaddr *)&self, &size) ||
	    connect(fd, (struct sockaddr *)&self, size))
		err(1, "socket");
	while (count--) {
		if (send(fd, data, sizeof(data), 0) < 0 || recv(fd, data, sizeof(data), 0) < 0)
			err(1, "datagram");
	}
}

static pthread_barrier_t spinning;

static void *spin(void *unused)
{
	pthread_barrier_wait(&spinning);
	for (;;)
		__asm__ volatile("");
	return NULL;
}

/* membarrier() interrupts the CPUs on which our threads run. */
static void occupy_other_cpus(void)
{
	cpu_set_t allowed, one;
	int here = sched_getcpu();
	pthread_attr_t attr;
	pthread_t thread;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	pthread_barrier_init(&spinning, NULL, CPU_COUNT(&allowed));
	pthread_attr_init(&attr);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (cpu == here)
			sched_setaffinity(0, sizeof(one), &one);
		else if (CPU_ISSET(cpu, &allowed) &&
			 (pthread_attr_setaffinity_np(&attr, sizeof(one), &one) ||
			  pthread_create(&thread, &attr, spin, NULL)))
			errx(1, "cannot start a thread on CPU %d", cpu);
	}
	pthread_barrier_wait(&spinning);
}

/* perf announces each sample by irq_work, which is an IPI to the CPU itself. */
static void sample_faults(size_t page_size)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.wakeup_events = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (mmap(NULL, 2 * page_size, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
		err(1, "perf event");
}

static void ipi(long count)
{
	size_t size = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, count * size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED ||
	    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0))
		err(1, "membarrier");
	madvise(pages, count * size, MADV_NOHUGEPAGE);
	occupy_other_cpus();
	sample_faults(size);
	for (long i = 0; i < count; i++) {
		(void)*(volatile char *)&pages[i * size];
		syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
	}
}

static void timer(long hz)
{
	struct timespec period = { .tv_nsec = 1000000000 / hz };
	int fd = timerfd_create(CLOCK_MONOTONIC, 0);
	uint64_t expiries;

	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) ||
	    timerfd_settime(fd, 0, &(struct itimerspec){ period, period }, NULL))
		err(1, "timer");
	while (read(fd, &expiries, sizeof(expiries)) > 0)
		;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? atol(argv[2]) : 0;

	if (count > 0 && !strcmp(argv[1], "udp"))
		udp(count);
	else if (count > 0 && !strcmp(argv[1], "ipi"))
		ipi(count);
	else if (count > 1 && !strcmp(argv[1], "timer"))
		timer(count);
	else
		errx(2, "usage: storm udp N | ipi N | timer HZ");
	return 0;
}
