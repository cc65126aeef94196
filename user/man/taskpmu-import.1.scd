taskpmu-import(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-import - convert perf's or a simulator's output to the standard schema

# SYNOPSIS

*taskpmu import* [_option_]... _file_

# DESCRIPTION

Reads _file_, or standard input for *-*, and prints its counts as *taskpmu stat*
would. The content tells the format.

# FORMATS

*perf-csv*, *perf-json*, *perf-text*
	*perf stat* with *-x*, with *-j*, or as it prints, in any mode.

*perf-script*, *perf-report*
	Samples, from *perf script* with at least *-F tid,period,event*, or from
	*perf report --stdio -n --show-total-period --sort pid*.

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
	Skip recognising the format, which searches only the first 16 MiB.

*--dump* _n_|*last*
	Only this dump of gem5, part of a Callgrind file, or run of a file that
	holds several; the first is 1. Without it, dumps and parts are combined so
	that each tick counts once, and separate runs are refused.

*--intervals*
	Keep the intervals of *perf stat -I* apart.

*--by* _what_
	*function* gives the functions of a profile, each with its own cost, or of
	samples. *total*, *name* and *cpu* merge rows while reading, so the file may
	have more rows than a result can.

*-f*, *-o*, *-x*, *--trials*, *--rows*, *--all-columns*
	See *taskpmu*(1).

# EXIT STATUS

2 if the file cannot be read or the result cannot be written.

# SEE ALSO

*taskpmu*(1), _import.md_
