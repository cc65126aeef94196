/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of translate.c that generates code for the PMU. */

static int pmu_mode(DisasContext *s)
{
	return CPL(s) ? PMU_USER : PMU_KERNEL;
}

static void gen_count(DisasContext *s, int source)
{
	int offset = offsetof(CPUX86State, pmu.retired[pmu_mode(s)][source]);
	TCGv_i64 total = tcg_temp_new_i64();

	tcg_gen_ld_i64(total, tcg_env, offset);
	tcg_gen_addi_i64(total, total, 1);
	tcg_gen_st_i64(total, tcg_env, offset);
}

/*
 * Count the current instruction. This comes after its last memory access, so
 * one that faults and starts again is counted once.
 */
static void gen_retire(DisasContext *s, bool branch)
{
	/* Atomics are calls when CPUs run in parallel. */
	bool loads = s->prefix & PREFIX_LOCK, stores = loads;

	if (!s->retires)
		return;

	for (TCGOp *op = s->base.insn_start; op; op = QTAILQ_NEXT(op, link)) {
		loads |= op->opc == INDEX_op_qemu_ld_i32 || op->opc == INDEX_op_qemu_ld_i64 ||
			 op->opc == INDEX_op_qemu_ld_i128;
		stores |= op->opc == INDEX_op_qemu_st_i32 || op->opc == INDEX_op_qemu_st_i64 ||
			  op->opc == INDEX_op_qemu_st_i128 || op->opc == INDEX_op_qemu_st8_i32;
	}
	gen_count(s, PMU_INSNS);
	if (branch)
		gen_count(s, PMU_BRANCHES);
	if (loads)
		gen_count(s, PMU_LOADS);
	if (stores)
		gen_count(s, PMU_STORES);
}

/* Overflows are noticed at the start of a block, which is this PMU's skid. */
static void gen_overflow_check(DisasContext *s)
{
	TCGv_i64 total = tcg_temp_new_i64(), deadline = tcg_temp_new_i64();
	TCGLabel *early = gen_new_label();

	tcg_gen_ld_i64(total, tcg_env, offsetof(CPUX86State, pmu.retired[pmu_mode(s)][PMU_INSNS]));
	tcg_gen_ld_i64(deadline, tcg_env, offsetof(CPUX86State, pmu.deadline[pmu_mode(s)]));
	tcg_gen_brcond_i64(TCG_COND_LTU, total, deadline, early);
	gen_helper_pmu_update(tcg_env);
	gen_set_label(early);
}
