# SPDX-License-Identifier: GPL-2.0-only
"""taskpmu.count() under a shared set of instructions, cycles and instructions:k."""

import itertools
import os
import threading
import time
import warnings

import taskpmu


def raises(kind, text, action):
    try:
        action()
    except kind as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__} that says {text}")


def work(turns):
    with taskpmu.count("instructions") as c:
        # Unlike range(), it allocates nothing, at a cost that would depend on the heap.
        for _ in itertools.repeat(None, turns):
            pass
    return c


def spawn(*argv):
    os.waitpid(os.posix_spawnp(argv[0], argv, os.environ), 0)


with taskpmu.count("instructions") as empty:
    pass
print("an empty block:", empty["INSTR"])
assert empty["instructions"] == empty["INSTR"] == empty.rows[0]["INSTR"] < 500

for _ in range(3):
    with taskpmu.count("instructions") as empty:
        pass
    print("and one that replaces it:", empty["INSTR"])
    assert empty["INSTR"] < 500

with taskpmu.count("cycles", "instructions") as outer:
    with taskpmu.count("instructions") as middle:
        with taskpmu.count() as empty:
            pass
    with taskpmu.count("cycles"):
        pass
print("around empty blocks:", outer["INSTR"], middle["INSTR"], empty["INSTR"])
assert outer["INSTR"] < 6000 and middle["INSTR"] < 3000 and empty["INSTR"] < 500

# Time passes in a system call, and instructions do not.
with taskpmu.count("instructions") as reads:
    for _ in range(200):
        reads._reader.read(reads._last)
print("200 reads:", reads["TIME_NS"] - reads["INSTR"], "ns in the kernel")
assert reads["TIME_NS"] - reads["INSTR"] < 200 * 300, "they are to make no system call"

work(1000)
one, two, three = (work(turns)["INSTR"] for turns in (10000, 20000, 30000))
print("loops:", one, two, three)
assert one > 100000 and abs((three - two) - (two - one)) < 500

with taskpmu.count("instructions") as outer:
    inner = work(10000)
print("around a loop:", outer["INSTR"], inner["INSTR"])
assert abs(outer["INSTR"] - inner["INSTR"]) < 3000

with taskpmu.count("instructions") as outer:
    thread = threading.Thread(target=work, args=(10000,))
    thread.start()
    thread.join()
print("a thread with a block of its own:", outer.rows[1]["INSTR"])
assert 0 < outer.rows[1]["INSTR"] - inner["INSTR"] < 100000

# join() returns before the thread has exited.
while len(os.listdir("/proc/self/task")) > 1:
    time.sleep(0.01)

with taskpmu.count() as tasks:
    spawn("loop", "1000000")
    spawn("loop", "3000000")
    thread = threading.Thread(target=sum, args=(range(10000),))
    thread.start()
    thread.join()
print(tasks)
own, short, long, other = tasks.rows
assert list(own)[:13] == ("KIND ID PID TID PPID NAME CPU STATE FLAGS TIME_NS SWITCHES INTERRUPTS "
                          "FAULTS").split()
assert list(own)[13:] == ["INSTR", "CYCLES", "IPC"], "kernel mode is not for ordinary users"
assert (own["TID"], own["STATE"], own["FLAGS"]) == (os.getpid(), "live", "")
assert (short["NAME"], short["STATE"], short["PPID"]) == ("loop", "exited", os.getpid())
assert abs(long["INSTR"] - short["INSTR"] - 2000000) < 20000
assert other["TID"] == thread.native_id and other["INSTR"] > 100000
assert tasks["INSTR"] == sum(row["INSTR"] for row in tasks.rows)

descriptors = len(os.listdir("/proc/self/fd"))
with taskpmu.count("cycles", "instructions") as outer:
    inner = work(1000)
    raises(RuntimeError, "after the 'with' block", lambda: outer.rows)
    raises(RuntimeError, "in use", outer.__enter__)
assert 0 < outer["INSTR"] - inner["INSTR"] < 500000
raises(KeyError, "was not counted", lambda: inner["cycles"])
raises(taskpmu.Error, "instructions", taskpmu.count("instrucions").__enter__)
raises(taskpmu.Error, "", taskpmu.count("instructions:k").__enter__)

try:
    with taskpmu.count() as failed:
        raise LookupError
except LookupError:
    assert failed["INSTR"] > 0
else:
    raise AssertionError("the exception was swallowed")

with taskpmu.count() as forked:
    pid = os.fork()
    if pid:
        os.waitpid(pid, 0)
if not pid:
    os._exit(0)
assert [row["PID"] for row in forked.rows] == [os.getpid(), pid]
assert len(os.listdir("/proc/self/fd")) == descriptors

(jobs, submit), (results, answer) = os.pipe(), os.pipe()
worker = os.fork()
if not worker:
    os.close(submit)
    while os.read(jobs, 1):
        sum(range(10000))
        os.write(answer, b".")
    os._exit(0)


def delegate(jobs, **options):
    time.sleep(0.05)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with taskpmu.count("instructions", **options) as c:
            for _ in range(jobs):
                os.write(submit, b".")
                os.read(results, 1)
    return c.total["FLAGS"], [row["PID"] for row in c.rows[1:]], [str(w.message) for w in caught]


flags, pids, (message,) = delegate(1)
assert (flags, pids) == ("partial", []) and "children=True" in message
assert delegate(1, children=True) == ("", [worker], [])
assert delegate(0) == ("", [], []), "an idle worker loses nothing"
os.close(submit)
os.waitpid(worker, 0)
