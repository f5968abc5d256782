"""Each worker's background work: taking jobs from the store and seeing them through."""

import logging
import threading
import time
from contextlib import ExitStack, suppress

from service.errors import UnavailableError, describe
from service.jobs.child import CrashError
from service.jobs.line import Place
from service.jobs.trainer import Trainer
from service.store import Draft, Retry
from service.store.jobs import Claim, JobQueue, Offer

POLL_SECONDS = 1.0
RENEW_SECONDS = 0.25
SWEEP_SECONDS = 10.0
MOST_REFUSALS = 15

log = logging.getLogger(__name__)


class _AbandonedError(Exception):
    """The job is no longer this worker's to do."""


class JobRunner:
    def __init__(self, queue: JobQueue, trainer: Trainer) -> None:
        self._queue, self._trainer = queue, trainer
        self._woken, self._stopped = threading.Event(), threading.Event()
        self._running: set[_Attempt] = set()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        # On Python 3.13, a thread that was made before a fork cannot start after it.
        self._thread = threading.Thread(target=self._dispatch, name="jobs", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Look for a job now, instead of at the next poll."""
        self._woken.set()

    def stop(self) -> None:
        """Hand the running jobs back, so that another server can start them at once."""
        self._stopped.set()
        self.wake()
        if self._thread:
            self._thread.join(5)
        for attempt in list(self._running):
            attempt.hand_back()

    def _dispatch(self) -> None:
        swept = 0.0
        while not self._stopped.is_set():
            self._woken.clear()
            try:
                if time.monotonic() - swept > SWEEP_SECONDS:
                    self._queue.sweep()
                    swept = time.monotonic()
                if (offer := self._queue.offer()) and (place := self._trainer.reserve(offer.size)):
                    self._take(offer, place)
                    continue
            except UnavailableError:
                pass  # Requests and the readiness check report this.
            except Exception:
                log.exception("Could not look for jobs.")
            self._woken.wait(POLL_SECONDS)

    def _take(self, offer: Offer, place: Place) -> None:
        def still_wanted() -> None:
            if self._stopped.wait(0.1) or self._queue.offer() != offer:
                raise _AbandonedError

        # The job is claimed only when its turn comes here: until then an idle replica may take it.
        with suppress(_AbandonedError), ExitStack() as leaving:
            leaving.enter_context(place)
            place.wait(still_wanted)
            if claim := self._queue.claim(offer.id):
                attempt = _Attempt(self._queue, self._trainer, claim)
                self._running.add(attempt)
                threading.Thread(target=self._run, args=(attempt, place), daemon=True).start()
                leaving.pop_all()

    def _run(self, attempt: "_Attempt", place: Place) -> None:
        try:
            with place:
                attempt.run(place)
        finally:
            self._running.discard(attempt)


class _Attempt:
    """One run of one job, with a thread beside it that renews the lease."""

    def __init__(self, queue: JobQueue, trainer: Trainer, claim: Claim) -> None:
        self._queue, self._trainer, self._claim = queue, trainer, claim
        self._progress = 0.0
        self._over = threading.Event()

    def run(self, place: Place) -> None:
        threading.Thread(target=self._keep_lease, daemon=True).start()
        try:
            self._settle(place)
        except UnavailableError as error:
            # The lease will lapse, and the job will be started again.
            log.warning(str(error), extra={"job": self._claim.id})
        finally:
            self._over.set()

    def hand_back(self) -> None:
        with suppress(UnavailableError):
            self._queue.release(self._claim, crashed=False)
        self._over.set()

    def _settle(self, place: Place) -> None:
        job = {"job": self._claim.id}
        try:
            if asked := self._queue.submission(self._claim):
                submission, retry = asked
                draft = self._trainer.run(submission, place, self._report)
                if self._publish(draft, retry):
                    log.info("The job succeeded.", extra=job | {"model": submission.model})
        except _AbandonedError:
            log.info("The job was cancelled or taken over.", extra=job)
        except CrashError as error:
            log.warning(str(error), extra=job)
            self._queue.release(self._claim, crashed=True)
        except UnavailableError:
            raise
        except Exception as error:
            problem = describe(error)
            if problem["status"] >= 500:
                log.exception("The job failed.", extra=job)
            self._queue.fail(self._claim, problem)

    def _publish(self, draft: Draft, retry: Retry | None) -> bool:
        """Wait for a store that is away. One that takes all but this result fails the job."""
        refusals = 0
        while True:
            try:
                return self._queue.succeed(self._claim, draft, retry)
            except UnavailableError as error:
                with suppress(UnavailableError):
                    self._queue.renew(self._claim, self._progress)
                    refusals += 1
                    if refusals >= MOST_REFUSALS:
                        self._queue.fail(self._claim, describe(error))
                        log.warning(str(error), extra={"job": self._claim.id})
                        return False
            if self._over.wait(POLL_SECONDS):
                raise _AbandonedError

    def _report(self, share: float) -> None:
        if self._over.is_set():
            raise _AbandonedError
        self._progress = max(self._progress, min(share, 0.99))

    def _keep_lease(self) -> None:
        while not self._over.wait(RENEW_SECONDS):
            with suppress(UnavailableError):
                if not self._queue.renew(self._claim, self._progress):
                    self._over.set()
