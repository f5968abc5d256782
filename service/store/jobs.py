"""Jobs as rows, which a server holds under a lease that it must keep renewing.

Only the current holder can finish a job, and it publishes in the same transaction. So a job gives
one version at most, however often it is taken over.
"""

import json
import secrets
from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select, update

from service.errors import BusyError, ConflictError, NotFoundError, UnavailableError, describe
from service.jobs.submission import Submission
from service.settings import Settings
from service.store import versions
from service.store.database import Database, timestamp
from service.store.tables import jobs, uploads
from service.store.versions import Draft, Retry

CHUNK_BYTES = 8 * 2**20
RECEIVING_SECONDS = 300
"""How long an upload may stall before it counts as abandoned."""

_job = jobs.c
_UNFINISHED = ("receiving", "queued", "running")


class Offer(NamedTuple):
    """A job that can be claimed."""

    id: str
    size: int


class Claim(NamedTuple):
    id: str
    holder: str


class JobQueue:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._now = database.backend.now
        self._lapsed = (_job.state == "running") & (_job.expires < self._now)
        self._claimable = (_job.state == "queued") | self._lapsed
        self._stale = _job.state.not_in(("queued", "running")) & (_job.expires < self._now)

    def submit(self, submission: Submission, retry: Retry | None = None) -> str:
        """Queue a job and return its id, or the id of this retry's first attempt."""
        with self._database.writing() as connection:
            self._database.backend.lock_store(connection)
            if retry and (first := self._replay(connection, submission.model, retry)):
                return first
            job_id = self._open(connection, submission, retry)
        receiving = (_job.id == job_id) & (_job.state == "receiving")
        try:
            # A transaction per chunk, so that a large upload keeps no other writer waiting.
            for name, part in submission.parts.items():
                for start in range(0, len(part) or 1, CHUNK_BYTES):
                    data = part[start : start + CHUNK_BYTES]
                    chunk = {"part": name, "start": start, "data": data}
                    with self._database.writing(len(data)) as connection:
                        _change(connection, receiving, expires=self._now + RECEIVING_SECONDS)
                        connection.execute(insert(uploads), {"job": job_id, **chunk})
            with self._database.writing() as connection:
                self._database.backend.lock_store(connection)
                if retry and (first := self._replay(connection, submission.model, retry)):
                    connection.execute(delete(jobs).where(receiving))
                    return first
                _change(connection, receiving, state="queued")
        except UnavailableError:
            # If the disk is full, this very upload may be what filled it.
            with suppress(UnavailableError), self._database.writing() as connection:
                connection.execute(delete(jobs).where(receiving))
            raise
        return job_id

    def _replay(self, connection: Connection, model: str, retry: Retry) -> str | None:
        """The job that is making this key's version, or that made it if it still exists."""
        # Jobs are read first, so that one that succeeds meanwhile is not missed.
        earlier = connection.execute(
            select(_job.id, _job.state, _job.fingerprint, _job.outcome)
            .where(_job.model == model, _job.retry_key == retry.key)
            .where(_job.state.in_(("queued", "running", "succeeded")))
        ).all()
        published = versions.replay(connection, model, retry)
        for job in earlier:
            if job.state != "succeeded" or json.loads(job.outcome)["result"] == published:
                retry.check(job.fingerprint)
                return str(job.id)
        return None

    def _open(self, connection: Connection, submission: Submission, retry: Retry | None) -> str:
        unfinished = connection.scalar(select(func.count()).where(_job.state.in_(_UNFINISHED)))
        if (unfinished or 0) >= self._settings.max_trainings + self._settings.max_queue:
            raise BusyError(
                f"{unfinished} jobs are already queued or running. Try again shortly, "
                "or raise TREESERVE_MAX_QUEUE."
            )
        job_id = secrets.token_hex(16)
        connection.execute(
            insert(jobs).values(
                id=job_id,
                model=submission.model,
                state="receiving",
                progress=0,
                attempts=0,
                expires=self._now + RECEIVING_SECONDS,
                created_at=timestamp(),
                size=submission.size,
                retry_key=retry and retry.key,
                fingerprint=retry and retry.fingerprint,
                options=json.dumps(submission.options),
            )
        )
        return job_id

    def status(self, job_id: str) -> dict[str, Any]:
        shown = (_job.id, _job.model, _job.state, _job.progress, _job.attempts, _job.created_at)
        with self._database.reading() as connection:
            row = connection.execute(select(*shown, _job.outcome).where(_is(job_id))).first()
        if row is None:
            raise NotFoundError("There is no such job. A finished one is kept only for a while.")
        job = row._asdict()
        job.update(json.loads(job.pop("outcome") or "{}"))
        return job

    def cancel(self, job_id: str) -> dict[str, Any]:
        with self._database.writing() as connection:
            self._end(connection, _is(job_id) & _job.state.in_(_UNFINISHED), "cancelled")
        job = self.status(job_id)
        if job["state"] != "cancelled":
            raise ConflictError(f"The job has already {job['state']}, so it cannot be cancelled.")
        return job

    def offer(self) -> Offer | None:
        """The oldest job that nobody holds."""
        oldest = select(_job.id, _job.size).where(self._claimable).order_by(_job.created_at)
        with self._database.reading() as connection:
            row = connection.execute(oldest.limit(1)).first()
        return None if row is None else Offer(*row)

    def claim(self, job_id: str) -> Claim | None:
        """Take the job, unless another server was quicker or it has crashed too often."""
        claim, most = Claim(job_id, secrets.token_hex(8)), self._settings.job_attempts
        free = (_job.id == job_id) & self._claimable
        crashes = UnavailableError(
            f"The process that ran this job died {most} times, perhaps for lack of memory, "
            "or lost touch with the store."
        )
        with self._database.writing() as connection:
            self._end(connection, free & (_job.attempts >= most), "failed", error=describe(crashes))
            taken = _change(
                connection,
                free,
                state="running",
                holder=claim.holder,
                progress=0,
                attempts=_job.attempts + 1,
                expires=self._now + self._settings.job_lease_seconds,
            )
        return claim if taken else None

    def submission(self, claim: Claim) -> tuple[Submission, Retry | None] | None:
        """What the job was asked to do, or None if the claim is already lost."""
        chunks: dict[str, list[bytes]] = {}
        with self._database.reading() as connection:
            if (job := connection.execute(select(jobs).where(_held(claim))).first()) is None:
                return None
            query = select(uploads).filter_by(job=claim.id).order_by("part", "start")
            for chunk in connection.execute(query.execution_options(yield_per=1)):
                chunks.setdefault(chunk.part, []).append(chunk.data)
        parts = {name: b"".join(pieces) for name, pieces in chunks.items()}
        retry = Retry(job.retry_key, job.fingerprint) if job.retry_key else None
        return Submission(job.model, json.loads(job.options), parts), retry

    def renew(self, claim: Claim, progress: float) -> bool:
        """Extend the lease. False if the job was cancelled or taken over."""
        expires = self._now + self._settings.job_lease_seconds
        with self._database.writing() as connection:
            return _change(connection, _held(claim), progress=progress, expires=expires)

    def release(self, claim: Claim, *, crashed: bool) -> None:
        """Put the job back. Only a crash uses up an attempt."""
        attempts = _job.attempts - (0 if crashed else 1)
        with self._database.writing() as connection:
            _change(connection, _held(claim), state="queued", progress=0, attempts=attempts)

    def succeed(self, claim: Claim, draft: Draft, retry: Retry | None) -> bool:
        with self._database.writing(len(draft.document)) as connection:
            model = connection.scalar(select(_job.model).where(_held(claim)).with_for_update())
            if model is not None:
                summary = versions.publish(connection, model, draft, retry)
                _change(connection, _held(claim), progress=1)
                self._end(connection, _held(claim), "succeeded", result=summary)
        return model is not None

    def fail(self, claim: Claim, problem: dict[str, Any]) -> None:
        with self._database.writing() as connection:
            self._end(connection, _held(claim), "failed", error=problem)

    def sweep(self) -> None:
        """Forget old jobs and abandoned uploads, and free the space of all that was deleted."""
        with self._database.reading() as connection:
            needed = connection.scalar(select(exists().where(self._stale)))
        if needed:
            with self._database.writing() as connection:
                connection.execute(delete(jobs).where(self._stale))
        self._database.backend.shrink()

    def counts(self) -> dict[str, int]:
        query = select(_job.state, func.count()).where(_job.state.in_(("queued", "running")))
        with self._database.reading() as connection:
            rows = connection.execute(query.group_by(_job.state)).all()
        return {"queued": 0, "running": 0} | {row.state: row[1] for row in rows}

    def _end(
        self, connection: Connection, which: ColumnElement[bool], state: str, **outcome: Any
    ) -> None:
        expires = self._now + self._settings.job_keep_seconds
        ending = update(jobs).where(which).returning(_job.id)
        for job_id in connection.scalars(
            ending.values(state=state, outcome=json.dumps(outcome), options="{}", expires=expires)
        ).all():
            connection.execute(delete(uploads).filter_by(job=job_id))


def _is(job_id: str) -> ColumnElement[bool]:
    """Matches the job with this id, which comes from a URL and may be any text."""
    return _job.id == (job_id if job_id.isalnum() else "")


def _held(claim: Claim) -> ColumnElement[bool]:
    return (_job.id == claim.id) & (_job.holder == claim.holder) & (_job.state == "running")


def _change(connection: Connection, which: ColumnElement[bool], **values: Any) -> bool:
    return connection.execute(update(jobs).where(which).values(**values)).rowcount > 0
