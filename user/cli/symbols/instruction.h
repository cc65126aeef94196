/* SPDX-License-Identifier: GPL-2.0-only */
/* Where this machine's instructions lead. Each architecture has a file. */
#ifndef CLI_SYMBOLS_INSTRUCTION_H
#define CLI_SYMBOLS_INSTRUCTION_H

#include "util/util.h"

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_PADDING,
	INSTRUCTION_CALL,
	INSTRUCTION_BRANCH,   /* to @target, or on */
	INSTRUCTION_JUMP,     /* to @target */
	INSTRUCTION_SWITCH,   /* a jump to a sum, as compilers make for a switch */
	INSTRUCTION_TABLE,    /* a jump through an array of pointers at @target */
	INSTRUCTION_SLOT,     /* a jump through the pointer at @target */
	INSTRUCTION_INDIRECT, /* any other jump */
	INSTRUCTION_RETURN,
	INSTRUCTION_TRAP,
};

struct instruction {
	enum instruction_kind kind;
	unsigned int length;
	uint64_t target;
};

/* What earlier instructions in a straight line left in the registers. All zeroes at first. */
struct decoder {
	uint32_t sums, pages, slots; /* a bit for each register */
	uint64_t page, slot;
};

/* False if the @size bytes at @code, which is linked at @address, begin with no instruction. */
bool instruction_decode(struct decoder *decoder, const uint8_t *code, size_t size, uint64_t address,
			struct instruction *instruction);

#endif
