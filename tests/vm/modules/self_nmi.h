/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELF_NMI_H
#define SELF_NMI_H

#include <asm/apic.h>

/*
 * Take an NMI here and now; its handler must clear @pending. Call with
 * interrupts off, and not from an NMI. Unlike silicon, QEMU delivers an NMI that
 * is sent with the "self" shorthand, which leaves the destination register alone.
 */
static inline void self_nmi(bool *pending)
{
	WRITE_ONCE(*pending, true);
	barrier();
	native_apic_mem_write(APIC_ICR, APIC_DEST_SELF | APIC_DM_NMI);
	while (READ_ONCE(*pending))
		cpu_relax();
	barrier();
}

#endif
