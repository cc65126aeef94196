// SPDX-License-Identifier: GPL-2.0-only
/* The self-read takes no lock: interrupts off keep both the set and the usage. */
#include "account.h"

#include <linux/cred.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "lease.h"
#include "self.h"
#include "set.h"
#include "site.h"
#include "skip.h"

struct self_file {
	u64 set_id;
	bool bound; /* to that set alone; otherwise it goes on with the main one */
	bool privileged;

	/* For leases. */
	struct page *page;
	atomic64_t token;
	atomic_t hooked;
};

static bool allowed(const struct taskpmu_set *set, const struct taskpmu_record *record)
{
	return (READ_ONCE(set->share) || READ_ONCE(record->watches)) &&
	       !(READ_ONCE(record->flags) & TASKPMU_RECORD_HIDDEN) &&
	       taskpmu_owner_eq(record->owner, taskpmu_access_owner_stable(current));
}

static noinline void subtract(const struct taskpmu_layout *layout, struct taskpmu_self *self,
			      u64 *time, const struct taskpmu_record *hidden)
{
	const struct taskpmu_usage *base = &hidden->usage;
	const struct taskpmu_tally *own = taskpmu_usage_own(base);
	unsigned int i;

	*time -= own->time;
	self->switches -= own->calls;
	self->interrupts -= taskpmu_usage_interrupts(layout, base);
	self->faults -= base->faults;
	self->forks -= hidden->forks;
	for (i = 0; i < self->nr_counts; i++)
		self->count[i] -= own->count[i];
}

/* A cause that lasts counts anew at each read, so that it applies between any two. */
static void read_flags(struct taskpmu_set *set, struct taskpmu_record *record, u32 visible,
		       struct taskpmu_self_flags *out)
{
	struct taskpmu_tally *own = taskpmu_usage_own(&record->usage);
	u32 unreliable = atomic_read(&set->unreliable) & visible;

	if (unlikely(unreliable))
		taskpmu_tally_flag_gap(own, unreliable, 1);
	out->self.gap = own->gap & visible;
	out->self.partial = own->partial & visible;
	out->nr_gaps = own->nr_gaps;
	out->nr_partials = own->nr_partials;
	if (likely(set->all_cpus))
		return;

	record->nr_excluded += this_cpu_read(set->cpu->excluded);
	out->nr_partials += record->nr_excluded;
	if (record->nr_excluded)
		out->self.partial = visible;
}

static enum taskpmu_lease_state grant(struct self_file *file, struct taskpmu_set *set, u64 ticks,
				      struct taskpmu_lease *lease)
{
	struct taskpmu_cpu *cpu = this_cpu_ptr(set->cpu);
	/* Pairs with self_mmap(). */
	struct page *page = smp_load_acquire(&file->page);
	enum taskpmu_lease_state state = taskpmu_lease_check(cpu);

	if (!page)
		return TASKPMU_LEASE_UNMAPPED;
	if (state != TASKPMU_LEASE_GRANTED)
		return state;
	/* The thread may be moved to any CPU just before it reads a counter. */
	if (!set->all_cpus || atomic_read(&set->unreliable) || cpu->record->task != current)
		return TASKPMU_LEASE_INDIRECT;
	/* The parent shares this memory, and wakes before the child's next switch. */
	if (current->vfork_done)
		return TASKPMU_LEASE_AGAIN;
	if (!atomic_read(&file->hooked))
		return TASKPMU_LEASE_NO_FTRACE;
	if (!taskpmu_lease_grant(cpu, page_address(page), atomic64_inc_return(&file->token), lease))
		return TASKPMU_LEASE_AGAIN;
	lease->ticks = ticks;
	lease->tick_ns = set->layout.tick_ns;
	return TASKPMU_LEASE_GRANTED;
}

/* @lease may be NULL. */
static __always_inline int read_self(struct self_file *file, struct taskpmu_self_flags *out,
				     struct taskpmu_lease *lease)
{
	struct taskpmu_set *set = taskpmu_set_by_id(READ_ONCE(file->set_id));
	struct taskpmu_self *self = &out->self;
	const struct taskpmu_tally *own;
	struct taskpmu_record *record;
	unsigned int i, nr;
	u32 slots;
	u64 time;

	if (!set && !READ_ONCE(file->bound))
		set = taskpmu_set_main();
	if (!set)
		return -ESRCH;
	record = taskpmu_account_current(set);
	if (!record)
		return -ENOBUFS;
	if (!file->privileged && !allowed(set, record))
		return -EPERM;
	if (unlikely(!(READ_ONCE(record->flags) & TASKPMU_RECORD_WANTED)))
		taskpmu_skip_want(set, record);
	if (unlikely(this_cpu_ptr(set->cpu)->state.resting))
		taskpmu_skip_wake(this_cpu_ptr(set->cpu));

	slots = file->privileged ? READ_ONCE(set->slots.used) : READ_ONCE(set->slots.user_only);
	nr = fls(slots);
	read_flags(set, record, TASKPMU_GAP_TIME | slots, out);
	own = taskpmu_usage_own(&record->usage);
	time = own->time;
	self->set_id = set->id;
	self->switches = own->calls;
	self->interrupts = taskpmu_usage_interrupts(&set->layout, &record->usage);
	self->faults = taskpmu_record_faults(record);
	self->nr_counts = nr;
	self->forks = record->forks;
	for (i = 0; i < nr; i++)
		self->count[i] = own->count[i];

