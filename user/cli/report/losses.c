// SPDX-License-Identifier: GPL-2.0-only
/* From a row's counts to its lost cycles: counted where they can be, estimated otherwise. */
#include <string.h>

#include "import/import.h"
#include "report/losses.h"
#include "table/cost.h"
#include "table/quantity.h"

const struct assumptions default_assumptions = {
	.penalties = {
		{ "branch", "branch misses", 15, CAUSE_SPECULATION, COL_BRANCH_MISSES, COL_BRANCH_INSTR },
		{ "llc", "last-level misses", 150, CAUSE_MEMORY, COL_L3_MISSES, COL_L3_LOADS },
		{ "l2", "L2 misses", 30, CAUSE_MEMORY, COL_L2_MISSES, COL_L2_LOADS },
		{ "l1", "L1 misses", 10, CAUSE_MEMORY, COL_L1_MISSES, COL_L1_LOADS },
		{ "tlb", "TLB misses", 30, CAUSE_TLB, COL_TLB_MISSES, COL_TLB_LOADS },
		{ "icache", "L1I misses", 10, CAUSE_FRONT_END, LOSS_ICACHE_MISSES, NO_COLUMN },
		{ "itlb", "ITLB misses", 30, CAUSE_FRONT_END, LOSS_ITLB_MISSES, NO_COLUMN },
	},
	.ideal_ipc = 4,
};

const char *const cause_names[NR_CAUSES] = {
	"front end", "back end", "bad speculation", "memory", "TLB", "interrupts", "unknown",
};

const char *const basis_names[NR_BASES] = { "top-down", "stalls", "counted", "estimate" };

/* What fills the counts of the losses. Of several for one column, the first that a row has. */
static const struct {
	int column;
	const char *base; /* NULL for the column of the same name */
} inputs[] = {
	{ COL_INSTR },
	{ COL_INTERRUPTS },
	{ COL_BRANCH_INSTR },
	{ COL_BRANCH_MISSES },
	{ COL_BRANCH_MISSES, "branch-mispredicts:" },
	{ COL_L1_LOADS },
	{ COL_L1_MISSES, L1_FILLS_COLUMN },
	{ COL_L1_MISSES },
	{ COL_L2_LOADS },
	{ COL_L2_MISSES, L2_FILLS_COLUMN },
	{ COL_L2_MISSES },
	{ COL_L3_LOADS },
	{ COL_L3_LOADS, "last-level-accesses:" },
	{ COL_L3_LOADS, "LLC-loads:" },
	{ COL_L3_MISSES, L3_FILLS_COLUMN },
	{ COL_L3_MISSES },
	{ COL_L3_MISSES, "last-level-misses:" },
	{ COL_L3_MISSES, "LLC-load-misses:" },
	{ COL_CACHE_LOADS },
	{ COL_CACHE_MISS, CACHE_FILLS_COLUMN },
	{ COL_CACHE_MISS },
	{ COL_TLB_LOADS },
	{ COL_TLB_MISSES },
	{ LOSS_ICACHE_MISSES, "L1-icache-load-misses:" },
	{ LOSS_ITLB_MISSES, "iTLB-load-misses:" },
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

struct builder {
	const struct table *counts;
	const struct assumptions *assumptions;
	struct table *losses;
	struct quantity inputs[ARRAY_SIZE(inputs)], shares[NR_SHARES], cycles, branch_mpki;
	struct quantity size; /* without cycles */
	const char *measure;
	double cycle_scale; /* below 1 if @cycles are really top-down slots */
	bool has_cycles;
	bool charge_tasks; /* each task bears the interrupts that hit it */
};

/* One row's lost cycles. Only the first three causes can be counted as shares. */
struct row_losses {
	long double cycles[NR_CAUSES];
	enum basis bases[NR_CAUSES];
};

void assumptions_change(struct assumptions *assumptions, const char *text)
{
	const char *names[NR_PENALTIES + 1] = { [NR_PENALTIES] = "ipc" };
	g_autofree char *name = g_strndup(text, strcspn(text, "="));
	size_t index;
	double value;

	for (index = 0; index < NR_PENALTIES; index++)
		names[index] = assumptions->penalties[index].name;
	index = option_choice("--penalty", name, names, ARRAY_SIZE(names));
	if (!strchr(text, '=') || !parse_double(strchr(text, '=') + 1, &value) || value > 1e6 ||
	    value < (index == NR_PENALTIES ? 0.01 : 0))
		die_usage("--penalty needs NAME=CYCLES, such as branch=20, not '%s'", text);
	if (index == NR_PENALTIES)
		assumptions->ideal_ipc = value;
	else
		assumptions->penalties[index].cycles = value;
}

static void set_count(struct table *losses, size_t row, int column, long double value)
{
	if (!isnan(value))
		table_add(losses, row, column, (uint64_t)fminl(fmaxl(roundl(value), 0), 1e19L));
}

static void copy_counts(const struct builder *builder, size_t from, size_t row)
{
	struct table *losses = builder->losses;
	uint64_t misses;
	int level;

	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		if (table_is_na(losses, row, inputs[i].column))
			set_count(losses, row, inputs[i].column,
				  quantity_all(&builder->inputs[i], from));
	}
	set_count(losses, row, COL_CYCLES,
		  quantity_all(&builder->cycles, from) * builder->cycle_scale);
	if (table_is_na(losses, row, COL_BRANCH_MISSES))
		set_count(losses, row, COL_BRANCH_MISSES,
			  quantity_all(&builder->branch_mpki, from) *
				  table_get_exact(losses, row, COL_INSTR) / 1000);
	/* The generic cache events are the last level's, but on arm64 the first's. */
	misses = table_get(losses, row, COL_CACHE_MISS);
	if (!g_strcmp0(builder->counts->meta.arch, "aarch64") ||
	    misses == table_get(losses, row, COL_L1_MISSES))
		level = COL_L1_LOADS;
	else
		level = COL_L3_LOADS;
	if (table_is_na(losses, row, level + 1)) {
		table_copy_cell(losses, row, level, losses, row, COL_CACHE_LOADS);
		table_set(losses, row, level + 1, misses);
	}
}

