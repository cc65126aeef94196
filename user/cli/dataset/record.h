/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting into a dataset. */
#ifndef CLI_DATASET_RECORD_H
#define CLI_DATASET_RECORD_H

#include "count/driver.h"
#include "dataset/dataset.h"

/* As count_stat(), and adds each run. @output is written only if one of its flags asks for it. */
int dataset_record(const struct dataset_entry *entry, struct count_options *options,
		   struct output *output);

#endif
