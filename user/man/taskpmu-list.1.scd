taskpmu-list(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

taskpmu-list - list the events that a machine can count

# SYNOPSIS

*taskpmu list* [*--sets* | *--cpus*] [*--cpu* _model_] [*--names*] [_pattern_]

# DESCRIPTION

Prints each event that this machine can count, with its encoding and
description. It needs neither the module nor any privilege.

_pattern_ is part of a name or description, or a shell wildcard for the whole
name. Letter case does not matter.

# OPTIONS

*--sets*
	List the metric sets, with the formulas that they have on the machine.

*--cpus*
	List the CPU models in the tables.

*--cpu* _model_
	List for another machine.

*--names*
	Print only names, one a line.

*-h*, *--help*
	Show a summary.

# EVENT NAMES

Wherever *-e* takes events, each may be any of these, in any letter case:

- a key of the schema: *INSTR*, *L2_MISSES*
- a portable alias: *last-level-misses*
- one of perf's generic events: *cycles*, *dTLB-loads*
- a name from sysfs, the CPU tables or libpfm4: *l2_rqsts.miss*
- a raw code: *r3f24*
- terms: *cpu/event=0x24,umask=0x3f/*, optionally with *name=*_label_

An event counts user mode, *:k* makes it count kernel mode, and *:uk* both.
Events in braces stay in one group.

# CPU TABLES

A table is a text file that starts with *version 1*. A *#* begins a comment. A
later line overrides an earlier one.

*cpu* _name_ ["_text_"]
	The following lines describe this model. Those of *any* hold for all.

*like* _cpu_
	Inherit from an earlier model, such as *x86*, *intel*, *zen* or *pmuv3*.

*match* _cpuid_ [_pmu_]
	Regular expressions for the ID that *taskpmu-doctor*(1) prints, and for
	the PMU's name.

*cores* _cpu_..., *pmu* _name_
	A hybrid model's types of core, and the PMU of one type.

*counters* _number_ [_number_]
	The general counters, with SMT and without.

*format* _field_ *config:*_bits_
	A field of the terms, where sysfs has none.

*event* _name_ _terms_ [_counters_] ["_text_"]
	An event, and the counters that it may use, such as *0-3,6*.

*alias* _name_ _event_... ["_text_"]
	The first of these events that the CPU has. *none* removes a name.

*fixed* _terms_...
	These events can also use one fixed counter.

*restrict* _terms_ _counters_, *refuse* _terms_ "_reason_"
	Limit or forbid the events that match. These terms take ranges, or are a
	pattern for generic events, such as *LLC-\**.

*pair* _terms_, *register* _name_ _number_ _terms_...
	Events that match take two counters, or one of so many registers. Those
	with equal *config1* share a register.

*common* _event_...
	Any load with misses and mispredictions causes these events. If one stays at
	0, *doctor* fails and *stat* warns.

*libpfm* _pmu_
	The name that libpfm4 has for the model.

*set* _name_ ["_text_"], *note* _set_ "_text_"
	A metric set, and a caveat to show with its results.

*metric* _set_ _column_ _formula_, *define* _name_ _formula_
	A formula has numbers, events in braces, *seconds*, other formulas' names,
	the four operators, parentheses, *min*() and *max*().

# FILES

_/etc/taskpmu/cpus.d/\*.cpus_, _~/.config/taskpmu/cpus.d/\*.cpus_
	Tables that extend the built-in ones, read in this order.

# ENVIRONMENT

*TASKPMU_CPUS*
	Further tables, separated by colons.

*TASKPMU_SYSROOT*
	A folder with a copy of another machine's _/sys_ and _/proc/cpuinfo_.

*XDG_CONFIG_HOME*
	Replaces _~/.config_.

# EXIT STATUS

0 on success, also without a PMU; 1 if nothing matches or a table is faulty; 2
for bad usage.

# EXAMPLES

```
taskpmu list tlb
taskpmu list --cpu zen4 'l2_*'
taskpmu list --sets topdown
```

# SEE ALSO

*taskpmu*(1), *taskpmu-plan*(1), *taskpmu-stat*(1)
