import pytest

from core.problems import InputError
from service.readers import UnreadableError
from tests.service.readers.helpers import cells_of, columns_of, read

CLEAN = "x,city,y\n1.5,Ulm,10\n2.5,Bad Ems,20\n3.5,Ulm,30\n"
TABLE = {"x": [1.5, 2.5, 3.5], "city": ["Ulm", "Bad Ems", "Ulm"], "y": [10, 20, 30]}

SAME = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.strip(),
    "bom": "\ufeff" + CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces before quotes": CLEAN.replace(",Bad Ems", ', "Bad Ems"'),
    "single quotes": CLEAN.replace("Bad Ems", "'Bad Ems'"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter on rows": CLEAN.replace("0\n", "0,\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "empty rows": "\n\n" + CLEAN.replace("10\n", "10\n\n,,\n  \n") + ",,\n\n",
    "title": "Homes\n\n" + CLEAN,
    "padded title": "Homes,,\n,,\n" + CLEAN,
    "title with commas": "Homes, 2024\n" + CLEAN.replace(",", ";"),
    "metadata": "Exported by,Ann\nRows,3\nOn,2024-01-31\n\n" + CLEAN,
    "comments": "# Homes, by area, city, and price\n# 2024\n" + CLEAN,
    "ruled header": CLEAN.replace(",", " | ").replace("y\n", "y\n----+------+---\n"),
    "group names": "Home,,Sale\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "fence": f"```csv\n{CLEAN}```\n",
    "aligned": 'x    city       y\n1.5  Ulm       10\n2.5  "Bad Ems" 20\n3.5  Ulm       30\n',
    "psql": CLEAN.replace(",", "|") + "(3 rows)\n\n",
    "psql with borders": "+---+---+---+\n| x | city | y |\n+---+---+---+\n"
    + "".join(f"| {line.replace(',', ' | ')} |\n" for line in CLEAN.splitlines()[1:])
    + "+---+---+---+\n(3 rows)\n",
    "total": CLEAN + "Total,,60\n",
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_gives_the_clean_table(text):
    assert columns_of(text) == TABLE


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells"),
        ("Title\n\nx,y\n1,2\n3,4,5\n6,7\n", "Line 5 has 3 cells"),
        ('x,y\n"a\nb",2\nc,4,5\n', "Line 4 has 3 cells"),
        ("x,y\n1,5,2\n3,5,4\n", "Line 2 has 3 cells"),
        ("x y z\n1 2 3\n4   6\n7 8 9\n", "Line 3 has 2 cells"),
        ("1.5,2\n2.5,3\n", "header=false"),
        ("red,big,yes\nred,small,no\nblue,big,yes\n", "header=false"),
        ("x,x,y\n1,2,3\n", "Columns 1 and 2 are both named 'x'"),
        ("x,y\nm,kg\n1,2\n3,4\n", r"'kg' in row 1 \(line 2\)"),
        ("x,y\na,b\nx,y\nc,d\n", r"header comes again in row 2 \(line 3\)"),
        ("x,y\n", "no rows"),
        ("\n \n", "empty"),
    ],
)
def test_a_doubtful_layout_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("text", ['x,y\n1,"a\n2,b\n3,c\n', 'x,y\n1,"a\n2,b\n3,"c\n4,d\n'])
def test_an_open_quote_swallows_no_rows(text):
    with pytest.raises(UnreadableError, match="line 2"):
        read(text)


def test_quoted_cells_keep_their_signs():
    text = 'x,y\n"a,b",1\n"c\nd",2\n"e ""f""",3\n5" pipe,4\n'
    assert columns_of(text)["x"] == ["a,b", "c\nd", 'e "f"', '5" pipe']


def test_quotes_may_be_escaped_with_a_backslash():
    assert columns_of('"x","y"\n"a \\"b\\", c",1\n"d",2\n')["x"] == ['a "b", c', "d"]


def test_a_nul_in_a_file_that_is_sniffed_is_dropped():
    assert columns_of('"x";"y"\n"a\0";1\n"b, c\\";2\n')["x"][0] == "a"


def test_apostrophes_are_not_quotes():
    assert columns_of("x,y\n's-Hertogenbosch,1\nSt John's,2\n")["x"] == [
        "'s-Hertogenbosch",
        "St John's",
    ]


