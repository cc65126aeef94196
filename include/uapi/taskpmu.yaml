# SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note
---
name: taskpmu
protocol: genetlink-legacy
version: 1
uapi-header: linux/taskpmu.h
max-by-define: true
kernel-policy: per-op

doc: |
  Exact performance counts for each task and interrupt source.
  linux/taskpmu.h has the errors, the permissions and the rules of a dump.

definitions:
  - {name: max-events, type: const, value: 16}
  - {name: max-encodings, type: const, value: 4}
  - {name: max-allowed, type: const, value: 64}
  - {name: event-name-size, type: const, value: 64}
  - {name: row-name-size, type: const, value: 64}
  - {name: path-size, type: const, value: 1024}
  - name: gap-time
    type: const
    value: 0x80000000
    doc: In a gap, the bit for time and calls.
  - name: shortage
    type: enum
    entries: [none, limit, quota, pool, memory]
  - name: scope
    type: enum
    entries: [all, command, process, thread]
  - name: by
    type: enum
    entries: [cgroup, user, name, past-name]
  - name: mode
    type: flags
    entries: [user, kernel]
  - name: kind
    type: enum
    entries: [task, irq, vector, ipi, softirq, nmi, idle, untracked, dropped, cpu-tasks,
              cpu-total, withheld, group]
  - name: state
    type: enum
    entries: [live, exiting, exited, moved]
  - name: row-flags
    type: flags
    name-prefix: taskpmu-row-
    entries: [stale, kthread]

