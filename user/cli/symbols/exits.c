// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows the code from the entry, so that data between instructions is never taken for one. Only
 * where a switch or an exception leads to places that no branch names is the rest read too.
 */
#include <string.h>

#include "symbols/exits.h"
#include "symbols/instruction.h"

/* The longest entry of a procedure linkage table. */
#define STUB_INSTRUCTIONS 6

enum byte_use { BYTE_UNSEEN, BYTE_FIRST, BYTE_INSIDE };

/* A function, or a part that the compiler moved away from it. */
struct piece {
	struct extent extent;
	uint64_t unread; /* all before it has been seen */
	bool has_hidden_code;
};

struct search {
	struct exits *exits;
	struct binary *binary;
	uint64_t entry;
	GArray *pending;
	GPtrArray *pieces;
	GHashTable *bytes;
};

static enum byte_use use_of(const struct search *search, uint64_t address)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(search->bytes, GSIZE_TO_POINTER(address)));
}

static bool holds(const struct piece *piece, uint64_t address)
{
	return piece && address >= piece->extent.start && address < piece->extent.end;
}

/* NULL if neither a symbol nor the unwinding tables give its bounds. */
static struct piece *piece_at(struct search *search, uint64_t address)
{
	struct piece piece = {};

	for (size_t i = 0; i < search->pieces->len; i++) {
		if (holds(search->pieces->pdata[i], address))
			return search->pieces->pdata[i];
	}
	if (!binary_extent(search->binary, address, &piece.extent))
		return NULL;
	piece.unread = piece.extent.start;
	g_ptr_array_add(search->pieces, g_memdup2(&piece, sizeof(piece)));
	return search->pieces->pdata[search->pieces->len - 1];
}

static void expect_hidden_code(struct search *search, struct piece *piece)
{
	const struct symbol *cold;

	if (!piece || piece->has_hidden_code)
		return;
	piece->has_hidden_code = true;
	cold = binary_cold_part(search->binary, piece->extent.start);
	if (cold)
		expect_hidden_code(search, piece_at(search, cold->address));
}

static bool decode(const struct search *search, struct decoder *decoder, uint64_t address,
		   struct instruction *instruction)
{
	size_t size;
	const uint8_t *code = binary_bytes(search->binary, address, &size);

	return code && binary_offset(search->binary, address, &(uint64_t){ 0 }) &&
	       instruction_decode(decoder, code, size, address, instruction);
}

/* False if it overlaps another instruction, or the start of a function. */
static bool claim(struct search *search, uint64_t address, unsigned int length)
{
	for (unsigned int i = 0; i < length; i++) {
		if (!g_hash_table_insert(search->bytes, GSIZE_TO_POINTER(address + i),
					 GINT_TO_POINTER(i ? BYTE_INSIDE : BYTE_FIRST)) ||
		    (i && binary_symbol_at(search->binary, address + i)))
			return false;
	}
	return true;
}

static void go_to(struct search *search, uint64_t address)
{
	search->exits->loops |= address == search->entry;
	g_array_append_val(search->pending, address);
}

static uint64_t offset_of(const struct search *search, uint64_t address)
{
	uint64_t offset = 0;

	binary_offset(search->binary, address, &offset);
	return offset;
}

/* The jump at @address goes where the dynamic linker points @slot, if that is not 0. */
static void leave(struct search *search, uint64_t address, uint64_t slot)
{
	struct exit_jump jump = { offset_of(search, address) };
	uint64_t own = 0;

	if (slot)
		jump.callee = binary_slot(search->binary, slot, &own);
	if (own)
		go_to(search, own);
	else
		g_array_append_val(search->exits->jumps, jump);
}

/* All callers share a stub, so a probe is better on the jump to it. */
static void jump_to(struct search *search, uint64_t address, uint64_t target)
{
	struct instruction instruction = {};
	struct decoder decoder = {};
	uint64_t at = target;

	for (int i = 0;
	     i < STUB_INSTRUCTIONS && instruction.kind == INSTRUCTION_PLAIN &&
	     binary_is_stub(search->binary, at) && decode(search, &decoder, at, &instruction);
	     i++)
		at += instruction.length;
	if (instruction.kind == INSTRUCTION_SLOT)
		leave(search, address, instruction.target);
	else
		go_to(search, target);
}

