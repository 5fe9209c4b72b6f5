"""Dates and times give a trend, and the month, the weekday and the hour."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from table_support import scores_of

from perceptron_ext import InputError, TablePerceptron
from perceptron_ext._table.arrow import strings
from perceptron_ext._table.dates import parse_dates

MOMENTS = pd.Series(np.datetime64("1968-06-01", "m") + np.random.default_rng(0).integers(0, 3 * 10**6, 2400))
SOME, Y = MOMENTS[:60], np.arange(60) % 2


@pytest.mark.parametrize(
    "rule",
    [
        lambda at: at.dt.day_of_week >= 5,
        lambda at: at.dt.month.isin([1, 7, 12]),
        lambda at: at.dt.hour.between(9, 16),
        lambda at: at.dt.year >= 1971,
    ],
    ids=["weekday", "month", "hour", "trend"],
)
def test_each_part_can_decide_the_label(rule):
    model = TablePerceptron().fit({"at": MOMENTS[:2000]}, rule(MOMENTS[:2000]))
    assert model.score({"at": MOMENTS[2000:]}, rule(MOMENTS[2000:])) > 0.97


def test_weekdays_and_months_are_numbered_as_documented():
    y = (MOMENTS.dt.day_of_week == 0) | (MOMENTS.dt.month == 12)
    effects = {effect.part: effect for effect in TablePerceptron().fit({"at": MOMENTS}, y).effects("at")}
    assert [effects[part].points[effects[part].shares.argmax()] for part in ("weekday", "month")] == [0, 12]
    assert effects["trend"].points[0] == MOMENTS.min() and effects["hour"].points.tolist() == list(range(24))


@pytest.mark.parametrize(
    ("cells", "parts"),
    [
        (pd.date_range("2021-03-01", periods=60), ["trend", "month", "weekday"]),
        (pd.date_range("2021-03-01", periods=60, freq="7D"), ["trend", "month"]),
        (pd.date_range("2021-03-01", periods=60, freq="10min"), ["trend", "hour"]),
        (SOME.dt.strftime("%H:%M"), ["trend", "hour"]),
        (["2021-03-01", None] * 30, ["trend"]),
    ],
)
def test_only_the_parts_that_vary_are_used(cells, parts):
    assert [effect.part for effect in TablePerceptron().fit({"at": cells}, Y).effects("at")] == parts


@pytest.mark.parametrize("unit", ["m", "s", "ms", "us", "ns"])
def test_the_unit_does_not_matter(unit):
    assert_array_equal(scores_of({"at": SOME.to_numpy().astype(f"M8[{unit}]")}, Y), scores_of({"at": SOME}, Y))


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S.250",
        "%Y-%m-%d %H:%M+02:00",
        "%Y/%m/%d %H:%M",
        "%Y年%m月%d日 %H:%M",
        "%d.%m.%Y %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d-%b-%Y %H:%M",
        "%B %d, %Y %H:%M",
    ],
)
def test_spelled_dates_are_the_dates(form):
    assert_array_equal(scores_of({"at": SOME.dt.strftime(form)}, Y), scores_of({"at": SOME}, Y))


def test_whole_numbers_can_be_dates_on_request():
    days = SOME.dt.floor("D")
    expected = scores_of({"at": days}, Y)
    assert_array_equal(scores_of({"at": days.dt.strftime("%Y%m%d").astype(int)}, Y, roles={"at": "date"}), expected)
    assert_array_equal(scores_of({"at": pa.array(days.dt.date)}, Y), expected)


def test_the_order_of_day_and_month_is_remembered():
    model = TablePerceptron().fit({"at": SOME.dt.strftime("%d/%m/%Y")}, Y)
    assert model.decision_function({"at": ["3/4/1970"]}) == model.decision_function({"at": ["1970-04-03"]})
    with pytest.raises(InputError, match="'12/25/1970' is not a date"):
        model.predict({"at": ["12/25/1970"]})


def test_a_caller_can_settle_the_order():
    found = [
        parse_dates(strings(["3/4/21", ""]), day_first).cast(pa.string()).to_pylist() for day_first in (True, False)
    ]
    assert found == [["2021-04-03 00:00:00", None], ["2021-03-04 00:00:00", None]]


def test_zoned_dates_follow_the_clocks_of_the_training_zone():
    local = SOME.dt.tz_localize("UTC").dt.tz_convert("America/New_York")
    model, expected = TablePerceptron().fit({"at": local}, Y), scores_of({"at": local.dt.tz_localize(None)}, Y)
    elsewhere = local.dt.tz_convert("Asia/Kolkata")
    for cells in [local, elsewhere, elsewhere.astype(str), elsewhere.tolist(), local.dt.tz_localize(None)]:
        assert_array_equal(model.decision_function({"at": cells}), expected)
    assert_array_equal(scores_of({"at": local.astype(str)}, Y), expected)