attribute-sets:
  - name: taskpmu
    enum-name: taskpmu-attr
    attributes:
      - {name: pad, type: pad}
      - {name: version, type: string, doc: The module's version.}
      - {name: privileged, type: flag, doc: The caller is privileged.}
      - {name: set-id, type: u64, doc: Differs for every set since boot.}
      - {name: start-ns, type: u64, doc: CLOCK_MONOTONIC when the set started.}
      - {name: now-ns, type: u64, doc: CLOCK_MONOTONIC at the dump's snapshot.}
      - {name: event, type: nest, nested-attributes: event, multi-attr: true}
      - {name: cpu, type: u32, multi-attr: true, doc: Count only on these CPUs.}
      - {name: join, type: flag, doc: Never start a set.}
      - {name: keep, type: flag, doc: The set runs until stop.}
      - {name: share, type: flag, doc: Unprivileged callers may use the set.}
      - {name: direct, type: flag, doc: Every CPU reads its counters directly.}
      - {name: nr-users, type: u32, doc: Sockets and modules that use the set.}
      - {name: user, type: nest, nested-attributes: user, multi-attr: true}
      - {name: nr-tasks, type: u32, doc: Task records in use.}
      - {name: max-tasks, type: u32, doc: The limit of task records.}
      - {name: nr-exited, type: u32, doc: Exited tasks that a kept set retains.}
      - {name: max-exited, type: u32, doc: The limit of each queue.}
      - {name: task-bytes, type: u32, doc: The size of one task record.}
      - {name: nr-untracked, type: u64, doc: Tasks that found no record.}
      - {name: nr-withheld, type: u64, doc: Watched tasks that the caller may not see.}
      - {name: untraced, type: string, doc: Interrupts that have no hook.}
      - {name: scope, type: u32, enum: scope}
      - {name: pid, type: u32, doc: In the caller's pid namespace.}
      - {name: no-ipi, type: flag, doc: Interrupt no CPU.}
      - {name: exited-only, type: flag, doc: Only drain the queue of final rows.}
      - {name: row, type: nest, nested-attributes: row}
      - {name: gap, type: u32, doc: Gap bits that hold for every row of the set.}
      - {name: keep-ns, type: u64, doc: CLOCK_MONOTONIC since which the set is kept.}
      - {name: origin, type: flag, doc: The totals at keep-ns.}
      - {name: shortage, type: u32, enum: shortage, doc: Why a task found no record.}
      - name: allow
        type: nest
        nested-attributes: event
        multi-attr: true
        doc: Events that the unprivileged may add.
      - {name: split, type: flag, doc: Give tasks in parts by cgroup and user.}
      - {name: wait, type: flag, doc: Queue for counters.}
      - {name: reserve, type: flag, doc: Hold the free counters for this process.}
      - {name: by, type: u32, enum: by, doc: Give groups in place of tasks.}
      - {name: nr-unsplit, type: u64, doc: Rises when the end of a part is missed or lost.}
      - {name: max-events, type: u32, doc: The most events that the set can have.}
      - {name: max-groups, type: u32, doc: The most totals for each value of by.}
      - {name: cpu-list, type: string, doc: A holder's CPUs. Absent means all.}
      - {name: eviction, type: flag, doc: The caller allows for evicted tasks.}
      - {name: watched-only, type: flag, doc: The caller needs only the tasks that it watches.}

  - name: event
    enum-name: taskpmu-event-attr
    attributes:
      - name: name
        type: string
        checks: {max-len: event-name-size - 1}
        doc: A label for other clients.
      - {name: modes, type: u32, enum: mode}
      - name: encoding
        type: nest
        nested-attributes: encoding
        multi-attr: true
        doc: One for each type of core.
      - {name: index, type: u32, doc: The event's place in a tally.}
      - {name: nr-missing, type: u32, doc: Counted CPUs that lack the event.}
      - {name: kept, type: flag, doc: The event is counted until stop.}

  - name: encoding
    enum-name: taskpmu-encoding-attr
    doc: The fields of struct perf_event_attr with these names.
    attributes:
      - {name: pad, type: pad}
      - {name: type, type: u32}
      - {name: config, type: u64}
      - {name: config1, type: u64}
      - {name: config2, type: u64}

  - name: user
    enum-name: taskpmu-user-attr
    attributes:
      - {name: pid, type: u32}
      - {name: name, type: string}
      - {name: uid, type: u32}

  - name: row
    enum-name: taskpmu-row-attr
    attributes:
      - {name: pad, type: pad}
      - {name: kind, type: u32, enum: kind}
      - {name: id, type: u64, doc: A task's serial number or an interrupt's number.}
      - {name: parent, type: u64, doc: The id of the thread that created the task.}
      - {name: pid, type: u32}
      - {name: tid, type: u32}
      - {name: ppid, type: u32}
      - {name: name, type: string, doc: Any bytes but NUL.}
      - {name: cpu, type: u32}
      - {name: state, type: u32, enum: state}
      - {name: flags, type: u32, enum: row-flags}
      - {name: faults, type: u64}
      - {name: own, type: nest, nested-attributes: tally, doc: What the row consumed.}
      - {name: hardirq, type: nest, nested-attributes: tally, doc: Interrupts that hit it.}
      - {name: softirq, type: nest, nested-attributes: tally, doc: Softirqs that hit it.}
      - {name: nmi, type: nest, nested-attributes: tally, doc: NMIs that hit it.}
      - {name: preemptions, type: u64, doc: Switches that an interrupt forced.}
      - {name: part, type: u32, doc: Rises with each part of a task.}
      - {name: uid, type: u32, doc: The real user ID.}
      - {name: cgroup, type: string, doc: The path in the caller's cgroup namespace.}
      - {name: migrations, type: u64, doc: Moves to another CPU.}
      - {name: kernel-hits, type: u64, doc: Hard interrupts in kernel mode; x86 only.}

  - name: tally
    enum-name: taskpmu-tally-attr
    attributes:
      - {name: pad, type: pad}
      - {name: time-ns, type: u64}
      - {name: calls, type: u64, doc: An interrupt's calls or a task's switches.}
      - {name: counts, type: binary, sub-type: u64, doc: One for each event by index.}
      - {name: gap, type: u32, doc: A bit for each count that is not exact.}
      - {name: partial, type: u32, doc: A bit for each event that some CPU lacks.}
      - {name: nr-gaps, type: u32, doc: Changes with each new cause for gap.}
      - {name: nr-partials, type: u32, doc: Changes with each new cause for partial.}

operations:
  enum-name: taskpmu-cmd
  list:
    - name: status
      doc: Describe the module and a set. Anyone may ask.
      attribute-set: taskpmu
      do:
        reply: &status
          attributes: [version, privileged, max-tasks, max-exited, untraced, set-id, start-ns,
                       event, cpu, keep, share, direct, nr-users, user, nr-tasks, nr-exited,
                       nr-untracked, task-bytes, keep-ns, shortage, allow, max-events, max-groups]
    - name: start
      doc: Use the set for some CPUs and count these events, until the socket is closed.
      attribute-set: taskpmu
      do:
        request:
          attributes: [event, cpu, join, keep, share, allow, split, wait, reserve, watched-only]
        reply: *status
    - name: stop
      doc: Undo keep and share.
      attribute-set: taskpmu
      do:
        reply: *status
    - name: watch
      doc: Choose the tasks that dumps cover, and queue their final rows.
      attribute-set: taskpmu
      do:
        request:
          attributes: [scope, pid]
    - name: get
      doc: Read one thread's totals.
      attribute-set: taskpmu
      do:
        request:
          attributes: [pid]
        reply:
          attributes: [row]
    - name: dump
      doc: Read one snapshot. The first message describes it, and each other has a row.
      attribute-set: taskpmu
      dump:
        request:
          attributes: [no-ipi, exited-only, origin, by, eviction]
        reply:
          attributes: [set-id, now-ns, nr-untracked, nr-withheld, gap, row, shortage, nr-unsplit]
    - name: exited
      doc: Sent to a watching socket when its queue should be drained.
      attribute-set: taskpmu
      event:
        attributes: []
    - name: holders
      doc: List who has counters and who waits for some. Anyone may ask.
      attribute-set: taskpmu
      dump:
        reply:
          attributes: [set-id, cpu-list, event, keep, wait, reserve, user]
