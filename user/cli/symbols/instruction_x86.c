// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/instruction.h"

#ifdef __x86_64__
#include <Zydis/Zydis.h>

#define LOCK_PREFIX 0xf0

static uint32_t bit_of(const ZydisDecodedOperand *operand)
{
	ZydisRegister whole;

	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return 0;
	whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return 0;
	return 1U << (whole - ZYDIS_REGISTER_RAX);
}

static void track_sums(struct decoder *decoder, const ZydisDecodedInstruction *decoded,
		       const ZydisDecodedOperand *operands)
{
	for (size_t i = 0; i < decoded->operand_count; i++) {
		if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			decoder->sums &= ~bit_of(&operands[i]);
	}
	if ((decoded->mnemonic == ZYDIS_MNEMONIC_ADD && bit_of(&operands[1])) ||
	    (decoded->mnemonic == ZYDIS_MNEMONIC_LEA && operands[1].mem.base &&
	     operands[1].mem.index))
		decoder->sums |= bit_of(&operands[0]);
}

static enum instruction_kind jump_kind(const struct decoder *decoder,
				       const ZydisDecodedOperand *operand, uint64_t *target)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return INSTRUCTION_JUMP;
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return decoder->sums & bit_of(operand) ? INSTRUCTION_SWITCH : INSTRUCTION_INDIRECT;
	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		return INSTRUCTION_SLOT;
	*target = operand->mem.disp.value;
	return !operand->mem.base && operand->mem.index ? INSTRUCTION_TABLE : INSTRUCTION_INDIRECT;
}

static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return INSTRUCTION_PADDING;
	case ZYDIS_MNEMONIC_CALL:
		return INSTRUCTION_CALL;
	case ZYDIS_MNEMONIC_RET:
		return INSTRUCTION_RETURN;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return INSTRUCTION_TRAP;
	default:
		return decoded->raw.imm[0].is_relative ? INSTRUCTION_BRANCH : INSTRUCTION_PLAIN;
	}
}

bool instruction_decode(struct decoder *decoder, const uint8_t *code, size_t size, uint64_t address,
			struct instruction *instruction)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder zydis;

	/* The C library jumps over this prefix while there is one thread. */
	*instruction = (struct instruction){ INSTRUCTION_PLAIN, 1 };
	if (size && *code == LOCK_PREFIX)
		return true;
	ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&zydis, code, size, &decoded, operands)))
		return false;
	instruction->length = decoded.length;
	instruction->kind = kind_of(&decoded);
	if (decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE)
		ZydisCalcAbsoluteAddress(&decoded, operands, address, &instruction->target);
	if (decoded.mnemonic == ZYDIS_MNEMONIC_JMP)
		instruction->kind = jump_kind(decoder, operands, &instruction->target);
	/* What linkers fill gaps with. */
	if (decoded.length == 2 && !code[0] && !code[1])
		return false;
	track_sums(decoder, &decoded, operands);
	return true;
}
#endif