	if (!file->privileged && record->base)
		subtract(&set->layout, self, &time, record->base);
	taskpmu_for_each_bit(i, ~slots & (BIT(nr) - 1)) {
		self->count[i] = 0;
		self->gap |= BIT(i);
	}
	self->time_ns = taskpmu_ticks_to_ns(&set->layout, time);
	if (lease)
		lease->state = grant(file, set, time, lease);
	return 0;
}

static int try_lease(struct self_file *file, struct taskpmu_lease *lease)
{
	int err;

	memset(lease, 0, sizeof(*lease));
	local_irq_disable();
	err = read_self(file, &lease->read, lease);
	local_irq_enable();
	return err;
}

/* The hooks cost every fault on the machine, so they wait until a lease could be had. */
static noinline int read_with_lease(struct self_file *file, void __user *to)
{
	struct taskpmu_lease lease;
	int err = try_lease(file, &lease);

	if (!err && lease.state == TASKPMU_LEASE_NO_FTRACE && !taskpmu_lease_get_hooks()) {
		if (atomic_xchg(&file->hooked, true))
			taskpmu_lease_put_hooks();
		err = try_lease(file, &lease);
	}
	if (err)
		return err;
	if (lease.state != TASKPMU_LEASE_GRANTED) {
		lease.token = TASKPMU_NO_TOKEN;
		lease.slots = 0;
	}
	return copy_to_user(to, &lease, sizeof(lease)) ? -EFAULT : 0;
}

static int bind(struct self_file *file, const u64 __user *arg)
{
	u64 id;

	if (get_user(id, arg))
		return -EFAULT;
	WRITE_ONCE(file->bound, true);
	WRITE_ONCE(file->set_id, id);
	return 0;
}

static long self_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct taskpmu_self_flags out;
	void __user *to = (void __user *)arg;
	size_t size;
	int err;

	if (cmd == TASKPMU_IOC_LEASE)
		return read_with_lease(file->private_data, to);
	if (cmd == TASKPMU_IOC_BIND)
		return bind(file->private_data, to);
	if (cmd != TASKPMU_IOC_READ && cmd != TASKPMU_IOC_READ_FLAGS)
		return cmd == TASKPMU_IOC_FUNCTIONS ? taskpmu_site_open(to) : -ENOTTY;

	local_irq_disable();
	err = read_self(file->private_data, &out, NULL);
	local_irq_enable();
	if (err)
		return err;

	size = offsetof(struct taskpmu_self, count) +
	       min_t(u32, out.self.nr_counts, TASKPMU_MAX_EVENTS) * sizeof(u64);
	if (cmd == TASKPMU_IOC_READ)
		return copy_to_user(to, &out.self, size) ? -EFAULT : 0;
	return copy_to_user(to, &out, offsetof(typeof(out), self) + size) ? -EFAULT : 0;
}

/* The set that current is most likely to mean, or NULL. */
static struct taskpmu_set *choose_set(void)
{
	struct taskpmu_set *set, *joined = NULL, *watching = NULL;
	const struct taskpmu_record *record;
	const struct taskpmu_user *user;
	u64 latest = 0;

	taskpmu_for_each_set(set) {
		record = taskpmu_record_find(set, current);
		if (record && READ_ONCE(record->watches))
			watching = set;
		list_for_each_entry(user, &set->users, link) {
			if (user->pid == task_tgid(current) && user->joined_ns >= latest) {
				latest = user->joined_ns;
				joined = set;
			}
		}
	}
	return joined ?: watching ?: taskpmu_set_main();
}

static int self_open(struct inode *inode, struct file *file)
{
	struct self_file *state = kzalloc(sizeof(*state), GFP_KERNEL_ACCOUNT);
	struct taskpmu_set *set;

	if (!state)
		return -ENOMEM;
	if (taskpmu_set_lock_killable()) {
		kfree(state);
		return -EINTR;
	}
	set = choose_set();
	state->set_id = set ? set->id : 0;
	taskpmu_set_unlock();

	state->privileged = perfmon_capable();
	file->private_data = state;
	return nonseekable_open(inode, file);
}

static vm_fault_t self_fault(struct vm_fault *vmf)
{
	const struct self_file *state = vmf->vma->vm_file->private_data;

	if (vmf->pgoff)
		return VM_FAULT_SIGBUS;
	vmf->page = state->page;
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct self_vm_ops = { .fault = self_fault };

/* The module never reads the page, so a mapping that is made writable harms only its owner. */
static int self_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct self_file *state = file->private_data;
	struct page *page;

	if (vma->vm_pgoff || vma_pages(vma) != 1 || vma->vm_flags & VM_WRITE)
		return -EINVAL;
	page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	if (!page)
		return -ENOMEM;
	if (cmpxchg(&state->page, NULL, page))
		put_page(page);
	vma->vm_ops = &self_vm_ops;
	return 0;
}

static int self_release(struct inode *inode, struct file *file)
{
	struct self_file *state = file->private_data;

	if (atomic_read(&state->hooked)) {
		taskpmu_lease_forget(page_address(state->page));
		taskpmu_lease_put_hooks();
	}
	if (state->page)
		put_page(state->page);
	kfree(state);
	return 0;
}

static const struct file_operations self_fops = {
	.owner = THIS_MODULE,
	.open = self_open,
	.mmap = self_mmap,
	.release = self_release,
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
