import logging

from procrastinate import BaseRetryStrategy, RetryDecision
from procrastinate.jobs import Job

from bot.clients.errors import CallFailed, TryLater

log = logging.getLogger(__name__)


class UntilDone(BaseRetryStrategy):
    """The queue never drops a job. One that gives up does so itself, and tells a person."""

    def get_retry_decision(self, *, exception: BaseException, job: Job) -> RetryDecision:
        # Doubling to half a minute; after about an hour of that, every ten minutes.
        seconds = min(2 ** min(job.attempts, 5), 30) if job.attempts < 120 else 600
        if isinstance(exception, TryLater):
            seconds = max(seconds, min(exception.after, 3600))
        log.warning(
            "%s will run again in %d s: %s",
            job.call_string,
            seconds,
            exception,
            exc_info=None if isinstance(exception, CallFailed) else exception,
        )
        return RetryDecision(retry_in={"seconds": seconds})
