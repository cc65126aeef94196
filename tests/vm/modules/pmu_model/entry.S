/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The first and last instructions of kernel mode; modes.c explains. Every path
 * between user mode and an rdtsc here has a fixed length.
 */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/nospec-branch.h>
#include <asm/percpu.h>

#include "entry.h"

/* Call model_user_left() with the TSC in %edx:%eax. Only those two change. */
.macro USER_LEFT vector, ip
	.irp reg, rcx, rsi, rdi, r8, r9, r10, r11
	push	%\reg
	.endr
	shl	$32, %rdx
	lea	(%rdx, %rax), %rdi
	mov	\vector, %rsi
	lea	\ip, %rdx
	cld
	call	model_user_left
	.irp reg, r11, r10, r9, r8, rdi, rsi, rcx
	pop	%\reg
	.endr
.endm

/* The stack holds the vector, @error bytes of error code, and the iret frame. */
.macro GATE error
	push	%rax
	push	%rdx
	testb	$3, 32+\error(%rsp)
	jz	.Lchain\@
	rdtsc
	swapgs
	USER_LEFT 72(%rsp), 80+\error(%rsp)
	.if \error
	test	%al, %al
	jnz	.Lresume
	.endif
	swapgs
.Lchain\@:
	mov	16(%rsp), %rax
	mov	model_kernel_gates(, %rax, 8), %rax
	mov	%rax, 16(%rsp)
	pop	%rdx
	pop	%rax
	RET
.endm

	.text
	.balign	MODEL_GATE_SIZE
SYM_START(model_gates, SYM_L_GLOBAL, SYM_A_NONE)
	vector = 0
	.rept 256
	pushq	$vector
	.if vector == 8 || (vector >= 10 && vector <= 14) || vector == 17 || vector == 21
	jmp	.Lgate_with_error
	.else
	jmp	.Lgate
	.endif
	.balign	MODEL_GATE_SIZE, 0xcc
	vector = vector + 1
	.endr

.Lgate:
	GATE 0
.Lgate_with_error:
	GATE 8

.Lresume:
	rdtsc
	shl	$32, %rdx
	lea	8(%rdx, %rax), %rax	/* the instructions after rdtsc */
	mov	%rax, PER_CPU_VAR(model_user_since)
	swapgs
	pop	%rdx
	pop	%rax
	add	$16, %rsp
	iretq
SYM_END(model_gates, SYM_T_FUNC)
STACK_FRAME_NON_STANDARD model_gates

SYM_START(model_syscall, SYM_L_GLOBAL, SYM_A_NONE)
	swapgs
	mov	%rsp, PER_CPU_VAR(model_user_sp)
	mov	PER_CPU_VAR(model_stack_top), %rsp
	push	%rax
	push	%rdx
	rdtsc
	USER_LEFT $MODEL_SYSCALL, 48(%rsp)	/* the saved %rcx */
	pop	%rdx
	pop	%rax
	mov	PER_CPU_VAR(model_user_sp), %rsp
	swapgs
	ANNOTATE_RETPOLINE_SAFE
	jmp	*model_kernel_syscall(%rip)
SYM_END(model_syscall, SYM_T_FUNC)
STACK_FRAME_NON_STANDARD model_syscall
