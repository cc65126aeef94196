taskpmu-import(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-import - convert perf's or a simulator's output to the standard schema

# SYNOPSIS

*taskpmu import* [_option_]... _file_

# DESCRIPTION

Reads _file_, or standard input for *-*, and prints its counts as *taskpmu stat*
would. The content tells the format. It needs neither the module nor any
privilege.

A simulator's counts fill the plain keys. perf's fill the key of their mode:
*instructions:u* gives INSTR, and *instructions* gives INSTR_UK. A multiplexed
value has the flag *scaled*, and the column COVERAGE gives the least percentage
of the time that an event of the row was counted.

Separators, decimal commas, thousands separators, line ends, byte order marks,
letter case and log lines above the data make no difference. A value that is
damaged or ambiguous is refused, with its line. A file that may be cut short gets
a note.

# FORMATS

*perf-csv*, *perf-json*, *perf-text*
	*perf stat* with *-x*, with *-j*, or as it prints, in any mode.

*perf-script*, *perf-report*
	Samples, whose periods are added up by thread or by function.

*gem5*, *sniper*
	stats.txt and sim.out.

*champsim*
	The region of interest, from the standard output or from *--json*.

*valgrind*, *qemu*
	A Cachegrind or Callgrind profile, and the output of QEMU's insn plugin.

*csv*, *json*
	taskpmu's own, also after a spreadsheet has saved it.

# OPTIONS

*--from* _format_
	Skip recognising the format. This also finds data that starts after the
	first 16 MiB.

*--dump* _n_|*last*
	Only this dump of gem5, part of a Callgrind file, or run of a file that
	holds several; the first is 1. Without it, dumps and parts are added up so
	that each tick counts once, and separate runs are refused.

*--intervals*
	Keep the intervals of *perf stat -I* apart, in the column T_NS.

*--by* _what_
	As in *taskpmu*(1). *function* gives the functions of a profile or of
	samples. With *total*, *name* or *cpu*, rows are merged while reading.

*-f*, *-o*, *-x*, *--trials*, *--rows*, *--all-columns*
	As in *taskpmu*(1).

# LIMITS

A file may have any size. A line may have 1 MiB, and the result 4 million rows,
4096 columns, 256 million cells and 512 MiB of names.

# EXIT STATUS

0 for success. 2 for wrong usage, and if the file cannot be read or the result
cannot be written.

# EXAMPLES

	taskpmu import m5out/stats.txt --dump 1 -f csv

	perf script | taskpmu import - --by name

# SEE ALSO

*taskpmu*(1), *taskpmu-compare*(1), *taskpmu-report*(1)
