// SPDX-License-Identifier: GPL-2.0-only
/* What the debugging information says about inlining. */
#include <dwarf.h>

#include "symbols/binary_elf.h"

#define MAX_DIE_DEPTH 1000

bool binary_has_debug_info(struct binary *binary)
{
	return dwfl_module_getdwarf(binary->module, &(Dwarf_Addr){ 0 });
}

static void add_inlined(GHashTable *inlined, Dwarf_Die *place)
{
	static const unsigned int names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					      DW_AT_name };
	Dwarf_Attribute attribute;
	const char *name = NULL;
	size_t count;

	for (size_t i = 0; !name && i < ARRAY_SIZE(names); i++)
		name = dwarf_formstring(dwarf_attr_integrate(place, names[i], &attribute));
	if (!name)
		return;
	count = GPOINTER_TO_SIZE(g_hash_table_lookup(inlined, name));
	g_hash_table_insert(inlined, (char *)name, GSIZE_TO_POINTER(count + 1));
}

/* GCC describes a part that it has split from a function as inlined into that same function. */
static bool is_own_part(Dwarf_Die *place, Dwarf_Die *parent)
{
	Dwarf_Die origin, parent_origin;
	Dwarf_Attribute attribute;
	int call = 0, declaration = 0;
	Dwarf_Word line;

	if (!dwarf_formref_die(dwarf_attr(place, DW_AT_abstract_origin, &attribute), &origin) ||
	    !dwarf_formref_die(dwarf_attr(parent, DW_AT_abstract_origin, &attribute),
			       &parent_origin))
		return false;
	if (!dwarf_formudata(dwarf_attr(place, DW_AT_call_line, &attribute), &line))
		call = (int)line;
	dwarf_decl_line(&origin, &declaration);
	return origin.addr == parent_origin.addr && (!call || call == declaration);
}

static void find_inlined(GHashTable *inlined, Dwarf_Die *parent, unsigned int depth)
{
	Dwarf_Die die;

	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &die))
		return;
	do {
		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine && !is_own_part(&die, parent))
			add_inlined(inlined, &die);
		if (!dwarf_hasattr(&die, DW_AT_declaration))
			find_inlined(inlined, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

GHashTable *binary_inlined(struct binary *binary)
{
	Dwarf_Die *unit = NULL;

	if (binary->inlined)
		return binary->inlined;
	binary->inlined = g_hash_table_new(g_str_hash, g_str_equal);
	while ((unit = dwfl_module_nextcu(binary->module, unit, &(Dwarf_Addr){ 0 })))
		find_inlined(binary->inlined, unit, 0);
	return binary->inlined;
}
