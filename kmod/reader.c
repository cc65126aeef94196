// SPDX-License-Identifier: GPL-2.0-only
/* Which tasks a reader may see. */
#include "set.h"

#include <linux/cred.h>
#include <linux/user_namespace.h>

#include "owner.h"

void taskpmu_reader_get(struct taskpmu_reader *reader, struct taskpmu_set *set, bool privileged)
{
	reader->set = set;
	reader->privileged = privileged;
	reader->owner = (struct taskpmu_owner){ current_euid(), current_egid() };
	reader->domain = taskpmu_access_domain(current);
	reader->user_ns = get_user_ns(current_user_ns());
	taskpmu_pid_ns_get(&reader->pids);
	reader->cgroup_root = taskpmu_path_of_namespace(&set->paths);

	raw_spin_lock_irq(&set->records.lock);
	reader->quota = taskpmu_quota_of_id(&set->quotas, reader->owner.uid, reader->user_ns);
	raw_spin_unlock_irq(&set->records.lock);
}

void taskpmu_reader_put(struct taskpmu_reader *reader)
{
	taskpmu_path_put(reader->cgroup_root);
	taskpmu_pid_ns_put(&reader->pids);
	put_user_ns(reader->user_ns);
}

bool taskpmu_reader_knows(const struct taskpmu_reader *reader, const struct taskpmu_record *record)
{
	return reader->privileged || (taskpmu_owner_eq(record->owner, reader->owner) &&
				      taskpmu_ids_nr(&record->ids, TASKPMU_TID, &reader->pids));
}

bool taskpmu_reader_sees_task(const struct taskpmu_reader *reader, struct task_struct *task)
{
	struct taskpmu_domain domain;

	if (reader->privileged)
		return true;
	domain = taskpmu_access_domain(task);
	return taskpmu_access_reaches(&reader->domain, &domain) &&
	       taskpmu_owner_eq(taskpmu_access_owner(task), reader->owner);
}

bool taskpmu_reader_sees(const struct taskpmu_reader *reader, const struct taskpmu_record *record,
			 bool followed)
{
	if (reader->privileged)
		return true;
	if (!taskpmu_reader_knows(reader, record) ||
	    READ_ONCE(record->flags) & TASKPMU_RECORD_HIDDEN)
		return false;
	if (!record->task)
		return followed || taskpmu_access_reaches(&reader->domain, &record->domain);
	if (followed)
		return taskpmu_owner_eq(taskpmu_access_owner(record->task), reader->owner);
	return taskpmu_reader_sees_task(reader, record->task);
}

void taskpmu_reader_read(const struct taskpmu_reader *reader, const struct taskpmu_record *record,
			 struct taskpmu_usage *usage)
{
	if (record->task)
		lockdep_assert_held(&reader->set->records.lock);
	if (reader->privileged)
		taskpmu_record_read(&reader->set->layout, record, usage);
	else
		taskpmu_owner_read(&reader->set->layout, record, usage);
}
