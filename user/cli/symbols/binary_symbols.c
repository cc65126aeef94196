// SPDX-License-Identifier: GPL-2.0-only
/* The symbol table, and the relocations that name symbols. */
#include <string.h>

#include "symbols/binary_elf.h"

#ifdef __aarch64__
#define RELOCATION(type) R_AARCH64_##type
#else
#define RELOCATION(type) R_X86_64_##type
#endif

static bool is_in_code(Elf *elf, GElf_Word index, const GElf_Sym *symbol)
{
	GElf_Shdr section;

	return gelf_getshdr(elf_getscn(elf, index), &section) && section.sh_flags & SHF_EXECINSTR &&
	       symbol->st_value - section.sh_addr < section.sh_size;
}

static void read_symbol(struct binary *binary, int index)
{
	struct symbol symbol = {};
	GElf_Word section;
	GElf_Sym raw;
	Elf *elf;
	const char *version, *name = dwfl_module_getsym_info(binary->module, index, &raw,
							     &symbol.address, &section, &elf, NULL);

	/* Arm marks code and data with $x and $d. */
	if (!name || !*name || *name == '$')
		return;
	version = strchr(name, '@');
	symbol.name = version ? g_string_chunk_insert_len(binary->texts, name, version - name) :
				name;
	symbol.size = raw.st_size;
	symbol.is_local = GELF_ST_BIND(raw.st_info) == STB_LOCAL;
	if (section == SHN_UNDEF) {
		g_hash_table_add(binary->imports, (char *)symbol.name);
		return;
	}
	if (GELF_ST_TYPE(raw.st_info) == STT_GNU_IFUNC)
		symbol.type = SYMBOL_INDIRECT;
	else if (GELF_ST_TYPE(raw.st_info) == STT_NOTYPE && is_in_code(elf, section, &raw))
		symbol.type = SYMBOL_LABEL;
	else if (GELF_ST_TYPE(raw.st_info) != STT_FUNC || !symbol.address)
		return;
	g_array_append_val(binary->symbols, symbol);
}

const GArray *binary_symbols(struct binary *binary)
{
	if (binary->symbols)
		return binary->symbols;
	binary->symbols = g_array_new(false, false, sizeof(struct symbol));
	binary->imports = g_hash_table_new(g_str_hash, g_str_equal);
	for (int i = 1, count = dwfl_module_getsymtab(binary->module); i < count; i++)
		read_symbol(binary, i);
	return binary->symbols;
}

/* libdw's own search by address is linear, so a large program needs an index. */
const struct symbol *binary_symbol_at(struct binary *binary, uint64_t address)
{
	const GArray *symbols = binary_symbols(binary);

	if (!binary->by_address) {
		binary->by_address = g_hash_table_new(NULL, NULL);
		for (size_t i = 0; i < symbols->len; i++) {
			struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
			void *key = GSIZE_TO_POINTER(symbol->address);

			symbol->alias = g_hash_table_lookup(binary->by_address, key);
			g_hash_table_insert(binary->by_address, key, symbol);
		}
	}
	return g_hash_table_lookup(binary->by_address, GSIZE_TO_POINTER(address));
}

const struct symbol *binary_cold_part(struct binary *binary, uint64_t address)
{
	const struct symbol *function = binary_symbol_at(binary, address), *part = NULL;

	if (!binary->cold_parts) {
		binary->cold_parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		for (size_t i = 0; i < binary->symbols->len; i++) {
			struct symbol *symbol = &g_array_index(binary->symbols, struct symbol, i);
			const char *suffix = strstr(symbol->name, ".cold");

			if (suffix)
				g_hash_table_insert(binary->cold_parts,
						    g_strndup(symbol->name, suffix - symbol->name),
						    symbol);
		}
	}
	for (; function && !part; function = function->alias)
		part = g_hash_table_lookup(binary->cold_parts, function->name);
	return part;
}

/* The C library has every function of its own, whether or not anything calls it. */
bool binary_uses(struct binary *binary, const char *name)
{
	const GArray *symbols = binary_symbols(binary);
	bool is_libc = binary->soname && g_str_has_prefix(binary->soname, "libc.so");

	for (size_t i = 0; !is_libc && i < symbols->len; i++) {
		if (!strcmp(g_array_index(symbols, struct symbol, i).name, name))
			return true;
	}
	return g_hash_table_contains(binary->imports, name);
}

bool binary_is_stripped(struct binary *binary)
{
	const GArray *symbols = binary_symbols(binary);

	for (size_t i = 0; i < symbols->len; i++) {
		if (g_array_index(symbols, struct symbol, i).is_local)
			return false;
	}
	return !binary_has_section(binary, ".symtab");
}

struct slot {
	const char *name;
	uint64_t own;
};

static void read_slots(struct binary *binary, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Scn *table = elf_getscn(binary->elf, header->sh_link);
	Elf_Data *relocations = elf_getdata(section, NULL);
	GElf_Shdr symbols;
	GElf_Rela entry;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(relocations, i, &entry); i++) {
		uint64_t type = GELF_R_TYPE(entry.r_info);
		struct slot slot = {};

		if (type == RELOCATION(IRELATIVE)) {
			const struct symbol *chooser = binary_symbol_at(binary, entry.r_addend);

			slot.name = chooser ? chooser->name : NULL;
		} else if ((type == RELOCATION(JUMP_SLOT) || type == RELOCATION(GLOB_DAT)) &&
			   gelf_getshdr(table, &symbols) &&
			   gelf_getsym(elf_getdata(table, NULL), GELF_R_SYM(entry.r_info),
				       &symbol)) {
			slot.name = elf_strptr(binary->elf, symbols.sh_link, symbol.st_name);
			if (symbol.st_shndx != SHN_UNDEF &&
			    GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
				slot.own = symbol.st_value;
		}
		if (slot.name)
			g_hash_table_insert(binary->slots, GSIZE_TO_POINTER(entry.r_offset),
					    g_memdup2(&slot, sizeof(slot)));
	}
}

const char *binary_slot(struct binary *binary, uint64_t address, uint64_t *own)
{
	Elf_Scn *section = NULL;
	const struct slot *slot;
	GElf_Shdr header;

	if (!binary->slots) {
		binary->slots = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		while (next_section(binary->elf, &section, &header)) {
			if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
				read_slots(binary, section, &header);
		}
	}
	slot = g_hash_table_lookup(binary->slots, GSIZE_TO_POINTER(address));
	if (!slot)
		return NULL;
	*own = slot->own;
	return slot->name;
}
