// SPDX-License-Identifier: GPL-2.0-only
/* Sites: the instructions that a descriptor probes, in the processes that a socket watches. */
#include "call.h"

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/net.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>

#include "client.h"
#include "site.h"

#define ENTRY_ROLES  (TASKPMU_SITE_ENTRY | TASKPMU_SITE_LOOPS | TASKPMU_SITE_RETURN_PROBE)
#define ARMING_ROLES (TASKPMU_SITE_RETURN_PROBE | TASKPMU_SITE_TAIL_CALL)

struct sites {
	/* A reference. A privileged client, its watch and its set last as long as their socket. */
	struct socket *socket;
	struct taskpmu_calls calls;

	struct mutex mutex; /* for the rest; outside the locks of uprobes */
	struct task_struct *adder;
	unsigned int nr;
	DECLARE_HASHTABLE(table, 8);
};

struct site {
	struct hlist_node hash;
	struct sites *sites;
	struct file *file; /* a reference, which denies writes: they would move the instructions */
	struct taskpmu_uprobe uprobe;
	struct taskpmu_meaning meaning;
};

static struct site *site_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct site, uprobe.consumer);
}

/* A command is mapped before its exec has it watched. */
static bool wants_task(const struct taskpmu_watch *watch, struct task_struct *task)
{
	const struct taskpmu_record *record;
	bool wanted;

	preempt_disable();
	record = taskpmu_record_find(watch->reader->set, task);
	wanted = record &&
		 (taskpmu_watch_covers(watch, record) || record->serial == READ_ONCE(watch->root));
	preempt_enable();
	return wanted;
}

/* In doubt it does, as for a fork that is under way. The first hit takes a needless probe out. */
static bool wants_mm(const struct taskpmu_watch *watch, struct mm_struct *mm)
{
	struct task_struct *process, *task;
	bool wanted = false, known = false;
	struct mm_struct *its;

	if (mm == current->mm) {
		wanted = wants_task(watch, current);
		if (wanted || atomic_read(&mm->mm_users) == 1)
			return wanted;
	}

	rcu_read_lock();
	for_each_process(process) {
		its = READ_ONCE(process->mm);
		if (its && its != mm)
			continue;
		taskpmu_for_each_thread(process, task) {
			if (READ_ONCE(task->mm) != mm)
				continue;
			known = true;
			wanted = READ_ONCE(task->__state) & TASK_NEW || wants_task(watch, task);
			if (wanted)
				goto out;
		}
	}
out:
	rcu_read_unlock();
	return wanted || !known;
}

/* The kernel examines an instruction only once it has a mapping to put the probe in. */
static bool filter(struct uprobe_consumer *consumer, TASKPMU_FILTER_PARAMETERS(mm))
{
	struct sites *sites = site_of(consumer)->sites;

	return (READ_ONCE(sites->adder) == current && mm == current->mm) ||
	       wants_mm(sites->calls.watch, mm);
}

static int on_hit(struct uprobe_consumer *consumer, TASKPMU_HANDLER_PARAMETERS(regs))
{
	struct site *site = site_of(consumer);
	struct taskpmu_calls *calls = &site->sites->calls;

	if (taskpmu_call_hit(calls, &site->meaning, regs))
		return 0;
	/* Only a watch of threads leaves out some of those that share their memory. */
	if (calls->watch->scope != TASKPMU_SCOPE_THREAD || !wants_mm(calls->watch, current->mm))
		return UPROBE_HANDLER_REMOVE;
	taskpmu_call_disturb_others(calls);
	return 0;
}

static int on_return(struct uprobe_consumer *consumer, unsigned long function,
		     TASKPMU_HANDLER_PARAMETERS(regs))
{
	struct site *site = site_of(consumer);

	taskpmu_call_returned(&site->sites->calls, &site->meaning, regs);
	return 0;
}