/* Fills in the fractions for the first three causes, and returns how they were counted. */
static enum basis fractions_in(const struct builder *builder, size_t row, enum event_mode mode,
			       long double fractions[CAUSE_SPECULATION + 1])
{
	long double v[NR_SHARES], cycles = quantity_in(&builder->cycles, row, mode), slots;

	for (int i = 0; i < NR_SHARES; i++)
		v[i] = quantity_stored(&builder->shares[i], row, mode);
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

static void count_losses(const struct builder *builder, size_t row, struct row_losses *counted)
{
	long double fractions[CAUSE_SPECULATION + 1];
	bool found = false;

	/* Both modes together if they were counted so, and otherwise each. */
	for (int mode = MODE_BOTH; mode >= MODE_USER && !(found && mode == MODE_KERNEL); mode--) {
		enum basis basis = fractions_in(builder, row, mode, fractions);
		long double cycles = quantity_in(&builder->cycles, row, mode) *
				     builder->cycle_scale;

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
static long double fit(struct table *losses, size_t row, struct row_losses *lost, unsigned int mask,
		       long double room)
{
	long double sum = 0;

	for (int i = 0; i < NR_CAUSES; i++) {
		if (mask & 1U << i && lost->bases[i] == BASIS_ESTIMATE)
			sum = add_known(sum, lost->cycles[i]);
	}
	if (!(sum > room))
		return sum;
	for (int i = 0; i < NR_CAUSES; i++) {
		if (mask & 1U << i && lost->bases[i] == BASIS_ESTIMATE)
			lost->cycles[i] *= room / sum;
	}
	set_count(losses, row, LOSS_CAPPED, sum - room);
	return room;
}

/* Causes that were not counted on their own get an estimated part of @whole, which was. */
static unsigned int carve(struct table *losses, size_t row, struct row_losses *lost,
			  enum cause whole, unsigned int parts)
{
	if (lost->bases[whole] == BASIS_ESTIMATE)
		return 0;
	lost->cycles[whole] -= fit(losses, row, lost, parts, lost->cycles[whole]);
	return parts | 1U << whole;
}

static void find_losses(const struct builder *builder, size_t from, size_t row,
			struct row_losses *lost)
{
	const struct assumptions *assumptions = builder->assumptions;
	struct table *losses = builder->losses;
	long double cycles = table_get_exact(losses, row, COL_CYCLES), known = NAN, room = cycles;
	long double work = table_get_exact(losses, row, COL_INSTR) / assumptions->ideal_ipc;
	unsigned int counted;

	count_losses(builder, from, lost);
	for (const struct penalty *penalty = assumptions->penalties;
	     penalty < assumptions->penalties + NR_PENALTIES; penalty++) {
		if (lost->bases[penalty->cause] == BASIS_ESTIMATE)
			lost->cycles[penalty->cause] = add_known(
				lost->cycles[penalty->cause],
				table_get_exact(losses, row, penalty->misses) * penalty->cycles);
	}
	/* The front end stalls while it refills after a mispredicted branch. */
	counted = carve(losses, row, lost, CAUSE_FRONT_END, 1U << CAUSE_SPECULATION) |
		  carve(losses, row, lost, CAUSE_BACK_END, 1U << CAUSE_MEMORY | 1U << CAUSE_TLB);
	for (int i = 0; i < NR_CAUSES; i++) {
		known = add_known(known, lost->cycles[i]);
		if (counted & 1U << i)
			room = add_known(room, -lost->cycles[i]);
	}
	if (!isnan(cycles)) {
		/* Stalls at both ends can overlap. */
		if (room < 0) {
			for (int i = 0; i < NR_CAUSES; i++)
				lost->cycles[i] *= cycles / (cycles - room);
		}
		room = fmaxl(add_known(room, -work), 0);
		fit(losses, row, lost, ~counted, room);
		if (isnan(known) && !isnan(work))
			lost->cycles[CAUSE_UNKNOWN] = room;
	}
}

static long double interrupt_cycles(const struct builder *builder, size_t row)
{
	const int *columns = builder->cycles.columns;
	long double both = table_get_cost(builder->counts, row, columns[MODE_BOTH]);

	return isnan(both) ? add_known(table_get_cost(builder->counts, row, columns[MODE_USER]),
				       table_get_cost(builder->counts, row, columns[MODE_KERNEL])) :
			     both;
}

static void enter_row(const struct builder *builder, size_t from)
{
	const struct table *counts = builder->counts;
	struct table *losses = builder->losses;
	size_t row = table_add_row_like(losses, &counts->rows[from]);
	struct row_losses lost;

	table_set(losses, row, LOSS_TIME,
		  table_get(counts, from, table_find_column(counts, INTERVAL_COLUMN)));
	if (builder->has_cycles && builder->cycle_scale != 1)
		losses->rows[row].flags |= FLAG_ESTIMATE;
	copy_counts(builder, from, row);
	for (int i = 0; i < NR_CAUSES; i++) {
		lost.cycles[i] = NAN;
		lost.bases[i] = i == CAUSE_INTERRUPTS ? BASIS_COUNTED : BASIS_ESTIMATE;
	}
	if (row_kind_is_interrupt(counts->rows[from].kind)) {
		lost.cycles[CAUSE_INTERRUPTS] = table_get_exact(losses, row, COL_CYCLES);
	} else {
		find_losses(builder, from, row, &lost);
		if (builder->charge_tasks) {
			lost.cycles[CAUSE_INTERRUPTS] = interrupt_cycles(builder, from) *
							builder->cycle_scale;
			set_count(losses, row, COL_CYCLES, lost.cycles[CAUSE_INTERRUPTS]);
		}
	}
	for (int i = 0; i < NR_CAUSES; i++) {
		set_count(losses, row, LOSS_CAUSES + i, lost.cycles[i]);
		set_count(losses, row, LOSS_BASES + lost.bases[i], lost.cycles[i]);
		set_count(losses, row, LOSS_LOST, lost.cycles[i]);
	}
	set_count(losses, row, LOSS_SIZE,
		  builder->measure ? quantity_all(&builder->size, from) :
				     table_get_exact(losses, row, COL_CYCLES));
	if (!builder->has_cycles && !table_is_na(losses, row, LOSS_LOST))
		losses->rows[row].flags |= FLAG_ESTIMATE;
}

bool losses_are_known(const struct table *losses)
{
	for (size_t row = 0; row < losses->nr_rows; row++) {
		if (!row_kind_is_interrupt(losses->rows[row].kind) &&
		    !table_is_na(losses, row, LOSS_LOST))
			return true;
	}
	return false;
}

static void note_assumptions(const struct builder *builder)
{
	const struct assumptions *assumptions = builder->assumptions;
	struct table *losses = builder->losses;
	g_autofree char *used = NULL;

	for (const struct penalty *penalty = assumptions->penalties;
	     penalty < assumptions->penalties + NR_PENALTIES; penalty++) {
		if (table_column_has_values(losses, penalty->misses))
			list_append(&used, ", ", "%s=%g", penalty->name, penalty->cycles);
	}
	if (used)
		table_note(
			losses,
			"an estimate charges each miss a fixed number of cycles (%s) and ignores overlap; --penalty changes them",
			used);
	if (builder->has_cycles && builder->cycle_scale != 1)
		table_note(losses, "no cycles were counted: they are taken as top-down slots / %g",
			   assumptions->ideal_ipc);
	if (builder->measure)
		table_note(losses, "no cycles were counted, so a row's size is its %s",
			   builder->measure);
	if (table_column_has_values(losses, LOSS_CAUSES + CAUSE_UNKNOWN))
		table_note(
			losses,
			"unknown: an estimate of the cycles beyond an IPC of %g; count with -m topdown or -m standard to find their cause",
			assumptions->ideal_ipc);
	else if (!losses_are_known(losses))
		table_note(
			losses,
			"nothing here shows lost cycles, so rows are ranked by size; count with -m topdown or -m standard");
}

static void find_cycles(struct builder *builder)
{
	static const char *const names[] = { "CYCLES", "topdown.slots_p:", "slots:",
					     "topdown.slots:", "topdown-total-slots:" };

	for (size_t i = 0; i < ARRAY_SIZE(names) && !builder->has_cycles; i++) {
		builder->cycles = quantity_find(builder->counts, names[i]);
		builder->cycle_scale = i ? 1 / builder->assumptions->ideal_ipc : 1;
		for (size_t row = 0; row < builder->counts->nr_rows && !builder->has_cycles; row++)
			builder->has_cycles = !isnan(quantity_all(&builder->cycles, row));
	}
}

static void try_measure(struct builder *builder, const char *column)
{
	g_autofree char *base = quantity_base(column);
	g_autofree char *title = quantity_title(base);

	if (!builder->measure)
		builder->size = quantity_find(builder->counts, base);
	for (size_t row = 0; !builder->measure && row < builder->counts->nr_rows; row++) {
		if (quantity_all(&builder->size, row) > 0)
			builder->measure = table_intern(builder->losses, title);
	}
}

/* What comes nearest to cycles, of all that was counted. */
static void find_measure(struct builder *builder)
{
	const struct table *counts = builder->counts;

	try_measure(builder, "INSTR");
	try_measure(builder, "TIME_NS");
	for (int column = 0; column < counts->nr_columns; column++) {
		if (counts->columns[column].event)
			try_measure(builder, counts->columns[column].name);
	}
	try_measure(builder, "FAULTS");
	try_measure(builder, "SWITCHES");
	try_measure(builder, SAMPLES_COLUMN);
}

struct table *losses_new(const struct table *counts, const struct assumptions *assumptions,
			 const char **measure)
{
	struct builder builder = { counts, assumptions, table_new() };
	struct table *losses = builder.losses;

	table_copy_meta(losses, counts);
	table_add_scratch_columns(losses, LOSS_TIME);
	table_add_interval_column(losses);
	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++)
		builder.inputs[i] = quantity_find(counts,
						  inputs[i].base ?:
							  schema_columns[inputs[i].column].name);
	for (size_t i = 0; i < NR_SHARES; i++)
		builder.shares[i] = quantity_find(counts, share_names[i]);
	builder.branch_mpki = quantity_find(counts, MPKI_COLUMN);
	find_cycles(&builder);
	if (!builder.has_cycles)
		find_measure(&builder);
	*measure = builder.measure;
	for (size_t row = 0; row < counts->nr_rows && !builder.charge_tasks; row++)
		builder.charge_tasks = counts->meta.scope != SCOPE_SYSTEM &&
				       !isnan(interrupt_cycles(&builder, row));
	/* The total holds the interrupt rows unless the tasks bear them. */
	losses->meta.scope = builder.charge_tasks ? SCOPE_TASKS : SCOPE_SYSTEM;
	for (size_t row = 0; row < counts->nr_rows; row++) {
		if (counts->rows[row].kind != ROW_IDLE)
			enter_row(&builder, row);
	}
	for (size_t i = 0; i < counts->nr_notes; i++)
		table_note(losses, "%s", counts->notes[i]);
	note_assumptions(&builder);
	return losses;
}
