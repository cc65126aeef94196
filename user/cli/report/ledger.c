// SPDX-License-Identifier: GPL-2.0-only
/* From a row's counts to its lost cycles: counted where they can be, estimated otherwise. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "import/import.h"
#include "import/scan.h"
#include "report/ledger.h"
#include "table/cost.h"
#include "table/quantity.h"

const struct assumptions default_assumptions = {
	.penalties = {
		{ "branch", "branch misses", 15, CAUSE_SPECULATION, COL_BRANCH_MISSES, COL_BRANCH_INSTR },
		{ "llc", "last-level misses", 150, CAUSE_MEMORY, COL_L3_MISSES, COL_L3_LOADS },
		{ "l2", "L2 misses", 30, CAUSE_MEMORY, COL_L2_MISSES, COL_L2_LOADS },
		{ "l1", "L1 misses", 10, CAUSE_MEMORY, COL_L1_MISSES, COL_L1_LOADS },
		{ "tlb", "TLB misses", 30, CAUSE_TLB, COL_TLB_MISSES, COL_TLB_LOADS },
		{ "icache", "L1I misses", 10, CAUSE_FRONT_END, LEDGER_ICACHE_MISSES, NO_COLUMN },
		{ "itlb", "ITLB misses", 30, CAUSE_FRONT_END, LEDGER_ITLB_MISSES, NO_COLUMN },
	},
	.ideal_ipc = 4,
};

const char *const cause_names[NR_CAUSES] = {
	"front end", "back end", "bad speculation", "memory", "TLB", "interrupts", "unknown",
};

const char *const basis_names[NR_BASES] = { "top-down", "stalls", "counted", "estimate" };

/* What fills the ledger's counts. Of several for one column, the first that a row has. */
static const struct {
	int column;
	const char *base;
} inputs[] = {
	{ COL_INSTR, "INSTR" },
	{ COL_INTERRUPTS, "INTERRUPTS" },
	{ COL_BRANCH_INSTR, "BRANCH_INSTR" },
	{ COL_BRANCH_MISSES, "BRANCH_MISSES" },
	{ COL_BRANCH_MISSES, "branch-mispredicts:" },
	{ COL_L1_LOADS, "L1_LOADS" },
	{ COL_L1_MISSES, L1_FILLS_COLUMN },
	{ COL_L1_MISSES, "L1_MISSES" },
	{ COL_L2_LOADS, "L2_LOADS" },
	{ COL_L2_MISSES, L2_FILLS_COLUMN },
	{ COL_L2_MISSES, "L2_MISSES" },
	{ COL_L3_LOADS, "L3_LOADS" },
	{ COL_L3_LOADS, "last-level-accesses:" },
	{ COL_L3_LOADS, "LLC-loads:" },
	{ COL_L3_MISSES, L3_FILLS_COLUMN },
	{ COL_L3_MISSES, "L3_MISSES" },
	{ COL_L3_MISSES, "last-level-misses:" },
	{ COL_L3_MISSES, "LLC-load-misses:" },
	{ COL_CACHE_LOADS, "CACHE_LOADS" },
	{ COL_CACHE_MISS, CACHE_FILLS_COLUMN },
	{ COL_CACHE_MISS, "CACHE_MISS" },
	{ COL_TLB_LOADS, "TLB_LOADS" },
	{ COL_TLB_MISSES, "TLB_MISSES" },
	{ LEDGER_ICACHE_MISSES, "L1-icache-load-misses:" },
	{ LEDGER_ITLB_MISSES, "iTLB-load-misses:" },
};

/* Counted shares of a row's cycles: our metrics, and perf's events. */
enum share {
	PCT_FRONT,
	PCT_BACK,
	PCT_SPECULATION,
	SLOTS_FRONT,
	SLOTS_BACK,
	SLOTS_SPECULATION,
	SLOTS_RETIRING,
	OLD_SLOTS,
	OLD_ISSUED,
	OLD_RETIRED,
	OLD_FETCH_BUBBLES,
	OLD_RECOVERY_BUBBLES,
	STALL_PCT_FRONT,
	STALL_PCT_BACK,
	STALL_FRONT,
	STALL_BACK,
	NR_SHARES
};

