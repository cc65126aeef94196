// SPDX-License-Identifier: GPL-2.0-only
/* What the unwinding tables say about functions. */
#include <dwarf.h>
#include <stdlib.h>

#include "symbols/binary_elf.h"

/* DWARF's number for the stack pointer, and what a call puts on the stack. */
#ifdef __aarch64__
#define STACK_POINTER 31
#define CALL_BYTES    0
#else
#define STACK_POINTER 7
#define CALL_BYTES    8
#endif

/* .eh_frame_hdr, in the one encoding that linkers use. Its entries are offsets from itself. */
struct frame_index {
	uint8_t version, pointer_encoding, count_encoding, table_encoding;
	int32_t frames;
	uint32_t count;
	struct {
		int32_t start, frame;
	} entries[];
} __attribute__((packed));

/* The start of a frame's description, if it has 32-bit relative addresses. */
struct frame {
	uint32_t length, parent;
	int32_t start;
	uint32_t size;
} __attribute__((packed));

/* libdw tells how far one rule of a frame reaches, but not the frame. */
static bool find_frame(const struct binary *binary, uint64_t address, struct extent *extent)
{
	const struct frame_index *index = NULL;
	const struct frame *frame;
	size_t size, low = 0, high;
	GElf_Phdr segment;
	uint64_t place;

	if (next_segment(binary->elf, &(size_t){ 0 }, PT_GNU_EH_FRAME, &segment))
		index = (const void *)binary_bytes(binary, segment.p_vaddr, &size);
	if (!index || size < sizeof(*index) || index->count_encoding != DW_EH_PE_udata4 ||
	    index->table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) || !index->count ||
	    index->count > (size - sizeof(*index)) / sizeof(*index->entries))
		return false;
	for (high = index->count; high - low > 1;) {
		size_t middle = (low + high) / 2;

		*(segment.p_vaddr + index->entries[middle].start <= address ? &low :
									      &high) = middle;
	}
	place = segment.p_vaddr + index->entries[low].frame;
	frame = (const void *)binary_bytes(binary, place, &size);
	if (!frame || size < sizeof(*frame))
		return false;
	extent->start = place + offsetof(struct frame, start) + frame->start;
	extent->end = extent->start + frame->size;
	return extent->start == segment.p_vaddr + index->entries[low].start &&
	       address >= extent->start && address < extent->end;
}

bool binary_extent(struct binary *binary, uint64_t address, struct extent *extent)
{
	const struct symbol *symbol = binary_symbol_at(binary, address);

	while (symbol && !symbol->size)
		symbol = symbol->alias;
	if (!symbol)
		return find_frame(binary, address, extent);
	*extent = (struct extent){ address, address + symbol->size };
	return extent->end > address;
}

static bool is_fresh_frame(Dwarf_Frame *frame)
{
	Dwarf_Op room[3], *operations;
	bool is_signal;
	size_t count;
	int link = dwarf_frame_info(frame, NULL, NULL, &is_signal);

	if (link < 0 || is_signal || dwarf_frame_cfa(frame, &operations, &count) || count != 1 ||
	    operations->atom != DW_OP_bregx || operations->number != STACK_POINTER ||
	    operations->number2 != CALL_BYTES ||
	    dwarf_frame_register(frame, link, room, &operations, &count))
		return false;
	/* An empty list says that there is no return address, and no list that it has not moved. */
	return count || !operations;
}

bool binary_follows_call(struct binary *binary, uint64_t address)
{
	Dwarf_CFI *(*const tables[])(Dwfl_Module *, Dwarf_Addr *) = { dwfl_module_eh_cfi,
								      dwfl_module_dwarf_cfi };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		g_autofree Dwarf_Frame *frame = NULL;
		Dwarf_Addr bias;
		Dwarf_CFI *table = tables[i](binary->module, &bias);

		if (table && !dwarf_cfi_addrframe(table, address - bias, &frame))
			return is_fresh_frame(frame);
	}
	return true;
}
