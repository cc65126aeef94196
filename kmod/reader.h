/* SPDX-License-Identifier: GPL-2.0-only */
/* A reader: who asks for counts, and so which of them may be given. */
#ifndef TASKPMU_READER_H
#define TASKPMU_READER_H

#include "record.h"

struct taskpmu_reader {
	struct taskpmu_set *set;
	bool privileged;
	bool split; /* it gets tasks in parts */
	u16 quota;
	struct taskpmu_owner owner;
	struct taskpmu_domain domain;
	struct user_namespace *user_ns; /* a reference, which holds the domain's number */
	struct taskpmu_pid_ns pids;
	struct taskpmu_path *cgroup_root;
};

/* With the credentials and namespaces of current. */
void taskpmu_reader_get(struct taskpmu_reader *reader, struct taskpmu_set *set, bool privileged);
void taskpmu_reader_put(struct taskpmu_reader *reader);

/* Whether @record is that of a task which is, or last was, the reader's. Any context. */
bool taskpmu_reader_knows(const struct taskpmu_reader *reader, const struct taskpmu_record *record);
/* Whether @task may be seen as it is now. Not in a hook. */
bool taskpmu_reader_sees_task(const struct taskpmu_reader *reader, struct task_struct *task);
/*
 * The same for a record, live or reaped. As with perf, a task that is @followed
 * since it or an ancestor was seen may have gone to another domain.
 */
bool taskpmu_reader_sees(const struct taskpmu_reader *reader, const struct taskpmu_record *record,
			 bool followed);

/* The part of a record's usage that @reader may see. */
void taskpmu_reader_read(const struct taskpmu_reader *reader, const struct taskpmu_record *record,
			 struct taskpmu_usage *usage);

#endif
