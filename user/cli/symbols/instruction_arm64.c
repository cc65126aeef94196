// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "symbols/instruction.h"

#ifdef __aarch64__

#define PAGE_BITS 12

/* The first match counts. A target is a signed number of instructions, in @width bits at @shift. */
static const struct encoding {
	uint32_t mask, value;
	enum instruction_kind kind;
	unsigned int shift, width;
} encodings[] = {
	{ 0xffffffff, 0xd503201f, INSTRUCTION_PADDING },       /* nop */
	{ 0xfc000000, 0x14000000, INSTRUCTION_JUMP, 0, 26 },   /* b */
	{ 0xfc000000, 0x94000000, INSTRUCTION_CALL },	       /* bl */
	{ 0xff000000, 0x54000000, INSTRUCTION_BRANCH, 5, 19 }, /* b.cond */
	{ 0x7e000000, 0x34000000, INSTRUCTION_BRANCH, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, INSTRUCTION_BRANCH, 5, 14 }, /* tbz, tbnz */
	{ 0xffff0000, 0xd65f0000, INSTRUCTION_RETURN },	       /* ret, retaa, retab */
	{ 0xfeff0000, 0xd63f0000, INSTRUCTION_CALL },	       /* blr, also authenticated */
	{ 0xfeff0000, 0xd61f0000, INSTRUCTION_INDIRECT },      /* br, the same */
	{ 0xffe0001f, 0xd4200000, INSTRUCTION_TRAP },	       /* brk */
	{ 0xffff0000, 0x00000000, INSTRUCTION_TRAP },	       /* udf */
	{ 0x00000000, 0x00000000, INSTRUCTION_PLAIN },
};

static uint32_t field(uint32_t word, unsigned int shift, unsigned int width)
{
	return word >> shift & ((1U << width) - 1);
}

static uint64_t sign_extended(uint64_t value, unsigned int width)
{
	uint64_t sign = UINT64_C(1) << (width - 1);

	return (value ^ sign) - sign;
}

/* Most instructions write the register in their lowest bits, so that one is forgotten. */
static void track_registers(struct decoder *decoder, uint32_t word, uint64_t address)
{
	uint32_t written = 1U << field(word, 0, 5), base = 1U << field(word, 5, 5);
	bool is_add = (word & 0xff000000) == 0x8b000000,
	     is_adrp = (word & 0x9f000000) == 0x90000000;
	bool loads_slot = (word & 0xffc00000) == 0xf9400000 && decoder->pages & base;

	decoder->sums = is_add ? decoder->sums | written : decoder->sums & ~written;
	decoder->pages = is_adrp ? written : decoder->pages & ~written;
	decoder->slots = loads_slot ? written : decoder->slots & ~written;
	if (loads_slot)
		decoder->slot = decoder->page + sizeof(uint64_t) * field(word, 10, 12);
	if (is_adrp)
		decoder->page = ((address >> PAGE_BITS) +
				 sign_extended(field(word, 5, 19) << 2 | field(word, 29, 2), 21))
				<< PAGE_BITS;
}

bool instruction_decode(struct decoder *decoder, const uint8_t *code, size_t size, uint64_t address,
			struct instruction *instruction)
{
	const struct encoding *encoding = encodings;
	uint32_t word, base;

	if (size < sizeof(word) || address % sizeof(word))
		return false;
	memcpy(&word, code, sizeof(word));
	while ((word & encoding->mask) != encoding->value)
		encoding++;
	*instruction = (struct instruction){ encoding->kind, sizeof(word) };
	if (encoding->width)
		instruction->target =
			address +
			sizeof(word) * sign_extended(field(word, encoding->shift, encoding->width),
						     encoding->width);
	base = 1U << field(word, 5, 5);
	if (encoding->kind == INSTRUCTION_INDIRECT && decoder->sums & base)
		instruction->kind = INSTRUCTION_SWITCH;
	if (encoding->kind == INSTRUCTION_INDIRECT && decoder->slots & base)
		*instruction = (struct instruction){ INSTRUCTION_SLOT, sizeof(word),
						     decoder->slot };
	if (encoding->kind == INSTRUCTION_PLAIN)
		track_registers(decoder, word, address);
	return true;
}
#endif
