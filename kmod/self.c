// SPDX-License-Identifier: GPL-2.0-only
/* The self-read takes no lock: interrupts off keep both the set and the sheet. */
#include "account.h"

#include <linux/cred.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "access.h"
#include "self.h"
#include "set.h"

/* The private_data of a file whose opener was privileged. */
static char privileged_mark;

static bool allowed(const struct taskpmu_record *record)
{
	return (READ_ONCE(taskpmu_set.share) || READ_ONCE(record->watches)) &&
	       !(READ_ONCE(record->flags) & TASKPMU_RECORD_AWAY) &&
	       taskpmu_owner_eq(taskpmu_record_access(record)->owner,
				taskpmu_access_owner_stable(current));
}

static noinline void subtract(struct taskpmu_self *self, u64 *time,
			      const struct taskpmu_sheet *base)
{
	const struct taskpmu_tally *own = taskpmu_sheet_own(base);
	unsigned int i;

	*time -= own->time;
	self->switches -= own->calls;
	self->interrupts -= taskpmu_sheet_interrupts(base);
	self->faults -= base->faults;
	for (i = 0; i < self->nr_counts; i++)
		self->count[i] -= own->count[i];
}

static int read_self(struct taskpmu_self *self, bool privileged)
{
	const struct taskpmu_record *record;
	const struct taskpmu_tally *own;
	unsigned int i, nr;
	u32 visible;
	u64 time;

	/* Pairs with the start of the set. */
	self->set_id = smp_load_acquire(&taskpmu_set.id);
	if (!self->set_id)
		return -ESRCH;
	record = taskpmu_account_current();
	if (!record)
		return -ENOBUFS;
	if (!privileged && !allowed(record))
		return -EPERM;

	nr = privileged ? taskpmu_nr_events : taskpmu_nr_user_events;
	visible = TASKPMU_GAP_TIME | (BIT(nr) - 1);
	own = taskpmu_sheet_own(&record->sheet);
	time = own->time;
	self->switches = own->calls;
	self->interrupts = taskpmu_sheet_interrupts(&record->sheet);
	self->faults = taskpmu_record_faults(record);
	self->gap = (own->gap | atomic_read(&taskpmu_doubt)) & visible;
	self->partial = own->partial & visible;
	if (unlikely(!taskpmu_set.all_cpus) &&
	    (record->strayed || this_cpu_read(taskpmu_cpus->excluded)))
		self->partial = visible;
	self->nr_counts = nr;
	self->forks = record->forks;
	for (i = 0; i < nr; i++)
		self->count[i] = own->count[i];

	if (!privileged && record->base)
		subtract(self, &time, &record->base->sheet);
	self->time_ns = taskpmu_account_ns(time);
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
