/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every format, in the order in which a file is tried. FORMAT(x) stands for the
 * struct import_format named x_import. The includer defines FORMAT.
 */
FORMAT(csv)
FORMAT(json)
FORMAT(gem5)
FORMAT(valgrind)
FORMAT(champsim)
FORMAT(sniper)
FORMAT(qemu)
FORMAT(perf_json)
FORMAT(perf_report)
FORMAT(perf_script)
FORMAT(perf_text)
FORMAT(perf_csv)
FORMAT(champsim_json)
