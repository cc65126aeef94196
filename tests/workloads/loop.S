/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * loop N: executes exactly N instructions in user mode, from the first after
 * exec to the exit call. N is decimal and at least 200; otherwise the status is 2.
 *
 * It takes FIXED + PER_DIGIT x digits instructions to parse N and to exit. The
 * rest is spent in a loop of two instructions, after one nop if it is odd.
 */
#define MINIMUM 200

	.text
	.globl	_start
#ifdef __aarch64__
#define FIXED 20
#define PER_DIGIT 7
_start:
	ldr	x1, [sp, #16]		/* argv[1] */
	cbz	x1, usage
	mov	x2, #0			/* N */
	mov	x3, #FIXED		/* instructions outside the loop */
	mov	x4, #10
1:	ldrb	w5, [x1], #1
	sub	x5, x5, #'0'
	cmp	x5, #9
	b.hi	2f
	madd	x2, x2, x4, x5
	add	x3, x3, #PER_DIGIT
	b	1b
2:	cmn	x5, #'0'		/* the digits must end at a NUL */
	b.ne	usage
	cmp	x2, #MINIMUM
	b.lo	usage
	sub	x2, x2, x3
	lsr	x3, x2, #1
	tbz	x2, #0, 3f
	nop
3:	subs	x3, x3, #1
	b.ne	3b
	mov	x0, #0
	b	exit
usage:
	mov	x0, #2
exit:
	mov	x8, #94			/* exit_group */
	svc	#0
#else
#define FIXED 21
#define PER_DIGIT 9
_start:
	mov	16(%rsp), %rsi		/* argv[1] */
	test	%rsi, %rsi
	jz	usage
	xor	%eax, %eax		/* N */
	mov	$FIXED, %ecx		/* instructions outside the loop */
1:	movzbq	(%rsi), %rdx
	inc	%rsi
	sub	$'0', %rdx
	cmp	$9, %rdx
	ja	2f
	lea	(%rax, %rax, 4), %rax
	lea	(%rdx, %rax, 2), %rax
	add	$PER_DIGIT, %rcx
	jmp	1b
2:	cmp	$-'0', %rdx		/* the digits must end at a NUL */
	jne	usage
	cmp	$MINIMUM, %rax
	jb	usage
	sub	%rcx, %rax
	shr	$1, %rax
	jnc	3f
	nop
3:	dec	%rax
	jnz	3b
	xor	%edi, %edi
	jmp	exit
usage:
	mov	$2, %edi
exit:
	mov	$231, %eax		/* exit_group */
	syscall
#endif

	.section .note.GNU-stack, "", %progbits