static int add_roles(struct taskpmu_meaning *meaning, const struct taskpmu_site *request)
{
	if (meaning->roles & request->roles & TASKPMU_SITE_ENTRY)
		return -EEXIST;
	/* The kernel is told once whether to set return probes. */
	if (meaning->roles && request->roles & ARMING_ROLES && !(meaning->roles & ARMING_ROLES))
		return -EEXIST;

	if (request->roles & TASKPMU_SITE_ENTRY) {
		meaning->begins = request->function;
		meaning->lead = request->lead;
	} else if (meaning->roles & TASKPMU_EXIT_ROLES && meaning->ends != request->function) {
		WRITE_ONCE(meaning->ends, TASKPMU_SHARED_EXIT);
	} else {
		WRITE_ONCE(meaning->ends, request->function);
	}
	/* Pairs with taskpmu_call_hit(). */
	smp_store_release(&meaning->roles, meaning->roles | request->roles);
	return 0;
}

static int attach(struct site *site)
{
	int err = deny_write_access(site->file);

	if (err)
		return err;
	WRITE_ONCE(site->sites->adder, current);
	err = taskpmu_compat_uprobe_register(&site->uprobe);
	WRITE_ONCE(site->sites->adder, NULL);
	if (!err)
		return 0;
	allow_write_access(site->file);
	/* Each architecture has its own words for an instruction that it refuses. */
	return err == -ENOTSUPP || err == -EOPNOTSUPP || err == -EINVAL ? -ENOEXEC : err;
}

static int add_to_file(struct sites *sites, struct file *file, const struct taskpmu_site *request)
{
	/* Under overlayfs, mappings are of the file in the layer. */
	struct inode *inode = d_real_inode(file->f_path.dentry);
	struct site *site;
	int err;

	lockdep_assert_held(&sites->mutex);
	if (!S_ISREG(inode->i_mode) || !(file->f_mode & FMODE_READ))
		return -EBADF;
	if (request->offset >= i_size_read(inode))
		return -ERANGE;
	hash_for_each_possible(sites->table, site, hash, request->offset)
		if (site->uprobe.inode == inode && site->uprobe.offset == request->offset)
			return add_roles(&site->meaning, request);
	if (sites->nr == TASKPMU_MAX_SITES)
		return -E2BIG;

	site = kzalloc(sizeof(*site), GFP_KERNEL_ACCOUNT);
	if (!site)
		return -ENOMEM;
	site->sites = sites;
	site->file = file;
	site->uprobe.inode = inode;
	site->uprobe.offset = request->offset;
	site->uprobe.consumer.filter = filter;
	site->uprobe.consumer.handler = on_hit;
	if (request->roles & ARMING_ROLES)
		site->uprobe.consumer.ret_handler = on_return;
	site->meaning.insn = request->insn;
	add_roles(&site->meaning, request);

	err = attach(site);
	if (err) {
		kfree(site);
		return err;
	}
	get_file(file);
	ihold(inode);
	hash_add(sites->table, &site->hash, request->offset);
	sites->nr++;
	return 0;
}

static bool is_valid(const struct taskpmu_site *request)
{
	if (request->function >= TASKPMU_MAX_FUNCTIONS || request->insn >= TASKPMU_NR_INSNS ||
	    request->reserved)
		return false;
	if (request->roles & TASKPMU_SITE_ENTRY)
		return !(request->roles & ~ENTRY_ROLES);
	return hweight32(request->roles) == 1 && request->roles & TASKPMU_EXIT_ROLES;
}

static int add_site(struct sites *sites, const struct taskpmu_site __user *arg)
{
	struct taskpmu_site request;
	struct file *file;
	int err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	if (!is_valid(&request))
		return -EINVAL;
	file = fget(request.fd);
	if (!file)
		return -EBADF;

	err = mutex_lock_killable(&sites->mutex);
	if (!err) {
		err = add_to_file(sites, file, &request);
		mutex_unlock(&sites->mutex);
	}
	fput(file);
	return err;
}

