/* SPDX-License-Identifier: GPL-2.0-only */
/* A program or shared library, with its separate debug file. Addresses are as linked. */
#ifndef CLI_SYMBOLS_BINARY_H
#define CLI_SYMBOLS_BINARY_H

#include <sys/types.h>

#include "util/util.h"

enum symbol_type {
	SYMBOL_FUNCTION,
	SYMBOL_INDIRECT, /* its code only chooses the function that calls will reach */
	SYMBOL_LABEL,	 /* in code, but without a type */
};

struct symbol {
	const char *name; /* without a version */
	uint64_t address, size;
	enum symbol_type type;
	bool is_local;
	const struct symbol *alias; /* the next one at this address, or NULL */
};

struct extent {
	uint64_t start, end;
};

struct binary {
	char *path;
	int fd;
	dev_t device;
	ino_t inode;
	uint64_t entry;
	const char *interpreter, *soname, *runpath; /* or NULL */
	bool is_native;				    /* of this machine's architecture */
	bool has_auditor;			    /* the dynamic linker runs code to load it */

	/* Private. */
	struct Dwfl *session;
	struct Dwfl_Module *module;
	struct Elf *elf;
	struct debug_search *search;
	GStringChunk *texts;
	GArray *symbols;
	GHashTable *by_address, *cold_parts, *imports, *slots, *inlined;
};

/*
 * Takes @fd, which may be negative. NULL if that is no such file. @path is absolute, and
 * below @root, which is "" unless it is another process's.
 */
struct binary *binary_open(int fd, const char *root, const char *path);
void binary_free(struct binary *binary);
bool binary_is_at(const struct binary *binary, const char *path);

/* Of struct symbol: those that name code. */
const GArray *binary_symbols(struct binary *binary);
/* The last one in the table, which is global if any is; or NULL. */
const struct symbol *binary_symbol_at(struct binary *binary, uint64_t address);
/* The rarely run code that the compiler moved out of the function at @address, or NULL. */
const struct symbol *binary_cold_part(struct binary *binary, uint64_t address);
/* Whether it takes this function from a library, or has it linked in statically. */
bool binary_uses(struct binary *binary, const char *name);
bool binary_has_section(const struct binary *binary, const char *name);
/* Whether only the exported functions have symbols. */
bool binary_is_stripped(struct binary *binary);
bool binary_has_debug_info(struct binary *binary);
/* From the symbol or name of each inlined function, to the number of places. */
GHashTable *binary_inlined(struct binary *binary);

/* Where in the file the code at @address is. False if there is none. */
bool binary_offset(const struct binary *binary, uint64_t address, uint64_t *offset);
/* The file's content from @address to the end of its segment, or NULL. */
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t *size);
/* The bounds of the function that begins at @address or holds it. False if they are not known. */
bool binary_extent(struct binary *binary, uint64_t address, struct extent *extent);
/* Whether @address is in a procedure linkage table. */
bool binary_is_stub(const struct binary *binary, uint64_t address);
/* The symbol that the pointer at @slot will lead to, or NULL. Sets *@own if that is in this file. */
const char *binary_slot(struct binary *binary, uint64_t slot, uint64_t *own);
/* False if the unwinding tables say that the stack is there not as a call leaves it. */
bool binary_follows_call(struct binary *binary, uint64_t address);

#endif
