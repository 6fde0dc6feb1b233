import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculet import OculetError
from oculet.tables import read_table, write_table


@pytest.fixture(scope="module", params=["python", "pyarrow"])
def read(request, tmp_path_factory):
    """pandas matches text with another regular-expression engine where pyarrow is installed."""
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, required=("x_px", "start_s")):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with pd.option_context("mode.string_storage", request.param):
            return read_table(path, required, text=["label"])

    read.path = path
    return read


@pytest.mark.parametrize(
    "content",
    [
        "x_px,start_s,label\n1200,0.5,01\n30,,é\n",
        "\ufeffX_PX,Start (s),Label\r\n1200,0.5,01\r\n30,NA,é",
        "x_px,start_s,label\r1200,0.5,01\r30,,é\r",
        "Study 4; März\n\nx_px;start_s;label\n;;\n1200;0,5;01\n\n30;;é\n;;\n",
        "sep=;\nx_px;start_s;label\n1.200;0,5;01\n30;#N/A;é\n",
        'x_px,start_s,label\n"1,200",0.5,01\n30,,é\n',
        'x_px,start_s,label\n1200,"0,5",01\n30,,é\n',
        "x_px\tstart_s\tlabel\n1\u00a0200\t5e-1\t01\n30\t\té\n",
        " x_px , start_s , label ,,\n 1200 , 0.5 , 01 ,,\n   \n30,,é,,\n",
        ",x_px,start_s,label\n0,1200,0.5,01\n1,30,,é\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_values(read, content):
    table = read(content)
    assert list(table.columns) == ["x_px", "start_s", "label"]
    np.testing.assert_array_equal(table[["x_px", "start_s"]].to_numpy(float), [[1200, 0.5], [30, np.nan]])
    assert table["label"].tolist() == ["01", "é"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("x_px,begin\n1,2\n", "no column named start_s"),
        ("x_px,start_s,X_px\n1,2,3\n", "two columns named x_px"),
        ("x_px,start_s\n1,2\n\n3,soon\n", "line 4: start_s 'soon' is not a number"),
        ("x_px,start_s\n1,inf\n", "not a number"),
        ("x_px;start_s\n1.200;2\n", "line 2: x_px '1.200' could be a decimal or thousands"),
        ('x_px,start_s\n"1,200",2\n', "could be a decimal or thousands"),
        ("x_px;start_s\n1.5;2,5\n", "mixes decimal points"),
        ("x_px,start_s\n1,2,5\n3,4,5\n", "unquoted decimal comma"),
        ("x_px,start_s\n1,2\n3,4,5\n", "unquoted decimal comma"),
        ("x_px,start_s\n1,2\n".encode("utf-16"), "CSV UTF-8"),
        ("x_px,start_s\n" + "1" * 200_000, "longer than the limit"),
        ("x_px,start_s" + ",c" * 300 + "\n", "limit of 256 columns"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_ambiguous_or_broken_table_names_the_cause(read, content, cause):
    with pytest.raises(OculetError, match=cause):
        read(content)


@given(st.text(st.sampled_from("ab1 =+-@',;\"\n\té"), max_size=8).map(str.strip), st.floats(-1e9, 1e9))
def test_text_and_times_survive_a_round_trip_and_no_cell_is_a_formula(read, label, start_s):
    write_table(read.path, {"x_px": [-1], "start_s": [start_s], "label": [label]}, overwrite=True)
    with read.path.open(encoding="utf-8", newline="") as file:
        assert not list(csv.reader(file))[1][2].startswith(tuple("=+-@"))
    (row,) = read(read.path.read_bytes()).to_dict("records")
    assert row == {"x_px": -1, "start_s": pytest.approx(start_s, rel=1e-14), "label": label}


@given(st.sampled_from(",;\t"), st.text(st.sampled_from('0123456789,,;;..\t\n\n\r"e- x\0\u0663'), max_size=40))
def test_any_body_gives_numbers_or_a_message(read, separator, body):
    try:
        table = read(f"x_px{separator}start_s\n{body}")
    except OculetError:
        return
    assert not np.isinf(table[["x_px", "start_s"]].to_numpy(float)).any()


def test_a_text_column_of_digits_stays_text(read):
    assert read("x_px,start_s,label\n1,2,007\n3,4,1.50\n")["label"].tolist() == ["007", "1.50"]
