// SPDX-License-Identifier: GPL-2.0-only
/*
 * Per-task totals in BPF, as cheaply as we know how: a raw tracepoint, the
 * shorter of the two read helpers, unrolled loops and no atomic operation. Totals
 * are in a hash by thread ID, since task storage would vanish when a task exits.
 */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "totals.h"

/* The verifier knows this constant, and removes the code for the other events. */
const volatile __u32 nr_events;

/* Event i of CPU c is at c * TOTALS_EVENTS + i. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} counters SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct totals);
} previous SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 32768);
	__type(key, __u32);
	__type(value, struct totals);
} tasks SEC(".maps");

SEC("raw_tp/sched_switch")
int charge_task(void *context)
{
	__u32 first = bpf_get_smp_processor_id() * TOTALS_EVENTS;
	__u32 tid = bpf_get_current_pid_tgid(), zero = 0, i;
	struct totals *last, *task;

	last = bpf_map_lookup_elem(&previous, &zero);
	task = bpf_map_lookup_elem(&tasks, &tid);
	if (!task) {
		struct totals none = {};

		bpf_map_update_elem(&tasks, &tid, &none, BPF_NOEXIST);
		task = bpf_map_lookup_elem(&tasks, &tid);
	}
	if (!last || !task)
		return 0;

#pragma unroll
	for (i = 0; i < TOTALS_EVENTS; i++) {
		__u64 now;

		if (i >= nr_events)
			break;
		now = bpf_perf_event_read(&counters, first + i);
		task->count[i] += now - last->count[i];
		last->count[i] = now;
	}
	return 0;
}

char program_license[] SEC("license") = "GPL";
