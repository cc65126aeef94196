# SPDX-License-Identifier: GPL-2.0-only
"""Put something into the download cache and print where it is."""

import argparse

from . import host, kernel, userland


def fetch() -> int:
    parser = argparse.ArgumentParser(prog="tests/vm/fetch", description=__doc__)
    parser.add_argument("what", choices=["kernel-tools", "source", "sysroot", "built-in",
                                         "prometheus", "latest-tables", *userland.PERFS,
                                         *kernel.NAMES],
                        help="for a kernel, the folder to use as KERNELDIR is printed")
    parser.add_argument("--arch", choices=host.ARCHES, default="arm64")
    options = parser.parse_args()
    if options.what == "kernel-tools":
        print(kernel.tools())
    elif options.what == "source":
        print(kernel.source())
    elif options.what == "sysroot":
        print(userland.sysroot(host.ARCHES[options.arch]))
    elif options.what == "prometheus":
        print(userland.prometheus())
    elif options.what == "latest-tables":
        print(kernel.latest_tables())
    elif options.what in userland.PERFS:
        print(userland.newer_perf(host.HOST_ARCH, options.what) / "perf")
    elif options.what == "built-in":
        host.install("vm")
        print(kernel.built_in_kernel(host.ARCHES[options.arch]))
    else:
        host.install("vm")
        print(kernel.find(options.what, host.ARCHES[options.arch]).tree)
    return 0


if __name__ == "__main__":
    host.main(fetch)
