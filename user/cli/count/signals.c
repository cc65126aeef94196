// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "count/count.h"
#include "count/signals.h"

/* A repeat insists. One that follows at once is an echo, as from timeout(1). */
#define ECHO_NS	  (50 * NS_PER_MS)
#define REPEAT_NS (2000 * NS_PER_MS)

static const int handled[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD };

static struct sigaction inherited[NSIG];
static bool caught;
static volatile sig_atomic_t received, insisted, command, pipe_broke;

static void forward(int number)
{
	/* A shell starts background jobs with SIGINT ignored, and the command inherits that. */
	if (command)
		kill(command, inherited[number].sa_handler == SIG_IGN ? SIGTERM : number);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	static uint64_t previous_ns;
	uint64_t since = count_now() - previous_ns;
	int saved = errno;

	if (number == SIGCHLD)
		return;
	/* The terminal sends its keys to the command too. */
	if (info->si_code != SI_KERNEL || number == SIGHUP)
		forward(number);
	if (received && since > ECHO_NS && since < REPEAT_NS) {
		insisted = number;
		/* One more ends us, even if writing the report blocks. */
		signal(number, SIG_DFL);
	}
	previous_ns += since;
	received = number;
	errno = saved;
}

static void fill(sigset_t *set)
{
	sigemptyset(set);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(set, handled[i]);
}

void signals_catch(void)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };

	if (caught)
		return;
	caught = true;
	fill(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++) {
		int number = handled[i];

		sigaction(number, NULL, &inherited[number]);
		/* Respect nohup. */
		if (number != SIGHUP || inherited[number].sa_handler != SIG_IGN)
			sigaction(number, &action, NULL);
	}
}

static void on_pipe(int number)
{
	pipe_broke = true;
}

void signals_catch_pipe(void)
{
	sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = on_pipe, .sa_flags = SA_RESTART },
		  NULL);
}

bool signals_pipe_broke(void)
{
	return pipe_broke;
}

void signals_block(sigset_t *earlier)
{
	sigset_t set;

	sigemptyset(&set);
	if (caught)
		fill(&set);
	sigprocmask(SIG_BLOCK, &set, earlier);
}

void signals_restore(void)
{
	for (size_t i = 0; caught && i < ARRAY_SIZE(handled); i++)
		sigaction(handled[i], &inherited[handled[i]], NULL);
}

void signals_release(void)
{
	signals_restore();
	caught = false;
}

void signals_forward_to(pid_t child, bool pending)
{
	command = child;
	if (received && pending)
		forward(received);
}

int signals_received(void)
{
	return received;
}

int signals_insisted(void)
{
	return insisted;
}

bool count_interrupted(void)
{
	return received;
}
