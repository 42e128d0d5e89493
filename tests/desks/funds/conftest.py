import shutil
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from supportpilot.desks.funds import skill
from supportpilot.testing import Trial
from tests.support.fund_source import TOKEN, running_fund_source


@pytest.fixture
async def source():
    async with running_fund_source() as running:
        yield running


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).parents[2] / "data/funds", tmp_path / "funds")


@pytest.fixture
def trial(folder):
    return Trial(
        skill=skill,
        language="en",
        settings={"assessments": "assessments.csv", "products": "products.csv"},
        folder=folder,
        secrets={"FUND_QUOTES_TOKEN": TOKEN},
        now=datetime(2026, 10, 12, 10, tzinfo=ZoneInfo("Asia/Shanghai")),
    )
