/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * retire: what an emulator could count twice. Each of 1,000 rounds faults in the
 * middle of a call and of a rep instruction. In user mode it retires 10,005
 * instructions, of which 3,000 branch, 3,000 load and 2,000 store.
 *
 * arch: x86
 */
#define ROUNDS 1000
#define PAGE 4096

	.text
	.globl	_start
_start:
	mov	$ROUNDS, %ebx
	lea	pages(%rip), %rdi
1:	lea	2 * PAGE(%rdi), %rsp	/* the call touches a new page */
	call	2f
	mov	(%rdi), %rax
	mov	$3 * PAGE, %ecx
	lea	zeros(%rip), %rsi
	rep movsb
	pause
	dec	%ebx
	jnz	1b
	mov	$231, %eax		/* exit_group */
	xor	%edi, %edi
	syscall
2:	ret

	.lcomm	zeros, 3 * PAGE
	.lcomm	pages, ROUNDS * 3 * PAGE

	.section .note.GNU-stack, "", %progbits
