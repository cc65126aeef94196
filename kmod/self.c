// SPDX-License-Identifier: GPL-2.0-only
/* The self-read takes no lock: interrupts off keep both the set and the usage. */
#include "account.h"

#include <linux/cred.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "self.h"
#include "set.h"

/* The private_data of a file whose opener was privileged. */
static char privileged_mark;

static bool allowed(const struct taskpmu_set *set, const struct taskpmu_record *record)
{
	return (READ_ONCE(set->share) || READ_ONCE(record->watches)) &&
	       !(READ_ONCE(record->flags) & TASKPMU_RECORD_HIDDEN) &&
	       taskpmu_owner_eq(taskpmu_record_access(&set->layout, record)->owner,
				taskpmu_access_owner_stable(current));
}

static noinline void subtract(const struct taskpmu_layout *layout, struct taskpmu_self *self,
			      u64 *time, const struct taskpmu_usage *base)
{
	const struct taskpmu_tally *own = taskpmu_usage_own(base);
	unsigned int i;

	*time -= own->time;
	self->switches -= own->calls;
	self->interrupts -= taskpmu_usage_interrupts(layout, base);
	self->faults -= base->faults;
	for (i = 0; i < self->nr_counts; i++)
		self->count[i] -= own->count[i];
}

static int read_self(struct taskpmu_self *self, bool privileged)
{
	struct taskpmu_set *set = taskpmu_set_running();
	const struct taskpmu_record *record;
	const struct taskpmu_tally *own;
	unsigned int i, nr;
	u32 visible;
	u64 time;

	if (!set)
		return -ESRCH;
	record = taskpmu_account_current(set);
	if (!record)
		return -ENOBUFS;
	if (!privileged && !allowed(set, record))
		return -EPERM;

	nr = privileged ? set->layout.nr_events : set->layout.nr_user_events;
	visible = taskpmu_tally_bits(nr);
	own = taskpmu_usage_own(&record->usage);
	time = own->time;
	self->set_id = set->id;
	self->switches = own->calls;
	self->interrupts = taskpmu_usage_interrupts(&set->layout, &record->usage);
	self->faults = taskpmu_record_faults(record);
	self->gap = (own->gap | atomic_read(&set->unreliable)) & visible;
	self->partial = own->partial & visible;
	if (unlikely(!set->all_cpus) &&
	    (record->ran_excluded || this_cpu_read(set->cpu->excluded)))
		self->partial = visible;
	self->nr_counts = nr;
	self->forks = record->forks;
	for (i = 0; i < nr; i++)
		self->count[i] = own->count[i];

	if (!privileged && record->base)
		subtract(&set->layout, self, &time, &record->base->usage);
	self->time_ns = taskpmu_ticks_to_ns(&set->layout, time);
	return 0;
}

static long self_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct taskpmu_self self;
	size_t size;
	int err;

	if (cmd != TASKPMU_IOC_READ)
		return -ENOTTY;

	local_irq_disable();
	err = read_self(&self, file->private_data == &privileged_mark);
	local_irq_enable();
	if (err)
		return err;

	size = offsetof(struct taskpmu_self, count) +
	       min_t(u32, self.nr_counts, TASKPMU_MAX_EVENTS) * sizeof(u64);
	return copy_to_user((void __user *)arg, &self, size) ? -EFAULT : 0;
}

static int self_open(struct inode *inode, struct file *file)
{
	file->private_data = perfmon_capable() ? &privileged_mark : NULL;
	return nonseekable_open(inode, file);
}

static const struct file_operations self_fops = {
	.owner = THIS_MODULE,
	.open = self_open,
	.unlocked_ioctl = self_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice self_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = TASKPMU_DEVICE_NAME,
	.fops = &self_fops,
	.mode = 0666,
};

int __init taskpmu_self_init(void)
{
	return misc_register(&self_device);
}

void taskpmu_self_exit(void)
{
	misc_deregister(&self_device);
}
