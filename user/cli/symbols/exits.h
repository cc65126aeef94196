/* SPDX-License-Identifier: GPL-2.0-only */
/* The instructions at which a call of a function can end. */
#ifndef CLI_SYMBOLS_EXITS_H
#define CLI_SYMBOLS_EXITS_H

#include "symbols/binary.h"

/* A jump to code that is not in the file, or not known. */
struct exit_jump {
	uint64_t offset;
	const char *callee; /* its symbol, or NULL */
};

/* Also those of the code that it jumps to. Places are offsets in the file. */
struct exits {
	GArray *returns; /* uint64_t */
	GArray *jumps;	 /* struct exit_jump */
	bool loops;	 /* it jumps to its first instruction */
};

/* False if the code makes no sense, so that no place can be trusted. Clear @exits in any case. */
bool exits_find(struct exits *exits, struct binary *binary, uint64_t entry);
void exits_clear(struct exits *exits);

#endif
