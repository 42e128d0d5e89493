"""The two ways in which a gateway tells of its payments and refunds: lists, or a bill a day."""

from abc import ABC, abstractmethod
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from bot.clients.errors import TryLater
from db.billing.reported import ReportedPayment, ReportedRefund

BILL_ZONE = ZoneInfo("Asia/Shanghai")
LARGEST_BILL = 100 * 2**20  # bytes, unpacked: some 350,000 rows
_BILL_IS_DUE_AFTER = timedelta(days=1, hours=10)  # from the start of its day


class Lists(ABC):
    @abstractmethod
    async def payments_between(self, start: datetime, end: datetime) -> list[ReportedPayment]: ...

    @abstractmethod
    async def refunds_between(self, start: datetime, end: datetime) -> list[ReportedRefund]:
        """However old their payments are."""


class BillNotReady(TryLater):
    pass


class DailyBills(ABC):
    bills_kept_for: timedelta | None = None

    @abstractmethod
    async def bill_of(self, day: date) -> list[bytes]:
        """Its CSV files: none if nothing happened that day. Raises BillNotReady."""


def newest_bill_day() -> date:
    return (datetime.now(UTC) - _BILL_IS_DUE_AFTER).astimezone(BILL_ZONE).date()
