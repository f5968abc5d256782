from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.problems import InputError
from tests.service.readers.helpers import column_csv, read, read_column


@pytest.mark.parametrize(
    "text",
    [
        *["2024-01-31", "2024/1/31", "2024.01.31", "2024年1月31日", "31/01/2024", "1/31/2024"],
        *["31.01.2024", "31. 1. 2024", "31-01-2024", "31/01/24", "31.01.24", "31 Jan 2024"],
        *["31-JAN-24", "January 31, 2024", "Wed, 31 Jan 2024", "Jan. 31st, 2024", "31Jan2024"],
        *["2024-01-31T00:00:00Z", "2024-01-31 01:00+01:00", "2024-01-30T18:30:00-0530"],
        *["1/31/2024 12:00 AM", "2024-01-31 00:00:00 UTC", "2024-01-31 00:00:00.000000000"],
    ],
)
def test_one_day_in_its_spellings(text):
    assert read_column([text, "", "NA"]) == ["2024-01-31", None, None]


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["03/04/2024", "13/04/2024"], {}, ["2024-04-03", "2024-04-13"]),
        (["03/04/2024", "04/13/2024"], {}, ["2024-03-04", "2024-04-13"]),
        (["01/01/2024", "02/02/2024"], {}, ["2024-01-01", "2024-02-02"]),
        (["2024-03", "Apr 2024"], {}, ["2024-03-01", "2024-04-01"]),
        (["03/04/2024"], {"date_format": "%m/%d/%Y"}, ["2024-03-04"]),
        (["03/04/2024 10:30"], {"date_format": "%d/%m/%Y"}, ["2024-04-03T10:30:00"]),
        (["2024-04-03"], {"date_format": "%m/%d/%Y"}, ["2024-04-03"]),
        (["20240403"], {"date_format": "%Y%m%d"}, ["2024-04-03"]),
        (["24-01-31"], {"date_format": "%y-%m-%d"}, ["2024-01-31"]),
    ],
)
def test_the_order_is_decided_for_the_column(cells, options, values):
    assert read_column(cells, **options) == values


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["03/04/2024", "05/06/2024"], {}, "'03/04/2024' in row 1.*date_format"),
        (["24-01-31", "23-02-15"], {}, "date_format"),
        (["13/04/2024", "14/04/2024", "04/15/2024"], {}, "'04/15/2024' in row 3"),
        (["2023-01-01", "2023-02-29"], {}, "'2023-02-29' in row 2"),
        (["2023-01-01", "2023-01-02", "soon"], {}, "'soon' in row 3"),
        (["04/13/2024", "04/14/2024"], {"date_format": "%d/%m/%Y"}, "'04/13/2024' in row 1"),
    ],
)
def test_a_date_with_no_single_value_is_named(cells, options, message):
    with pytest.raises(InputError, match=message):
        read_column(cells, **options)


@pytest.mark.parametrize(
    "cells",
    [
        ["18.00.00", "19.00.00"],
        ["1.2.10", "1.3.11"],
        ["May", "June"],
        ["2024-00011", "2024-00012"],
        ["10-14", "15-19"],
    ],
)
def test_what_only_resembles_a_date_is_a_category(cells):
    assert read(column_csv(cells)).table.features[0].kind == "categorical"


@given(
    st.lists(st.datetimes(datetime(1000, 1, 1), datetime(9998, 1, 1)), max_size=6),
    st.sampled_from(
        ["%Y-%m-%d %H:%M:%S.%f", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d %B %Y", "%b %d, %Y"]
    ),
)
def test_dates_agree_with_strptime(moments, pattern):
    cells = [moment.strftime(pattern) for moment in [datetime(2024, 1, 31), *moments]]
    since = [datetime.strptime(cell, pattern) - datetime(1970, 1, 1) for cell in cells]
    values = read(column_csv(cells)).table.features[0].values
    assert values.tolist() == pytest.approx([span.total_seconds() for span in since], rel=1e-15)
