// SPDX-License-Identifier: GPL-2.0-only
/* on_terminal TEXT COMMAND...: prints what the command draws, and types "q" once TEXT is there. */
#include <err.h>
#include <pty.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const struct winsize size = { .ws_row = 60, .ws_col = 120 };
	static char drawn[1 << 16];
	bool typed = false;
	int terminal, status;
	size_t used = 0;
	ssize_t length;
	pid_t child;

	if (argc < 3)
		errx(2, "usage: on_terminal TEXT COMMAND...");
	child = forkpty(&terminal, NULL, NULL, &size);
	if (child < 0)
		err(1, "forkpty");
	if (!child) {
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	while ((length = read(terminal, drawn + used, sizeof(drawn) - used)) > 0) {
		used += length;
		if (!typed && memmem(drawn, used, argv[1], strlen(argv[1])))
			typed = write(terminal, "q", 1) == 1;
	}
	fwrite(drawn, 1, used, stdout);
	close(terminal);
	return waitpid(child, &status, 0) < 0 || status;
}
