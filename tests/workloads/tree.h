/* SPDX-License-Identifier: GPL-2.0-only */
/* The file that tells "tree" what to do, and in which it says who did it. */
#ifndef TREE_H
#define TREE_H

#include <semaphore.h>
#include <stdbool.h>
#include <sys/types.h>

#define TREE_MAX_NODES 200
#define TREE_MAX_RUNS  3

/* A task. Node 0 is the root, and a parent comes before its children. */
struct tree_node {
	int parent;
	bool thread;
	bool execs;  /* a process, before it does anything else */
	bool early;  /* exists and waits at the gate; so does its parent */
	bool serial; /* reaps each later child before it creates the next */
	char name[16];
	/* Increments of r0:k: before the gate, and before and after creating its later children. */
	unsigned int work[3];
	unsigned int sleep_us;
	pid_t tids[TREE_MAX_RUNS];
};

struct tree {
	int nr_nodes, nr_early, nr_runs;
	sem_t ready, gate, done;
	struct tree_node nodes[TREE_MAX_NODES];
};

#endif
