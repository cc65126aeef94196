// SPDX-License-Identifier: GPL-2.0-only
/* QEMU's insn plugin: "cpu N insns: X" lines and "total insns: X", or only "insns: X". */
#include "import/format.h"

#define LINE "^[ \t]*(?:cpu (\\d+)[ \t]*|total )?insns:[ \t]*(\\d.*)"

static void qemu_read(struct importer *importer)
{
	bool in_run = false, wanted = false;
	uint64_t sum = 0;
	char *line;

	importer->table->meta.source = "qemu";
	while ((line = import_line(importer))) {
		g_auto(GStrv) match = captures(line, LINE);
		struct row fields = row_of(ROW_CPU, NULL);
		uint64_t count;

		if (!match)
			continue;
		fields.cpu = leading_id(match[1]);
		count = import_count(importer, trim(match[2]), "insns");
		if (!in_run) {
			wanted = import_next_run(importer);
			sum = 0;
		}
		if (in_run && fields.cpu == ID_NA) {
			if (count != sum)
				import_fail(importer, NULL,
					    "the total is %" PRIu64
					    ", but the CPUs add up to %" PRIu64,
					    count, sum);
		} else if (wanted) {
			if (fields.cpu == ID_NA)
				fields.kind = ROW_TOTAL;
			import_add(importer, import_row(importer, fields, 0), COL_INSTR, count);
		}
		importer->is_whole = in_run && fields.cpu == ID_NA;
		sum += count;
		in_run = fields.cpu != ID_NA;
	}
	if (in_run)
		import_fail(importer, NULL, "the file ends before 'total insns'; it is cut short");
}

const struct import_format qemu_import = { "qemu", qemu_read, .line = LINE };