static int read_calls(struct taskpmu_calls *calls, struct taskpmu_call_read __user *arg)
{
	struct taskpmu_call_row __user *to;
	struct taskpmu_call_read request;
	struct taskpmu_call_row row;
	unsigned long index;
	unsigned int i;

	if (copy_from_user(&request, arg, sizeof(request)))
		return -EFAULT;
	to = u64_to_user_ptr(request.rows);
	index = request.next;
	for (i = 0; i < request.nr_rows && taskpmu_call_read(calls, &index, &row); i++) {
		if (copy_to_user(to++, &row, sizeof(row)))
			return -EFAULT;
		cond_resched();
	}
	request.nr_rows = i;
	request.next = index;
	for (i = 0; i < TASKPMU_NR_CALL_FAULTS; i++)
		request.faults[i] = atomic64_read(&calls->faults[i]);
	return copy_to_user(arg, &request, sizeof(request)) ? -EFAULT : 0;
}

static long sites_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct sites *sites = file->private_data;

	switch (cmd) {
	case TASKPMU_IOC_ADD_SITE:
		return add_site(sites, (void __user *)arg);
	case TASKPMU_IOC_READ_CALLS:
		return read_calls(&sites->calls, (void __user *)arg);
	default:
		return -ENOTTY;
	}
}

static void destroy(struct sites *sites)
{
	struct hlist_node *next;
	struct site *site;
	unsigned int i;

	hash_for_each(sites->table, i, site, hash) {
		taskpmu_compat_uprobe_unregister(&site->uprobe);
		cond_resched();
	}
	taskpmu_compat_uprobe_sync();
	hash_for_each_safe(sites->table, i, next, site, hash) {
		iput(site->uprobe.inode);
		allow_write_access(site->file);
		fput(site->file);
		kfree(site);
	}
	taskpmu_call_stop(&sites->calls);
	sockfd_put(sites->socket);
	mutex_destroy(&sites->mutex);
	kfree(sites);
}

static int sites_release(struct inode *inode, struct file *file)
{
	destroy(file->private_data);
	return 0;
}

static const struct file_operations sites_fops = {
	.owner = THIS_MODULE,
	.release = sites_release,
	.unlocked_ioctl = sites_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static const struct taskpmu_watch *watch_of(const struct socket *socket, u32 *slots)
{
	const struct taskpmu_client *client;
	const struct taskpmu_watch *watch;

	if (taskpmu_set_lock_killable())
		return ERR_PTR(-EINTR);
	client = taskpmu_client_of(socket->sk);
	if (!client)
		watch = ERR_PTR(-ENOTCONN);
	else if (!client->reader.privileged)
		watch = ERR_PTR(-EPERM);
	else if (taskpmu_watch_is_all(client->user.watch))
		watch = ERR_PTR(-EINVAL);
	else
		watch = client->user.watch;
	*slots = client ? client->user.slots : 0;
	taskpmu_set_unlock();
	return watch;
}

static struct sites *create(struct socket *socket)
{
	const struct taskpmu_watch *watch;
	struct sites *sites;
	u32 slots;
	int err;

	watch = watch_of(socket, &slots);
	if (IS_ERR(watch))
		return ERR_CAST(watch);
	sites = kzalloc(sizeof(*sites), GFP_KERNEL_ACCOUNT);
	if (!sites)
		return ERR_PTR(-ENOMEM);
	sites->socket = socket;
	sites->calls.slots = slots;
	mutex_init(&sites->mutex);
	hash_init(sites->table);
	err = taskpmu_call_start(&sites->calls, watch);
	if (!err)
		return sites;
	kfree(sites);
	return ERR_PTR(err);
}

/* As for perf's uprobes: one inside an instruction would corrupt the process. */
int taskpmu_site_open(const s32 __user *arg)
{
	struct socket *socket;
	struct sites *sites;
	int fd, err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (get_user(fd, arg))
		return -EFAULT;
	socket = sockfd_lookup(fd, &err);
	if (!socket)
		return err;
	sites = create(socket);
	if (IS_ERR(sites)) {
		sockfd_put(socket);
		return PTR_ERR(sites);
	}
	fd = anon_inode_getfd("[taskpmu-functions]", &sites_fops, sites, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		destroy(sites);
	return fd;
}