static const char *const share_names[NR_SHARES] = {
	"FRONTEND_BOUND",	   "BACKEND_BOUND",	     "BAD_SPECULATION",
	"topdown-fe-bound:",	   "topdown-be-bound:",	     "topdown-bad-spec:",
	"topdown-retiring:",	   "topdown-total-slots:",   "topdown-slots-issued:",
	"topdown-slots-retired:",  "topdown-fetch-bubbles:", "topdown-recovery-bubbles:",
	"FRONTEND_STALL_PCT",	   "BACKEND_STALL_PCT",	     "stalled-cycles-frontend:",
	"stalled-cycles-backend:",
};

struct bookkeeper {
	const struct table *counts;
	const struct assumptions *assumptions;
	struct table *ledger;
	struct quantity inputs[ARRAY_SIZE(inputs)], shares[NR_SHARES], cycles, branch_mpki;
	struct quantity size; /* without cycles */
	const char *measure;
	double cycle_scale; /* below 1 if @cycles are really top-down slots */
	bool has_cycles;
	bool charge_tasks; /* each task bears the interrupts that hit it */
};

/* One row's lost cycles. Only the first three causes can be counted as shares. */
struct losses {
	long double cycles[NR_CAUSES];
	enum basis bases[NR_CAUSES];
};

void assumptions_change(struct assumptions *assumptions, const char *text)
{
	const char *names[NR_PENALTIES + 1] = { [NR_PENALTIES] = "ipc" };
	char *name = g_strndup(text, strcspn(text, "="));
	size_t index;
	double value;

	for (index = 0; index < NR_PENALTIES; index++)
		names[index] = assumptions->penalties[index].name;
	index = option_choice("--penalty", name, names, ARRAY_SIZE(names));
	free(name);
	if (!strchr(text, '=') || !parse_double(strchr(text, '=') + 1, &value) || value > 1e6 ||
	    value < (index == NR_PENALTIES ? 0.01 : 0))
		die_usage("--penalty needs NAME=CYCLES, such as branch=20, not '%s'", text);
	if (index == NR_PENALTIES)
		assumptions->ideal_ipc = value;
	else
		assumptions->penalties[index].cycles = value;
}

static void set_count(struct table *ledger, size_t row, int column, long double value)
{
	if (!isnan(value))
		table_add(ledger, row, column, (uint64_t)fminl(fmaxl(roundl(value), 0), 1e19L));
}

static void copy_counts(const struct bookkeeper *keeper, size_t from, size_t row)
{
	const char *arch = keeper->counts->meta.arch;
	struct table *ledger = keeper->ledger;
	uint64_t misses;
	int level;

	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		if (table_is_na(ledger, row, inputs[i].column))
			set_count(ledger, row, inputs[i].column,
				  quantity_all(&keeper->inputs[i], from));
	}
	set_count(ledger, row, COL_CYCLES,
		  quantity_all(&keeper->cycles, from) * keeper->cycle_scale);
	if (table_is_na(ledger, row, COL_BRANCH_MISSES))
		set_count(ledger, row, COL_BRANCH_MISSES,
			  quantity_all(&keeper->branch_mpki, from) *
				  table_get_exact(ledger, row, COL_INSTR) / 1000);
	/* The generic cache events are the last level's, but on arm64 the first's. */
	misses = table_get(ledger, row, COL_CACHE_MISS);
	if ((arch && !strcmp(arch, "aarch64")) || misses == table_get(ledger, row, COL_L1_MISSES))
		level = COL_L1_LOADS;
	else
		level = COL_L3_LOADS;
	if (table_is_na(ledger, row, level + 1)) {
		table_copy_cell(ledger, row, level, ledger, row, COL_CACHE_LOADS);
		table_set(ledger, row, level + 1, misses);
	}
}

