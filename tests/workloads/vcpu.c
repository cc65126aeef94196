// SPDX-License-Identifier: GPL-2.0-only
// arch: arm64
/* Usage: vcpu. Runs a KVM guest that spins, until a signal ends it. */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define BRANCH_TO_SELF 0x14000000
#define MEMORY_SIZE    65536

static int must(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

int main(void)
{
	uint32_t *code = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region memory = { .memory_size = MEMORY_SIZE,
						      .userspace_addr = (uintptr_t)code };
	int kvm = must(open("/dev/kvm", O_RDWR), "/dev/kvm");
	int vm = must(ioctl(kvm, KVM_CREATE_VM, 0), "KVM_CREATE_VM");
	int vcpu = must(ioctl(vm, KVM_CREATE_VCPU, 0), "KVM_CREATE_VCPU");
	struct kvm_vcpu_init init;

	if (code == MAP_FAILED)
		err(1, "mmap");
	code[0] = BRANCH_TO_SELF;
	must(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &memory), "KVM_SET_USER_MEMORY_REGION");
	must(ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init), "KVM_ARM_PREFERRED_TARGET");
	must(ioctl(vcpu, KVM_ARM_VCPU_INIT, &init), "KVM_ARM_VCPU_INIT");
	must(ioctl(vcpu, KVM_RUN, 0), "KVM_RUN");
	errx(1, "the guest has stopped");
}
