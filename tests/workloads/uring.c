// SPDX-License-Identifier: GPL-2.0-only
/*
 * uring: has the kernel create both kinds of io_uring thread, a poller
 * ("iou-sqp-PID") and a worker ("iou-wrk-PID"), and runs one request through them.
 */
#include <err.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *map(int ring, size_t size, off_t offset)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, offset);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

int main(void)
{
	struct io_uring_params params = { .flags = IORING_SETUP_SQPOLL };
	int ring = syscall(SYS_io_uring_setup, 1, &params);
	struct io_uring_sqe *request;
	char *queue;

	if (ring < 0)
		err(1, "io_uring_setup");
	queue = map(ring, params.sq_off.array + sizeof(__u32), IORING_OFF_SQ_RING);
	request = map(ring, sizeof(*request), IORING_OFF_SQES);
	*request = (struct io_uring_sqe){ .opcode = IORING_OP_NOP, .flags = IOSQE_ASYNC };
	__atomic_store_n((__u32 *)(queue + params.sq_off.tail), 1, __ATOMIC_RELEASE);
	if (syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_SQ_WAKEUP | IORING_ENTER_GETEVENTS,
		    NULL, 0) < 0)
		err(1, "io_uring_enter");
	return 0;
}
