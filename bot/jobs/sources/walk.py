"""One walk through a source: list all of it, read what changed, and then remove what is gone."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial

from bot.clients.errors import CallFailed, OutcomeUnknown, QuotaSpent, Refused, TryLater
from bot.clients.sources.source import Entry, Source
from bot.jobs.sources.articles import article_id, digest_of, label_of, passages_in, version_of
from bot.jobs.sources.retries import patiently
from db.core.connection import Connection
from db.core.text import storable
from db.knowledge import help_centre, sources
from db.knowledge.help_centre import Passage
from db.knowledge.sources import Place, Progress, Remembered

MOST_ARTICLES = 50_000
_MOST_PLACES = 10_000
_MOST_UNANSWERED = 5  # in a row; then it is the source that is down, and not an article
_RESUME_WITHIN = timedelta(hours=12)  # after that, what has been listed is out of date

# Each save that changes an article makes every worker build its index again.
_SAVE_AFTER_SECONDS = 60
_SAVE_AFTER_ARTICLES = 2000
_AT_A_TIME = 100  # articles in a statement, so that none holds up the event loop


class Superseded(Exception):
    """The source was removed, or its settings changed, during the walk."""


@dataclass(slots=True)
class Changes:
    written: int = 0
    removed: int = 0


class Walk:
    def __init__(self, conn: Connection, source: Source, progress: Progress) -> None:
        self._conn = conn
        self._source = source
        self._progress = progress
        self._name = progress.name
        self._unsaved: dict[str, Remembered] = {}
        self._changed: dict[str, list[Passage]] = {}
        self._saved_at = time.monotonic()
        self._articles_listed = 0
        self._unanswered = 0
        self._changes = Changes()

    async def run(self) -> Changes:
        """If it is cancelled, it saves what it has, and the next one goes on from there."""
        progress = self._progress
        is_recent = progress.walked_at and datetime.now(UTC) - progress.walked_at < _RESUME_WITHIN
        if not (progress.places and is_recent):
            progress.walk += 1
            progress.places, progress.listed, progress.failures = [Place()], 0, []
        self._articles_listed = (await sources.counts(self._conn, self._name, progress.walk)).listed
        try:
            await self._list_everything()
        except CallFailed as failure:
            progress.failures.append(storable(str(failure)))
        except asyncio.CancelledError:
            await self._save()
            raise
        await self._finish()
        return self._changes

    async def _list_everything(self) -> None:
        progress, known, unanswered = self._progress, set(self._progress.places), 0
        while progress.listed < len(progress.places):
            place = progress.places[progress.listed]
            try:
                listing, unanswered = await patiently(partial(self._source.list, place)), 0
            except (Refused, OutcomeUnknown) as failure:
                unanswered += isinstance(failure, OutcomeUnknown)
                if not place.id or isinstance(failure, QuotaSpent) or unanswered > _MOST_UNANSWERED:
                    raise
                progress.failures.append(storable(f"Cannot list {place.title}: {failure}"))
                progress.listed += 1
                continue
            for start in range(0, len(listing.entries), _AT_A_TIME):
                await self._take(listing.entries[start : start + _AT_A_TIME])
            further = [each for each in dict.fromkeys(listing.further) if each not in known]
            known.update(further)
            if len(known) > _MOST_PLACES:
                raise Refused(f"it has over {_MOST_PLACES} folders or sitemaps; choose fewer")
            progress.listed += 1
            # They come next, while the token of the following page is still good.
            progress.places[progress.listed : progress.listed] = [
                replace(each, title=storable(each.title)) for each in further
            ]
            await self._save_if_due()

    async def _take(self, entries: Sequence[Entry]) -> None:
        by_id = {article_id(self._name, entry): entry for entry in entries}
        known = await sources.remembered(self._conn, list(by_id))
        known |= {article: self._unsaved[article] for article in by_id if article in self._unsaved}
        for article, entry in by_id.items():
            before = known.get(article, Remembered(article, self._name))
            if before.walk == self._progress.walk:
                continue
            self._articles_listed += 1
            if self._articles_listed > MOST_ARTICLES:
                raise Refused(f"it has over {MOST_ARTICLES} articles; choose fewer")
            self._unsaved[article] = replace(
                await self._refreshed(entry, before),
                walk=self._progress.walk,
                label=label_of(entry),
                is_restricted=entry.is_restricted,
            )
            if self._unanswered >= _MOST_UNANSWERED:
                raise TryLater(f"{self._unanswered} articles in a row got no answer; try later")
            await self._save_if_due()

    async def _refreshed(self, entry: Entry, before: Remembered) -> Remembered:
        """An article that cannot be read stays as it was."""
        if entry.left_out:
            left_out = Remembered(before.article, self._name, note=f"left out: {entry.left_out}")
            return self._with_passages(left_out, [], before)
        if entry.version and version_of(entry) == before.version:
            return replace(before, failure="")
        try:
            after = await patiently(partial(self._read, entry, before))
        except QuotaSpent:
            raise
        except (Refused, OutcomeUnknown) as failure:
            # Those that failed last time too do not count, or they would end every walk.
            self._unanswered += isinstance(failure, OutcomeUnknown) and not before.failure
            return replace(before, failure=storable(str(failure)))
        self._unanswered = 0
        return after

    async def _read(self, entry: Entry, before: Remembered) -> Remembered:
        has_moved = label_of(entry) != before.label
        content = await self._source.read(entry, {} if has_moved else before.validators)
        after = replace(before, version=version_of(entry), failure="")
        if content is None:
            return after
        passages = await asyncio.to_thread(passages_in, self._name, entry, content)
        note = content.note if passages else f"left out: {content.note or 'it has no text'}"
        after = replace(after, validators=dict(content.validators), note=note)
        return self._with_passages(after, passages, before)

    def _with_passages(
        self, after: Remembered, passages: list[Passage], before: Remembered
    ) -> Remembered:
        digest = digest_of(passages) if passages else ""
        if digest != before.digest:
            self._changed[after.article] = passages
        return replace(after, digest=digest)

    async def _save_if_due(self) -> None:
        is_late = time.monotonic() - self._saved_at > _SAVE_AFTER_SECONDS
        if is_late or len(self._unsaved) >= _SAVE_AFTER_ARTICLES:
            await self._save()

    async def _save(self) -> None:
        conn = self._conn
        written = [passages for passages in self._changed.values() if passages]
        emptied = [article for article, passages in self._changed.items() if not passages]
        async with conn.transaction():
            if not await sources.save(conn, self._progress, list(self._unsaved.values())):
                raise Superseded
            for start in range(0, len(written), _AT_A_TIME):
                some = written[start : start + _AT_A_TIME]
                await help_centre.put_articles(conn, [each for article in some for each in article])
            if emptied:
                await help_centre.remove_articles(conn, emptied)
            await sources.mark_for_staff(conn, self._name)
        self._changes.written += len(written)
        self._changes.removed += len(emptied)
        self._unsaved, self._changed, self._saved_at = {}, {}, time.monotonic()

    async def _finish(self) -> None:
        conn, progress = self._conn, self._progress
        async with conn.transaction():
            await self._save()
            readable = (await sources.counts(conn, self._name, progress.walk)).readable
            if not (readable or progress.failures):
                progress.failures.append(f"It lists no article with text. {self._source.if_empty}")
            if not progress.failures:
                self._changes.removed += await sources.remove_unlisted(
                    conn, self._name, progress.walk
                )
            await sources.save(conn, replace(progress, places=[], listed=0), [])
