taskpmu-list(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-list - list the events that a machine can count

# SYNOPSIS

*taskpmu list* [_option_]... [_pattern_]

# DESCRIPTION

Prints each event with its encoding and description. An encoding such as
*cache:0x10003* is one of perf's generic events, which the kernel maps to a code.
_pattern_ is part of a name or description, or a shell wildcard for the whole
name, in any letter case.

# OPTIONS

*--sets*
	List the metric sets, with their formulas on the machine.

*--cpus*
	List the CPU models in the tables.

*--cpu* _model_
	List for another machine.

*--names*
	Print only names, one a line.

# EVENT NAMES

Wherever *-e* takes events, each may be any of these, in any letter case:

- a key of the schema: *INSTR*, *CYCLES_K*
- a portable alias: *last-level-misses*
- one of perf's generic events: *cycles*, *dTLB-loads*
- a name from sysfs, the CPU tables, perf or libpfm4, tried in that order:
  *l2_rqsts.miss*, *UOPS_ISSUED:ANY:c=1*
- a raw code, in hexadecimal: *r3f24*
- terms: *cpu/event=0x24,umask=0x3f/* or *cpu_atom/cycles/*, optionally with
  *name=*_label_

An event counts user mode, unlike in perf; *:k* makes it count kernel mode, and
*:uk* both. After a closing slash the colon is left out. *cpu/* stands for every
core PMU where none has that name. Spellings of the same event share one counter.
Events in braces stay in one pass.

# CPU TABLES

A table is a text file that starts with *version 1*. A *#* begins a comment. A
later line overrides an earlier one, but a name that sysfs lists keeps the
kernel's meaning.

*cpu* _name_ ["_text_"]
	The following lines describe this model, or extend a known one. Those of
	*any* are the defaults for every CPU.

*like* _cpu_
	Inherit from an earlier model, such as *x86*, *intel*, *zen* or *pmuv3*.

*match* _cpuid_ [_pmu_]
	Regular expressions for the ID that *taskpmu-doctor*(1) prints, and for
	the PMU's name. An ID is *GenuineIntel-6-8F-8*, whose stepping is optional,
	or *0x410fd0c1*. The last line that fits decides.

*cores* _cpu_..., *pmu* _name_
	For *--cpu*: a hybrid model's types of core, and the PMU of one type.

*counters* _number_ [_number_]
	The general counters, with SMT and without. On x86 with one type of core,
	CPUID's number replaces it.

*format* _field_ *config:*_bits_
	A field of the terms, where sysfs has none.

*event* _name_ _terms_ [_counters_] ["_text_"]
	An event, and the counters that it may use, such as *0-3,6*.

*alias* _name_ _event_... ["_text_"]
	The first of up to four events that the CPU has. *none* removes a name, and
	*perf::*_name_ is perf's event alone.

*fixed* _terms_...
	These events can also use one fixed counter.

*restrict* _terms_ _counters_, *refuse* _terms_ "_reason_"
	Limit or forbid the events that match. These terms take ranges, as in
	*event=0xd0-0xdf*, or are a pattern for generic events, such as *LLC-\**.

*pair* _terms_, *register* _name_ _number_ _terms_...
	Events that match take two counters, or one of so many registers. Those
	with equal *config1* share a register.

*common* _event_...
	Any load with misses and mispredictions causes these events, so 0 is a fault.

*perf* _cpuid_ [_pmu_], *libpfm* _pmu_
	For *--cpu*: the ID under which perf knows the model, and its name in libpfm4.

*set* _name_ ["_text_"], *note* _set_ "_text_"
	A metric set, and a caveat to show with its results.

*metric* _set_ _column_ _formula_, *define* _name_ _formula_
	A formula has numbers, events in braces, *seconds* (the row's CPU time),
	other formulas' names, the four operators, parentheses, *min*(_a_, _b_) and
	*max*(_a_, _b_). The formula *none* makes a metric NA.

# FILES

Tables extend the built-in ones in this order: _/etc/taskpmu/cpus.d/\*.cpus_, the
same under *XDG_CONFIG_HOME* or _~/.config_, and those in *TASKPMU_CPUS*, separated
by colons. *sudo* resets the home folder and the environment, so root's belong in _/etc_.

# ENVIRONMENT

*TASKPMU_SYSROOT*
	A folder with a copy of another machine's _/sys_ and _/proc/cpuinfo_, for
	*list* and *plan*. perf and libpfm4 know only the architecture that they were
	built for.

*TASKPMU_PERF*
	The path of the perf that supplies vendors' names; if empty, none. By default
	it is looked for in *PATH*, except by root, and then in _/usr/local/bin_ and
	_/usr/bin_.

# EXIT STATUS

0 also without a PMU, and 1 if nothing matches or a table has a faulty line.

# SEE ALSO

*taskpmu*(1), _events.md_
