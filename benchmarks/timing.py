"""Side-by-side timing, with a cap for contenders that would run for too long."""

import multiprocessing
import resource
import tracemalloc
from statistics import median
from time import perf_counter

_MEMORY_CAP = 12 << 30


def timed(job):
    """Seconds taken, and the job's result."""
    started = perf_counter()
    result = job()
    return perf_counter() - started, result


def side_by_side(*jobs, budget=2.0):
    """Each job's median time over up to 15 interleaved rounds, about `budget` seconds in all."""
    rounds = []
    while len(rounds) < 15 and sum(map(sum, rounds)) < budget:
        rounds.append([timed(job)[0] for job in jobs])
    return [median(times) for times in zip(*rounds, strict=True)]


def capped(job, cap):
    """`timed` in a forked process. The result is None if the job fails or reaches the cap."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run():
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_CAP, _MEMORY_CAP))
        try:
            sender.send(timed(job))
        except Exception:
            sender.send((cap, None))

    child = context.Process(target=run)
    child.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(cap) else (cap, None)
    except EOFError:
        return cap, None
    finally:
        child.kill()
        child.join()


def peak_megabytes(job):
    """The most memory that the job allocates through Python and NumPy."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
