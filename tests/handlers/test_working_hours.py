from datetime import date, datetime

import pytest

from handlers.settings import Config

NATIONAL_DAY, MAKE_UP_SATURDAY = date(2026, 10, 1), date(2026, 10, 10)


@pytest.mark.parametrize(
    ("settings", "follows_china"),
    [
        ({}, True),
        ({"working_hours": {"holidays": "none"}}, False),
        ({"timezone": "Europe/London"}, False),
        ({"timezone": "Asia/Singapore", "working_hours": {"start": "08:00"}}, False),
        ({"timezone": "Asia/Singapore", "working_hours": {"holidays": "CN"}}, True),
        ({"working_hours": {"days": [1, 2, 3, 4]}}, False),
    ],
)
def test_chinas_calendar_is_for_an_office_in_china_or_whoever_asks(settings, follows_china):
    hours = Config.model_validate(settings).working_hours

    assert hours.is_working_day(NATIONAL_DAY) != follows_china
    assert hours.is_working_day(MAKE_UP_SATURDAY) == follows_china


def test_a_night_shift_belongs_to_the_day_on_which_it_began():
    config = Config.model_validate({"working_hours": {"start": "22:00", "end": "06:00"}})
    first, second = (datetime(2026, 10, day, 3, tzinfo=config.timezone) for day in (1, 2))

    assert list(map(config.working_hours.include, (first, second))) == [True, False]


def test_a_year_that_is_not_arranged_yet_has_its_statutory_holidays():
    hours = Config().working_hours

    assert (hours.lacks_calendar_for(2026), hours.lacks_calendar_for(2060)) == (False, True)
    assert [hours.is_working_day(date(2060, 10, day)) for day in (1, 14)] == [False, True]
