// SPDX-License-Identifier: LGPL-2.1-or-later
/* The built-in CPU tables, as one string. Paths start at the top of the tree. */

__asm__(".pushsection .rodata\n"
	".global cpu_tables_builtin\n"
	".hidden cpu_tables_builtin\n"
	"cpu_tables_builtin:\n"
	".incbin \"user/lib/cpus/any.cpus\"\n"
	".incbin \"user/lib/cpus/intel.cpus\"\n"
	".incbin \"user/lib/cpus/amd.cpus\"\n"
	".incbin \"user/lib/cpus/arm.cpus\"\n"
	".byte 0\n"
	".popsection\n");