/* A tail call needs the stack as the function found it. */
static bool stays_inside(const struct search *search, const struct piece *piece, uint64_t address,
			 const struct instruction *jump)
{
	const uint8_t *table = NULL;
	uint64_t first = 0;
	size_t size;

	if (jump->kind == INSTRUCTION_TABLE)
		table = binary_bytes(search->binary, jump->target, &size);
	if (table && size >= sizeof(first))
		memcpy(&first, table, sizeof(first));
	return piece && (jump->kind == INSTRUCTION_SWITCH || holds(piece, first) ||
			 !binary_follows_call(search->binary, address));
}

/* Returns whether the next instruction can follow. */
static bool take(struct search *search, struct piece *piece, uint64_t address,
		 const struct instruction *instruction)
{
	uint64_t offset;

	switch (instruction->kind) {
	case INSTRUCTION_PLAIN:
	case INSTRUCTION_PADDING:
		return true;
	case INSTRUCTION_CALL:
		if (binary_has_section(search->binary, ".gcc_except_table"))
			expect_hidden_code(search, piece);
		return true;
	case INSTRUCTION_BRANCH:
		go_to(search, instruction->target);
		return true;
	case INSTRUCTION_JUMP:
		jump_to(search, address, instruction->target);
		break;
	case INSTRUCTION_SWITCH:
	case INSTRUCTION_TABLE:
	case INSTRUCTION_INDIRECT:
		if (stays_inside(search, piece, address, instruction))
			expect_hidden_code(search, piece);
		else
			leave(search, address, 0);
		break;
	case INSTRUCTION_SLOT:
		leave(search, address, instruction->target);
		break;
	case INSTRUCTION_RETURN:
		offset = offset_of(search, address);
		g_array_append_val(search->exits->returns, offset);
		break;
	case INSTRUCTION_TRAP:
		break;
	}
	return false;
}

/* Assembly code may run on into the next function. A call at the end does not return. */
static bool follow(struct search *search, uint64_t address)
{
	struct piece *piece = piece_at(search, address);
	struct instruction instruction;
	struct decoder decoder = {};
	bool runs_on = !piece;

	while (use_of(search, address) != BYTE_FIRST) {
		if (!decode(search, &decoder, address, &instruction) ||
		    !claim(search, address, instruction.length))
			return false;
		if (!take(search, piece, address, &instruction))
			break;
		if (instruction.kind != INSTRUCTION_PADDING)
			runs_on = instruction.kind != INSTRUCTION_CALL;
		address += instruction.length;
		if (piece ? holds(piece, address) :
			    !binary_extent(search->binary, address, &(struct extent){}))
			continue;
		if (runs_on)
			g_array_append_val(search->pending, address);
		break;
	}
	return true;
}

static bool next_place(struct search *search, uint64_t *address)
{
	if (search->pending->len) {
		*address = g_array_index(search->pending, uint64_t, search->pending->len - 1);
		g_array_set_size(search->pending, search->pending->len - 1);
		return true;
	}
	for (size_t i = 0; i < search->pieces->len; i++) {
		struct piece *piece = search->pieces->pdata[i];

		while (piece->has_hidden_code && holds(piece, piece->unread)) {
			*address = piece->unread++;
			if (use_of(search, *address) == BYTE_UNSEEN)
				return true;
		}
	}
	return false;
}

bool exits_find(struct exits *exits, struct binary *binary, uint64_t entry)
{
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) bytes = g_hash_table_new(NULL, NULL);
	struct search search = { exits, binary, entry, pending, pieces, bytes };
	uint64_t address = entry;

	*exits = (struct exits){ g_array_new(false, false, sizeof(uint64_t)),
				 g_array_new(false, false, sizeof(struct exit_jump)) };
	do {
		if (!follow(&search, address))
			return false;
	} while (next_place(&search, &address));
	return true;
}

void exits_clear(struct exits *exits)
{
	g_clear_pointer(&exits->returns, g_array_unref);
	g_clear_pointer(&exits->jumps, g_array_unref);
}
