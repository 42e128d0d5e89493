"""How long a parser is fuzzed, and what one input may cost it."""

import os
import resource
import signal
import time
from contextlib import contextmanager
from functools import wraps

from hypothesis import HealthCheck, Phase, given, settings

SECONDS_EACH = float(os.environ.get("FUZZ_SECONDS", "7"))  # of the processor, for one test
SECONDS_AN_INPUT = 2
MOST_MEMORY = 4 << 30  # of address space, which is far more than is ever resident


class TooSlow(BaseException):
    """Not an Exception, so that no parser can take it for bad input."""


def fuzzed(*strategies):
    """Like `given`, but on new inputs each time, in rounds, until its time is up."""

    def decorate(check):
        @settings(
            max_examples=50,
            derandomize=False,
            phases=[Phase.generate],  # shrinking a slow input would take minutes
            suppress_health_check=list(HealthCheck),
        )
        @given(*strategies)
        @wraps(check)
        def one_round(*arguments, **named):
            nonlocal inputs
            inputs += 1
            with _capped():
                check(*arguments, **named)

        def test():
            ends = time.process_time() + SECONDS_EACH
            while time.process_time() < ends:
                one_round()
            print(f"\n{check.__name__}: {inputs} inputs", end=" ")

        inputs = 0
        return test

    return decorate


@contextmanager
def _capped():
    def stop(*_):
        raise TooSlow

    memory = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, memory[1]))
    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_AN_INPUT)
    try:
        yield
    except TooSlow as where:
        raise AssertionError(f"one input took over {SECONDS_AN_INPUT} s") from where
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        resource.setrlimit(resource.RLIMIT_AS, memory)