/* Fills in the fractions for the first three causes, and returns how they were counted. */
static enum basis fractions_in(const struct bookkeeper *keeper, size_t row, enum event_mode mode,
			       long double fractions[CAUSE_SPECULATION + 1])
{
	long double v[NR_SHARES], cycles = quantity_in(&keeper->cycles, row, mode), slots;

	for (int i = 0; i < NR_SHARES; i++)
		v[i] = quantity_stored(&keeper->shares[i], row, mode);
	if (v[OLD_SLOTS] > 0 && isnan(v[SLOTS_FRONT])) {
		v[SLOTS_FRONT] = v[OLD_FETCH_BUBBLES];
		v[SLOTS_RETIRING] = v[OLD_RETIRED];
		v[SLOTS_SPECULATION] = v[OLD_ISSUED] - v[OLD_RETIRED] + v[OLD_RECOVERY_BUBBLES];
		v[SLOTS_BACK] = v[OLD_SLOTS] - v[SLOTS_FRONT] - v[OLD_RETIRED] -
				v[SLOTS_SPECULATION];
	}
	slots = v[SLOTS_FRONT] + v[SLOTS_BACK] + v[SLOTS_SPECULATION] + v[SLOTS_RETIRING];
	for (int i = 0; i <= CAUSE_SPECULATION; i++)
		fractions[i] = slots > 0 ? v[SLOTS_FRONT + i] / slots : v[PCT_FRONT + i] / 100;
	if (!isnan(fractions[CAUSE_FRONT_END] + fractions[CAUSE_BACK_END]))
		return BASIS_TOP_DOWN;
	for (int i = 0; i <= CAUSE_BACK_END; i++)
		fractions[i] = cycles > 0 && !isnan(v[STALL_FRONT + i]) ?
				       v[STALL_FRONT + i] / cycles :
				       v[STALL_PCT_FRONT + i] / 100;
	return BASIS_STALLS;
}

static void count_losses(const struct bookkeeper *keeper, size_t row, struct losses *counted)
{
	long double fractions[CAUSE_SPECULATION + 1];
	bool found = false;

	/* Both modes together if they were counted so, and otherwise each. */
	for (int mode = MODE_BOTH; mode >= MODE_USER && !(found && mode == MODE_KERNEL); mode--) {
		enum basis basis = fractions_in(keeper, row, mode, fractions);
		long double cycles = quantity_in(&keeper->cycles, row, mode) * keeper->cycle_scale;

		for (int i = 0; i <= CAUSE_SPECULATION; i++) {
			if (isnan(fractions[i] * cycles))
				continue;
			counted->cycles[i] = add_known(counted->cycles[i],
						       fminl(fmaxl(fractions[i], 0), 1) * cycles);
			counted->bases[i] = basis;
			found = true;
		}
	}
}

/* Scales the estimates for the causes in @mask down to fit in @room, and returns their sum. */
static long double fit(struct table *ledger, size_t row, struct losses *losses, unsigned int mask,
		       long double room)
{
	long double sum = 0;

	for (int i = 0; i < NR_CAUSES; i++) {
		if (mask & 1U << i && losses->bases[i] == BASIS_ESTIMATE)
			sum = add_known(sum, losses->cycles[i]);
	}
	if (!(sum > room))
		return sum;
	for (int i = 0; i < NR_CAUSES; i++) {
		if (mask & 1U << i && losses->bases[i] == BASIS_ESTIMATE)
			losses->cycles[i] *= room / sum;
	}
	set_count(ledger, row, LEDGER_CAPPED, sum - room);
	return room;
}

/* Causes that were not counted on their own get an estimated part of @whole, which was. */
static unsigned int carve(struct table *ledger, size_t row, struct losses *losses, enum cause whole,
			  unsigned int parts)
{
	if (losses->bases[whole] == BASIS_ESTIMATE)
		return 0;
	losses->cycles[whole] -= fit(ledger, row, losses, parts, losses->cycles[whole]);
	return parts | 1U << whole;
}

static void find_losses(const struct bookkeeper *keeper, size_t from, size_t row,
			struct losses *losses)
{
	const struct assumptions *assumptions = keeper->assumptions;
	struct table *ledger = keeper->ledger;
	long double cycles = table_get_exact(ledger, row, COL_CYCLES), known = NAN, room = cycles;
	long double work = table_get_exact(ledger, row, COL_INSTR) / assumptions->ideal_ipc;
	unsigned int counted;

