// SPDX-License-Identifier: GPL-2.0-only
/* Finding and naming buckets. Runs in interrupts, so nothing is allocated. */
#include "bucket.h"

/* The kernel's own table is not exported. */
static const char *const softirq_names[NR_SOFTIRQS] = {
	[HI_SOFTIRQ]		= "HI",
	[TIMER_SOFTIRQ]		= "TIMER",
	[NET_TX_SOFTIRQ]	= "NET_TX",
	[NET_RX_SOFTIRQ]	= "NET_RX",
	[BLOCK_SOFTIRQ]		= "BLOCK",
	[IRQ_POLL_SOFTIRQ]	= "IRQ_POLL",
	[TASKLET_SOFTIRQ]	= "TASKLET",
	[SCHED_SOFTIRQ]		= "SCHED",
	[HRTIMER_SOFTIRQ]	= "HRTIMER",
	[RCU_SOFTIRQ]		= "RCU",
};

static struct taskpmu_bucket *use(struct taskpmu_buckets *buckets, struct taskpmu_bucket *bucket,
				  u8 kind, unsigned int id, const char *name)
{
	if (bucket->used)
		return bucket;

	bucket->used = true;
	bucket->index = bucket - buckets->at;
	bucket->id = id;
	bucket->kind = kind;
	if (kind == TASKPMU_KIND_SOFTIRQ)
		bucket->class = TASKPMU_SOFTIRQ;
	else if (kind == TASKPMU_KIND_NMI)
		bucket->class = TASKPMU_NMI;
	else
		bucket->class = TASKPMU_HARDIRQ;
	strscpy(bucket->name, name ?: "", sizeof(bucket->name));

	bucket->next_used = buckets->used;
	/* Pairs with taskpmu_for_each_bucket(). */
	smp_store_release(&buckets->used, bucket);
	return bucket;
}

static bool list_has(const char *list, const char *name)
{
	size_t len = strlen(name);

	for (;; list++) {
		if (!strncmp(list, name, len) && (!list[len] || list[len] == ','))
			return true;
		list = strchr(list, ',');
		if (!list)
			return false;
	}
}

/* A line may be shared, or pass from one driver to another. */
static void add_name(struct taskpmu_bucket *bucket, const char *name)
{
	size_t len = strlen(bucket->name);

	bucket->last_name = name;
	if (len + 2 >= sizeof(bucket->name) || list_has(bucket->name, name))
		return;
	if (len)
		bucket->name[len++] = ',';
	strscpy(bucket->name + len, name, sizeof(bucket->name) - len);
}

struct taskpmu_bucket *taskpmu_bucket_line(struct taskpmu_buckets *buckets, unsigned int irq,
					   const char *name)
{
	struct taskpmu_bucket *bucket;
	unsigned int i;

	for (i = 0; i < TASKPMU_NR_LINES; i++) {
		bucket = taskpmu_bucket_line_home(buckets, irq + i);
		if (!bucket->used)
			use(buckets, bucket, TASKPMU_KIND_IRQ, irq, "");
		if (bucket->id != irq)
			continue;
		if (bucket->kind == TASKPMU_KIND_IRQ && name && name != bucket->last_name)
			add_name(bucket, name);
		return bucket;
	}
	return use(buckets, &buckets->at[TASKPMU_BUCKET_OTHER], TASKPMU_KIND_IRQ, 0, "other lines");
}

struct taskpmu_bucket *taskpmu_bucket_vector(struct taskpmu_buckets *buckets, unsigned int vector)
{
	struct taskpmu_bucket *bucket;
	const char *name;
	bool ipi;

	/* A device vector comes here only as a spurious interrupt. */
	if (vector <= U8_MAX - TASKPMU_ARCH_NR_VECTORS)
		vector = U8_MAX;
	bucket = taskpmu_bucket_vector_home(buckets, vector);
	if (bucket->used)
		return bucket;

	name = taskpmu_arch_vector(vector, &ipi);
	return use(buckets, bucket, ipi ? TASKPMU_KIND_IPI : TASKPMU_KIND_VECTOR, vector, name);
}

struct taskpmu_bucket *taskpmu_bucket_softirq(struct taskpmu_buckets *buckets, unsigned int nr)
{
	return use(buckets, taskpmu_bucket_softirq_home(buckets, nr), TASKPMU_KIND_SOFTIRQ, nr,
		   softirq_names[nr]);
}

struct taskpmu_bucket *taskpmu_bucket_nmi(struct taskpmu_buckets *buckets)
{
	return use(buckets, &buckets->at[TASKPMU_BUCKET_NMI], TASKPMU_KIND_NMI, 0, "NMI");
}

void taskpmu_bucket_make_ipi(struct taskpmu_bucket *bucket, const char *name)
{
	if (!bucket->used || bucket->index >= TASKPMU_NR_LINES)
		return;
	bucket->kind = TASKPMU_KIND_IPI;
	strscpy(bucket->name, name, sizeof(bucket->name));
}
