# SPDX-License-Identifier: GPL-2.0-only
"""The checks of ynl.sh. The client raises an error on any attribute that the spec lacks."""

import errno
import os
import signal
import socket
import sys

sys.path.insert(0, "/usr/share/linux/tools/net/ynl")
from lib import NlError, YnlFamily  # noqa: E402

SPEC = "/src/include/uapi/taskpmu.yaml"
INSTRUCTIONS = [{"type": 0, "config": 1}]
results = []


def check(name, got, wanted):
    results.append(got == wanted)
    if got != wanted:
        print(f"# got {got!r}, wanted {wanted!r}")
    print(f"{'ok' if got == wanted else 'not ok'} {len(results)} {name}")


def call(op, **request):
    """Make a request, and note the attributes that the spec does not list for it."""
    how = "dump" if op == "dump" else "do"
    request = {key.replace("_", "-"): value for key, value in request.items()}
    reply = ynl._op(op, request, dump=how == "dump")
    listed = ynl.ops[op][how].get("reply", {}).get("attributes", [])
    for message in reply if how == "dump" else [reply or {}]:
        unlisted.update(set(message) - set(listed))
    return reply


def refusal(op, **request):
    try:
        call(op, **request)
    except NlError as error:
        return error.error, error.nl_msg.extack.get("bad-attr")
    return None


def stopped_child(*command):
    pid = os.fork()
    if not pid:
        os.kill(os.getpid(), signal.SIGSTOP)
        os.execvp(command[0], command)
    os.waitpid(pid, os.WUNTRACED)
    return pid


with open("/sys/module/taskpmu/parameters/max_exited", "w") as file:
    file.write("4")
# The host validates the spec, which takes long under emulation.
ynl = YnlFamily(SPEC, schema="")
unlisted = set()

status = call("status")
check("status", (status["privileged"], status["max-exited"], "set-id" in status), (True, 4, False))
check("an error names the attribute at fault", refusal("start", share=True),
      (errno.EINVAL, ".share"))

events = [{"name": mode, "modes": mode, "encoding": INSTRUCTIONS} for mode in ("kernel", "user")]
started = call("start", event=events, keep=True)
check("start", [(event["name"], event["modes"], event["index"]) for event in started["event"]],
      [("kernel", {"kernel"}, 1), ("user", {"user"}, 0)])
check("it lists this user", [user["pid"] for user in started["user"]], [os.getpid()])

rows = [message["row"] for message in call("dump")[1:]]
total, = (row["own"]["counts"] for row in rows if row["kind"] == "cpu-total")
parts = [row["own"]["counts"] for row in rows if not row["kind"].startswith("cpu-")]
check("a dump balances", [sum(column) for column in zip(*parts)], total)
check("flags", [row["flags"] for row in rows if row.get("name") == "kthreadd"], [{"kthread"}])
check("a quiet dump", {"stale"} in (m["row"].get("flags") for m in call("dump", no_ipi=True)[1:]),
      True)

child = stopped_child("loop", "20000000")
check("get", call("get", pid=child)["row"]["ppid"], os.getpid())
call("watch", scope="command", pid=child)
os.kill(child, signal.SIGCONT)
os.waitpid(child, 0)
while not ynl.async_msg_queue:
    ynl.sock.recv(1, socket.MSG_PEEK)
    ynl.check_ntf()
check("the notification", ynl.async_msg_queue[0]["name"], "exited")
header, final = call("dump", exited_only=True)
row = final["row"]
check("the final row is exact", (header["set-id"], row["state"], row["own"]["counts"][0]),
      (started["set-id"], "exited", 20000000))
check("and has the interrupts that hit it", row["hardirq"]["calls"] > 0, True)

check("stop", "keep" in call("stop"), False)
check("the spec lists every attribute of these replies", unlisted, set())
print(f"1..{len(results)}")
sys.exit(not all(results))
