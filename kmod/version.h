/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TASKPMU_VERSION_H
#define TASKPMU_VERSION_H

#define TASKPMU_VERSION "0.1.0"

#endif
