/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files behind binary.h share. */
#ifndef CLI_SYMBOLS_BINARY_ELF_H
#define CLI_SYMBOLS_BINARY_ELF_H

#include <elfutils/libdwfl.h>

#include "symbols/binary.h"

/* The first of that @type from *@index on, which moves past it. */
bool next_segment(Elf *elf, size_t *index, GElf_Word type, GElf_Phdr *segment);
/* Moves *@section on, which is NULL at first. Returns its name, or NULL after the last. */
const char *next_section(Elf *elf, Elf_Scn **section, GElf_Shdr *header);

#endif
