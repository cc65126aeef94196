/* SPDX-License-Identifier: GPL-2.0-only */
/* Bare netlink to the module, for requests that the library would never send. */
#ifndef WIRE_H
#define WIRE_H

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <linux/taskpmu.h>

#define WIRE_SIZE 32768

struct wire {
	struct mnl_socket *socket;
	uint16_t family;
	uint32_t sequence;
	struct nlmsghdr *request;

	/* Of the latest answer: its first message, its rows and its extended ack. */
	struct nlmsghdr *first;
	unsigned int nr_messages, nr_rows, nr_tasks[TASKPMU_STATE_MOVED + 1];
	unsigned int most_counts; /* in any tally */
	uint32_t dropped_gap;
	char text[256];
	uint32_t offset;
};

struct wire *wire_open(void);
void wire_close(struct wire *wire);

/* Begin a request, to which the caller may add attributes. */
struct nlmsghdr *wire_begin(struct wire *wire, enum taskpmu_cmd cmd);
/* Add an event with one encoding. Returns the offset of its nest. */
uint32_t wire_put_event(struct wire *wire, uint32_t modes, uint32_t type, uint64_t config);
/* The same as an entry of the allow list. */
uint32_t wire_put_allowed(struct wire *wire, uint32_t modes, uint32_t type, uint64_t config);
void wire_put_flag(struct wire *wire, enum taskpmu_attr type);

void wire_send(struct wire *wire);
/* Read the whole answer. Returns 0 or a positive errno. */
int wire_receive(struct wire *wire);
/* Both of those. */
int wire_call(struct wire *wire);

/* Whole requests. A @pid of 0 is left out. */
int wire_bare(struct wire *wire, enum taskpmu_cmd cmd);
int wire_watch(struct wire *wire, uint32_t scope, pid_t pid);
int wire_get(struct wire *wire, pid_t pid);

/* The first attribute of this type in a message or a nest, or NULL. */
const struct nlattr *wire_attr(const struct nlmsghdr *message, int type);
const struct nlattr *wire_nested(const struct nlattr *nest, int type);

#endif
