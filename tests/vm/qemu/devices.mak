# SPDX-License-Identifier: GPL-2.0-only
# The devices that a guest uses.
CONFIG_I440FX=y
CONFIG_IVSHMEM_DEVICE=y
CONFIG_HPET=y
