/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_INSTRUCTIONS_H
#define SELFTESTS_INSTRUCTIONS_H

/* Executes exactly @n instructions in line. @n is an even constant, at least 4. */
#ifdef __aarch64__
#define INSTRUCTIONS(n)                                                                     \
	__asm__ __volatile__("movz x9, %0; movk x9, %1, lsl 16; 1: subs x9, x9, 1; b.ne 1b" \
			     :                                                              \
			     : "i"(((n) / 2 - 1) & 0xffff), "i"(((n) / 2 - 1) >> 16)        \
			     : "x9", "cc", "memory")
#else
#define INSTRUCTIONS(n)                                                 \
	__asm__ __volatile__("mov %0, %%ecx; nop; 1: dec %%ecx; jnz 1b" \
			     :                                          \
			     : "i"((n) / 2 - 1)                         \
			     : "rcx", "cc", "memory")
#endif

#endif
