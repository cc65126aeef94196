# SPDX-License-Identifier: GPL-2.0-only
"""Print the folder under a prefix in which this Python looks for modules."""

import site
import sys
import sysconfig

prefix = sys.argv[1].rstrip("/")
searched = [path for path in site.getsitepackages() if path.startswith(f"{prefix}/lib")]
print(searched[0] if searched else sysconfig.get_path("purelib", "posix_prefix", {"base": prefix}))
