/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reading counters without a system call, under the leases of <linux/taskpmu.h>.
 *
 * Each read here takes the same number of instructions whatever the counter, since
 * markers and the users of meters subtract what a read costs.
 */
#ifndef LIB_LEASE_H
#define LIB_LEASE_H

#include <linux/taskpmu.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

#pragma GCC visibility push(hidden)

#define LEASE_VARIABLE "TASKPMU_SELF_READ"

enum lease_obstacle {
	LEASE_POSSIBLE,
	LEASE_KERNEL_EVENTS,
	LEASE_MISSING_EVENTS,
	LEASE_UNWANTED,
	LEASE_POLICY,
	LEASE_OLD_MODULE,
	LEASE_OLD_KERNEL,
	LEASE_PERF_FORBIDDEN,
	LEASE_PERF_FAILED,
	LEASE_INDIRECT,
	LEASE_NO_FTRACE,
	LEASE_METERS,
};

/* What the leases of one descriptor need. Threads share it. */
struct lessor {
	const uint64_t *words; /* NULL if there are no leases */
	int device;
	uint32_t slots; /* that a lease must have; never none */
	unsigned int nr_pmus;
	uint32_t pmus[TASKPMU_MAX_ENCODINGS];
};

/* The perf events for whose sake a thread may read counters. A fork does not inherit them. */
struct lease_access {
	unsigned int nr_pages;
	void *pages[TASKPMU_MAX_ENCODINGS];
};

/*
 * @index has the places of the events. All must count user mode alone, and on every CPU: a
 * thread can be moved in the middle of a read, and where nothing counts it has no access.
 */
enum lease_obstacle taskpmu_lessor_open(struct lessor *lessor, int device, const uint32_t *index,
					unsigned int nr_events);
void taskpmu_lessor_close(struct lessor *lessor);

/* These are safe in a signal handler. Opening does nothing to @access that is open. */
enum lease_obstacle taskpmu_lease_open_access(const struct lessor *lessor,
					      struct lease_access *access);
void taskpmu_lease_close_access(struct lease_access *access);
enum lease_obstacle taskpmu_lease_take(const struct lessor *lessor, struct taskpmu_lease *lease);

/* Both are constants. */
void taskpmu_lease_explain(enum lease_obstacle obstacle, const char **cause, const char **fix);

#ifdef __aarch64__
/* The counter's number is part of the instruction, so there is a routine for each. */
#ifdef __ARM_FEATURE_BTI_DEFAULT
#define LEASE_ROUTINE_SIZE 16
#else
#define LEASE_ROUTINE_SIZE 8
#endif
extern const char taskpmu_lease_routines[32][LEASE_ROUTINE_SIZE];
#endif

#pragma GCC visibility pop

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE uint64_t lease_word(const uint64_t *word)
{
	return *(const volatile uint64_t *)word;
}

/* The module writes the word on this CPU, so only the compiler needs to keep the order. */
ALWAYS_INLINE bool lease_holds(const uint64_t *word, uint64_t token)
{
	uint64_t value;

	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	value = lease_word(word);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return __builtin_expect(value == token, true);
}

/* Whether it was granted, and for all of the events. */
ALWAYS_INLINE bool lease_serves(const struct lessor *lessor, const struct taskpmu_lease *lease)
{
	return !(lessor->slots & ~lease->slots);
}

ALWAYS_INLINE uint64_t lease_ns(const struct taskpmu_lease *lease, uint64_t ticks)
{
	return (__uint128_t)ticks * lease->tick_ns >> 32;
}

/* The thread's total, when the clock reads @clock. */
ALWAYS_INLINE uint64_t lease_time(const struct taskpmu_lease *lease, uint64_t clock)
{
	return lease_ns(lease, lease->ticks + clock - lease->clock);
}

/* The thread's total in @slot, when its counter reads @raw. */
ALWAYS_INLINE uint64_t lease_count(const struct taskpmu_lease *lease, size_t slot, uint64_t raw)
{
	return lease->read.self.count[slot] + ((raw - lease->raw[slot]) & lease->mask);
}

/*
 * lease_clock() is a clock of any rate, whose read has no loop and no system call.
 *
 * lease_read() takes the result of lease_selector(). User-mode counters move with the
 * code that reads them, so each read has a barrier: all before it has retired.
 *
 * lease_renew_if() makes the ioctl or not, in as many instructions and branches. It
 * returns a negative errno if the ioctl failed.
 */
#ifdef __aarch64__
ALWAYS_INLINE uint64_t lease_clock(void)
{
	uint64_t now;

	__asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(now));
	return now;
}

ALWAYS_INLINE uintptr_t lease_selector(uint32_t counter)
{
	return (uintptr_t)taskpmu_lease_routines[counter];
}

ALWAYS_INLINE uint64_t lease_read(uintptr_t selector)
{
	register uint64_t value __asm__("x17");

	__asm__ __volatile__("isb\n\tblr %1" : "=r"(value) : "r"(selector) : "x30");
	return value;
}

ALWAYS_INLINE long lease_renew_if(uint64_t ended, int device, struct taskpmu_lease *lease)
{
	register long result __asm__("x0") = device;
	register unsigned long request __asm__("x1") = TASKPMU_IOC_LEASE;
	register void *argument __asm__("x2") = lease;
	register long number __asm__("x8") = SYS_ioctl;

	/* x30 is then saved before this, and not after, where a fault would end the new lease. */
	__asm__ __volatile__("cbz %1, 1f\n\tsvc 0\n\tb 2f\n"
			     "1:\tnop\n\tb 2f\n"
			     "2:"
			     : "+r"(result)
			     : "r"(ended), "r"(request), "r"(argument), "r"(number)
			     : "x30", "memory");
	return result;
}
#else
ALWAYS_INLINE uint64_t lease_clock(void)
{
	return __builtin_ia32_rdtsc();
}

ALWAYS_INLINE uintptr_t lease_selector(uint32_t counter)
{
	return counter;
}

ALWAYS_INLINE uint64_t lease_read(uintptr_t selector)
{
	uint64_t low, high;

	__asm__ __volatile__("lfence\n\trdpmc" : "=a"(low), "=d"(high) : "c"(selector));
	return high << 32 | low;
}

/* SYSCALL counts as a branch. */
ALWAYS_INLINE long lease_renew_if(uint64_t ended, int device, struct taskpmu_lease *lease)
{
	long result = SYS_ioctl;

	__asm__ __volatile__("test %1, %1\n\tjz 1f\n\tsyscall\n\tjmp 2f\n"
			     "1:\tjmp 3f\n"
			     "3:\tjmp 2f\n"
			     "2:"
			     : "+a"(result)
			     : "r"(ended), "D"(device), "S"(TASKPMU_IOC_LEASE), "d"(lease)
			     : "rcx", "r11", "cc", "memory");
	return result;
}
#endif

#endif