def test_short_rows_end_in_missing_values():
    assert columns_of("y,a,b\n1,2,3\n4,5\n6\n") == {
        "a": [2, 5, None],
        "b": [3, None, None],
        "y": [1, 4, 6],
    }


@pytest.mark.parametrize("text", ["1.5,2\n2.5,3\n", "1,5;2\n2,5;3\n", "# note\n1.5 2\n2.5 3\n"])
def test_columns_are_numbered_without_a_header(text):
    assert columns_of(text, target="2", header=False) == {"1": [1.5, 2.5], "2": [2, 3]}


@pytest.mark.parametrize(
    ("text", "options", "names"),
    [
        ("2019,2020,y\n1,2,3\n", {}, ["2019", "2020", "y"]),
        ("0,1,2\n5,6,7\n", {"header": True}, ["0", "1", "2"]),
        ("city,2019\nUlm,5\n", {"header": True}, ["city", "2019"]),
        (",a,y\nr1,u,v\nr2,u,w\nr3,t,w\n", {}, ["", "a", "y"]),
        ('"a","y"\n"r1",1,2\n"r2",3,4\n', {}, ["", "a", "y"]),
        ('"a","y"\n"1",1,2\n', {}, ["", "a", "y"]),
        ("a\ty\nr1\t1\t2\nr2\t3\t4\n", {}, ["", "a", "y"]),
        ("# rooms,y\n1,2\n3,4\n", {}, ["# rooms", "y"]),
        ("a,,y\nu,k,v\nu,k,w\nt,m,v\n", {}, ["a", "", "y"]),
        ("#,a,y\n1,u,v\n2,u,w\n", {}, ["#", "a", "y"]),
        ("% fat,y\n1,u\n2,v\n3,v\n", {}, ["% fat", "y"]),
        ("a:b\n1:2\n", {"delimiter": ":"}, ["a", "b"]),
        ("full name\nAnn Lee\nBo\n", {}, ["full name"]),
        ("x\n1,5\n2,5\n", {}, ["x"]),
        ("size, m;price, EUR\n1,5;2,5\n3,5;4,5\n", {}, ["size, m", "price, EUR"]),
        ("tags,y\na|b|c,1\nd|e|f,2\n", {}, ["tags", "y"]),
    ],
)
def test_the_header_is_found(text, options, names):
    assert cells_of(text, **options).names == names


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-16", ["Köln", "北京"]),
        ("utf-16-le", ["Köln", "北京"]),
        ("utf-32", ["Köln", "北京"]),
        ("cp1252", ["Köln", "Ulm"]),
        ("cp1252", ["São Paulo", "Pará"]),
        ("cp1250", ["Łódź", "Gdańsk"]),
        ("cp1251", ["Москва", "Казань"]),
        ("gbk", ["是", "否"]),
        ("cp932", ["はい", "いいえ"]),
        ("cp949", ["서울", "부산"]),
    ],
)
def test_the_encoding_is_detected(encoding, words):
    text = "x,y\n" + "".join(f"{word},1\n" for word in words * 5)
    assert columns_of(text.encode(encoding))["x"] == words * 5
    codes = [warning.code for warning in read(text.encode(encoding)).warnings]
    assert codes == ([] if "utf" in encoding else ["encoding_guessed"])


@pytest.mark.parametrize("cells", [["£5", "£6"], ["5 €", "6 €"]])
def test_currency_signs_alone_are_western(cells):
    assert columns_of("x,y\n{},1\n{},2\n".format(*cells).encode("cp1252"))["x"] == [5, 6]


def test_a_stated_encoding_is_followed_or_refused():
    body = "x,y\nKöln,1\n".encode("mac_roman")
    assert columns_of(body, encoding="mac_roman")["x"] == ["Köln"]
    with pytest.raises(UnreadableError, match="Line 2 is not valid utf-8"):
        read(body, encoding="utf-8")


def test_a_fault_far_into_a_large_file_is_found():
    text = "x,y\n" + ("1.25,2.5" + "0" * 80 + "\n") * 60_000
    assert len(read(text + "3\n").table.target.values) == 60_001
    with pytest.raises(InputError, match=r"'oops' in row 60001 \(line 60002\)"):
        read(text + "oops,1\n")
