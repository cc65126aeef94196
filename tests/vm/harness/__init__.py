# SPDX-License-Identifier: GPL-2.0-only
"""Build and boot the QEMU guests, and run the tests in them."""