	count_losses(keeper, from, losses);
	for (const struct penalty *penalty = assumptions->penalties;
	     penalty < assumptions->penalties + NR_PENALTIES; penalty++) {
		if (losses->bases[penalty->cause] == BASIS_ESTIMATE)
			losses->cycles[penalty->cause] = add_known(
				losses->cycles[penalty->cause],
				table_get_exact(ledger, row, penalty->misses) * penalty->cycles);
	}
	/* The front end stalls while it refills after a mispredicted branch. */
	counted = carve(ledger, row, losses, CAUSE_FRONT_END, 1U << CAUSE_SPECULATION) |
		  carve(ledger, row, losses, CAUSE_BACK_END, 1U << CAUSE_MEMORY | 1U << CAUSE_TLB);
	for (int i = 0; i < NR_CAUSES; i++) {
		known = add_known(known, losses->cycles[i]);
		if (counted & 1U << i)
			room = add_known(room, -losses->cycles[i]);
	}
	if (!isnan(cycles)) {
		/* Stalls at both ends can overlap. */
		if (room < 0) {
			for (int i = 0; i < NR_CAUSES; i++)
				losses->cycles[i] *= cycles / (cycles - room);
		}
		room = fmaxl(add_known(room, -work), 0);
		fit(ledger, row, losses, ~counted, room);
		if (isnan(known) && !isnan(work))
			losses->cycles[CAUSE_UNKNOWN] = room;
	}
}

static long double interrupt_cycles(const struct bookkeeper *keeper, size_t row)
{
	const int *columns = keeper->cycles.columns;
	long double both = table_get_cost(keeper->counts, row, columns[MODE_BOTH]);

	return isnan(both) ? add_known(table_get_cost(keeper->counts, row, columns[MODE_USER]),
				       table_get_cost(keeper->counts, row, columns[MODE_KERNEL])) :
			     both;
}

static void enter_row(const struct bookkeeper *keeper, size_t from)
{
	const struct table *counts = keeper->counts;
	struct table *ledger = keeper->ledger;
	size_t row = table_add_row(ledger, ROW_TASK, NULL);
	struct losses losses;

	ledger->rows[row] = counts->rows[from];
	ledger->rows[row].name = table_intern(ledger, counts->rows[from].name);
	table_set(ledger, row, LEDGER_TIME,
		  table_get(counts, from, table_find_column(counts, INTERVAL_COLUMN)));
	if (keeper->has_cycles && keeper->cycle_scale != 1)
		ledger->rows[row].flags |= FLAG_ESTIMATE;
	copy_counts(keeper, from, row);
	for (int i = 0; i < NR_CAUSES; i++) {
		losses.cycles[i] = NAN;
		losses.bases[i] = i == CAUSE_INTERRUPTS ? BASIS_COUNTED : BASIS_ESTIMATE;
	}
	if (row_kind_is_interrupt(counts->rows[from].kind)) {
		losses.cycles[CAUSE_INTERRUPTS] = table_get_exact(ledger, row, COL_CYCLES);
	} else {
		find_losses(keeper, from, row, &losses);
		if (keeper->charge_tasks) {
			losses.cycles[CAUSE_INTERRUPTS] = interrupt_cycles(keeper, from) *
							  keeper->cycle_scale;
			set_count(ledger, row, COL_CYCLES, losses.cycles[CAUSE_INTERRUPTS]);
		}
	}
	for (int i = 0; i < NR_CAUSES; i++) {
		set_count(ledger, row, LEDGER_CAUSES + i, losses.cycles[i]);
		set_count(ledger, row, LEDGER_BASES + losses.bases[i], losses.cycles[i]);
		set_count(ledger, row, LEDGER_LOST, losses.cycles[i]);
	}
	set_count(ledger, row, LEDGER_SIZE,
		  keeper->measure ? quantity_all(&keeper->size, from) :
				    table_get_exact(ledger, row, COL_CYCLES));
	if (!keeper->has_cycles && !table_is_na(ledger, row, LEDGER_LOST))
		ledger->rows[row].flags |= FLAG_ESTIMATE;
}

bool ledger_has_losses(const struct table *ledger)
{
	for (size_t row = 0; row < ledger->nr_rows; row++) {
		if (!row_kind_is_interrupt(ledger->rows[row].kind) &&
		    !table_is_na(ledger, row, LEDGER_LOST))
			return true;
	}
	return false;
}

