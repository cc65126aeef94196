taskpmu-import(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-import - convert perf's or a simulator's output to the standard schema

# SYNOPSIS

*taskpmu import* [_option_]... _file_

# DESCRIPTION

Reads _file_, or standard input for *-*, and prints its counts as *taskpmu stat*
would. The content tells the format. _import.md_ says which counts fill which
keys, what is refused, and what the limits are.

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
	Skip recognising the format. This also finds data that starts after the
	first 16 MiB.

*--dump* _n_|*last*
	Only this dump of gem5, part of a Callgrind file, or run of a file that
	holds several; the first is 1. Without it, dumps and parts are combined so
	that each tick counts once, and separate runs are refused.

*--intervals*
	Keep the intervals of *perf stat -I* apart, in the column T_NS.

*--by* _what_
	As in *taskpmu*(1). *function* gives the functions of a profile or of
	samples. With *total*, *name* or *cpu*, rows are merged while reading, so
	the file may have more rows than a result can.

*-f*, *-o*, *-x*, *--trials*, *--rows*, *--all-columns*
	As in *taskpmu*(1).

# EXIT STATUS

2 if the file cannot be read or the result cannot be written.

# EXAMPLES

	taskpmu import m5out/stats.txt --dump 1 -f csv

	perf script | taskpmu import - --by name

# SEE ALSO

*taskpmu*(1), *taskpmu-compare*(1), *taskpmu-report*(1)
