// SPDX-License-Identifier: GPL-2.0-only
/*
 * tree FILE NODE: is that task of the tree in FILE, and creates those below it. Needs sw_incr.ko.
 * tree FILE: opens the gate, and waits for the root's end.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tree.h"

struct child {
	pid_t pid;
	pthread_t thread;
};

static struct tree *tree;
static const char *path;

static void *live(void *self);

static void work(unsigned int amount)
{
	int fd = open("/proc/sw_incr", O_WRONLY | O_CLOEXEC);
	char text[16];
	int size = snprintf(text, sizeof(text), "%u", amount);

	if (write(fd, text, size) != size)
		err(1, "/proc/sw_incr");
	close(fd);
}

static void create(struct child *child, int index)
{
	struct tree_node *node = &tree->nodes[index];
	char number[16];

	if (node->thread) {
		if (pthread_create(&child->thread, NULL, live, node))
			errx(1, "cannot create a thread");
		return;
	}
	child->pid = fork();
	if (child->pid < 0)
		err(1, "fork");
	if (child->pid)
		return;
	if (!node->execs) {
		live(node);
		_exit(0);
	}
	snprintf(number, sizeof(number), "%d", index);
	execlp("tree", "tree", path, number, NULL);
	err(1, "exec");
}

static void reap(const struct child *child, int index)
{
	int status;

	if (tree->nodes[index].thread)
		pthread_join(child->thread, NULL);
	else if (waitpid(child->pid, &status, 0) < 0 || status)
		errx(1, "node %d failed", index);
}

/* The first child of @parent after node @after, or 0. */
static int next_child(int parent, int after)
{
	while (++after < tree->nr_nodes) {
		if (tree->nodes[after].parent == parent)
			return after;
	}
	return 0;
}

static void *live(void *self)
{
	struct child children[TREE_MAX_NODES] = {};
	struct tree_node *node = self;
	int index = (int)(node - tree->nodes);

	prctl(PR_SET_NAME, node->name);
	node->tids[tree->nr_runs] = gettid();
	if (node->early) {
		for (int i = index; (i = next_child(index, i));) {
			if (tree->nodes[i].early)
				create(&children[i], i);
		}
		work(node->work[0]);
		sem_post(&tree->ready);
		sem_wait(&tree->gate);
	}
	work(node->work[1]);
	for (int i = index; (i = next_child(index, i));) {
		if (tree->nodes[i].early)
			continue;
		create(&children[i], i);
		if (node->serial)
			reap(&children[i], i);
	}
	usleep(node->sleep_us);
	work(node->work[2]);
	for (int i = index; (i = next_child(index, i));) {
		if (tree->nodes[i].early || !node->serial)
			reap(&children[i], i);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: tree FILE [NODE]");
	path = argv[1];
	tree = mmap(NULL, sizeof(*tree), PROT_READ | PROT_WRITE, MAP_SHARED,
		    open(path, O_RDWR | O_CLOEXEC), 0);
	if (tree == MAP_FAILED)
		err(1, "%s", path);
	if (argc == 2) {
		for (int i = 0; i < tree->nr_early; i++)
			sem_post(&tree->gate);
		return sem_wait(&tree->done);
	}
	live(&tree->nodes[atoi(argv[2])]);
	if (!atoi(argv[2])) {
		tree->nr_runs++;
		sem_post(&tree->done);
	}
	return 0;
}