static void note_assumptions(const struct bookkeeper *keeper)
{
	const struct assumptions *assumptions = keeper->assumptions;
	struct table *ledger = keeper->ledger;
	char *used = NULL;

	for (const struct penalty *penalty = assumptions->penalties;
	     penalty < assumptions->penalties + NR_PENALTIES; penalty++) {
		if (table_column_has_values(ledger, penalty->misses))
			list_append(&used, ", ", "%s=%g", penalty->name, penalty->cycles);
	}
	if (used)
		table_note(
			ledger,
			"an estimate charges each miss a fixed number of cycles (%s) and ignores overlap; --penalty changes them",
			used);
	free(used);
	if (keeper->has_cycles && keeper->cycle_scale != 1)
		table_note(ledger, "no cycles were counted: they are taken as top-down slots / %g",
			   assumptions->ideal_ipc);
	if (keeper->measure)
		table_note(ledger, "no cycles were counted, so a row's size is its %s",
			   keeper->measure);
	if (table_column_has_values(ledger, LEDGER_CAUSES + CAUSE_UNKNOWN))
		table_note(
			ledger,
			"unknown: an estimate of the cycles beyond an IPC of %g; count with -m topdown or -m standard to find their cause",
			assumptions->ideal_ipc);
	else if (!ledger_has_losses(ledger))
		table_note(
			ledger,
			"nothing here shows lost cycles, so rows are ranked by size; count with -m topdown or -m standard");
}

static void find_cycles(struct bookkeeper *keeper)
{
	static const char *const names[] = { "CYCLES", "topdown.slots_p:", "slots:",
					     "topdown.slots:", "topdown-total-slots:" };

	for (size_t i = 0; i < ARRAY_SIZE(names) && !keeper->has_cycles; i++) {
		keeper->cycles = quantity_find(keeper->counts, names[i]);
		keeper->cycle_scale = i ? 1 / keeper->assumptions->ideal_ipc : 1;
		for (size_t row = 0; row < keeper->counts->nr_rows && !keeper->has_cycles; row++)
			keeper->has_cycles = !isnan(quantity_all(&keeper->cycles, row));
	}
}

static void try_measure(struct bookkeeper *keeper, const char *column)
{
	char *base = quantity_base(column);

	if (!keeper->measure)
		keeper->size = quantity_find(keeper->counts, base);
	for (size_t row = 0; !keeper->measure && row < keeper->counts->nr_rows; row++) {
		if (!(quantity_all(&keeper->size, row) > 0))
			continue;
		if (ends_with(base, ":"))
			base[strlen(base) - 1] = '\0';
		keeper->measure = table_intern(keeper->ledger, base);
	}
	free(base);
}

/* What comes nearest to cycles, of all that was counted. */
static void find_measure(struct bookkeeper *keeper)
{
	const struct table *counts = keeper->counts;

	try_measure(keeper, "INSTR");
	try_measure(keeper, "TIME_NS");
	for (int column = 0; column < counts->nr_columns; column++) {
		if (counts->columns[column].event)
			try_measure(keeper, counts->columns[column].name);
	}
	try_measure(keeper, "FAULTS");
	try_measure(keeper, "SWITCHES");
	try_measure(keeper, SAMPLES_COLUMN);
}

struct table *ledger_new(const struct table *counts, const struct assumptions *assumptions,
			 const char **measure)
{
	struct bookkeeper keeper = { counts, assumptions, table_new() };
	struct table *ledger = keeper.ledger;

	table_copy_meta(ledger, counts);
	table_add_scratch_columns(ledger, LEDGER_TIME);
	table_add_interval_column(ledger);
	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++)
		keeper.inputs[i] = quantity_find(counts, inputs[i].base);
	for (size_t i = 0; i < NR_SHARES; i++)
		keeper.shares[i] = quantity_find(counts, share_names[i]);
	keeper.branch_mpki = quantity_find(counts, MPKI_COLUMN);
	find_cycles(&keeper);
	if (!keeper.has_cycles)
		find_measure(&keeper);
	*measure = keeper.measure;
	for (size_t row = 0; row < counts->nr_rows && !keeper.charge_tasks; row++)
		keeper.charge_tasks = counts->meta.scope != SCOPE_SYSTEM &&
				      !isnan(interrupt_cycles(&keeper, row));
	/* The total holds the interrupt rows unless the tasks bear them. */
	ledger->meta.scope = keeper.charge_tasks ? SCOPE_TASKS : SCOPE_SYSTEM;
	for (size_t row = 0; row < counts->nr_rows; row++) {
		if (counts->rows[row].kind != ROW_IDLE)
			enter_row(&keeper, row);
	}
	for (size_t i = 0; i < counts->nr_notes; i++)
		table_note(ledger, "%s", counts->notes[i]);
	note_assumptions(&keeper);
	return ledger;
}
