"""What a platform subclasses too, if the bot can send a file on it."""

from abc import ABC, abstractmethod

from db.tickets.tickets import Thread


class FileSender(ABC):
    @abstractmethod
    async def post_file(self, to: Thread, name: str, content: bytes, key: str) -> None:
        """Post once for each key, as far as the platform allows. Raises CallFailed."""
