/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#define TOOL_VERSION "0.1.0"

/* Each takes its own name as argv[0] and returns the exit status. */
#define COMMAND(name) int cmd_##name(int argc, char **argv) __attribute__((weak))

COMMAND(stat);
COMMAND(start);
COMMAND(stop);
COMMAND(status);
COMMAND(dump);
COMMAND(top);
COMMAND(calibrate);
COMMAND(list);
COMMAND(plan);
COMMAND(record);
COMMAND(export);
COMMAND(import);
COMMAND(compare);
COMMAND(report);
COMMAND(doctor);

#endif
