// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: relay CHANNEL
 *
 * Pass standard input to the host through a ring in QEMU's shared memory
 * device. Unlike a serial or virtio port, this needs no driver, raises no
 * interrupt among those that tests count, and is unharmed by suspend.
 * harness/channel.py has the other end.
 */
#include <err.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define DEVICE	  "/sys/bus/pci/devices/0000:00:1e.0"
#define RING_SIZE (4 << 20)

/* Device memory faults on unaligned access, so no copy may be merged: hence volatile. */
struct ring {
	_Atomic uint64_t written;
	_Atomic uint64_t read;
	volatile char data[RING_SIZE - 16];
};

static int open_or_die(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

int main(int argc, char **argv)
{
	static char buffer[65536];
	uint64_t position = 0;
	struct ring *ring;
	ssize_t size;

	if (argc != 2)
		errx(2, "usage: relay CHANNEL");
	if (write(open_or_die(DEVICE "/enable", O_WRONLY), "1", 1) != 1)
		err(1, "enabling " DEVICE);
	ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED,
		    open_or_die(DEVICE "/resource2", O_RDWR), atol(argv[1]) * RING_SIZE);
	if (ring == MAP_FAILED)
		err(1, "mapping " DEVICE);

	while ((size = read(STDIN_FILENO, buffer, sizeof(buffer))) > 0) {
		/* Spin: a sleep would let an idle guest's clock leap ahead under -icount. */
		while (position + size - ring->read > sizeof(ring->data))
			;
		for (ssize_t i = 0; i < size; i++)
			ring->data[position++ % sizeof(ring->data)] = buffer[i];
		ring->written = position;
	}
	return size < 0;
}
