"""Text tables through the command line, against NumPy and Python's csv."""

import csv
import gzip

import h5py
import numpy as np
import pytest


def read(juml, tmp_path, address, *options, ranks=1):
    output = tmp_path / "read.h5"
    juml("convert", address, "--output", f"{output}:data", "--force", *options, ranks=ranks)
    with h5py.File(output) as file:
        return file["data"][()]


@pytest.mark.parametrize(
    ("name", "style", "ranks"),
    [
        ("a.txt", {"header": "a b c d"}, 1),
        ("a.csv", {"fmt": "%.17g", "delimiter": ",", "newline": "\r\n"}, 3),
        ("a.tsv.gz", {"fmt": "%12.5f", "delimiter": "\t"}, 2),
    ],
)
def test_reads_what_numpy_writes(juml, tmp_path, name, style, ranks):
    random = np.random.default_rng(1)
    path = tmp_path / name
    np.savetxt(path, random.normal(size=(12000, 4)) * 10.0 ** random.integers(-9, 9, (12000, 4)), **style)
    expected = np.loadtxt(path, delimiter=style.get("delimiter"))
    assert read(juml, tmp_path, path, ranks=ranks).tobytes() == expected.tobytes()


def test_numpy_reads_what_is_written_and_ranks_change_no_byte(juml, tmp_path):
    values = np.random.default_rng(2).normal(size=(40000, 2))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["values"] = values
    for ranks in (1, 3):
        juml("convert", tmp_path / "a.h5", "--output", f"{tmp_path}/{ranks}.csv.gz:h,w", ranks=ranks)
    written = (tmp_path / "1.csv.gz").read_bytes()
    assert written == (tmp_path / "3.csv.gz").read_bytes()
    lines = gzip.decompress(written).decode().splitlines()
    assert lines[0] == "h,w"
    assert np.array_equal(np.loadtxt(lines[1:], delimiter=","), values)


def test_text_passes_between_python_and_juml(juml, tmp_path):
    random = np.random.default_rng(3)
    words = ["x" + "".join(random.choice(list('ab ,;"#\n\u00e9'), 4)) + "x" for _ in range(300)]
    with open(tmp_path / "a.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("n", "kind"), *enumerate([*words, "", "=1+1"])])
    juml("convert", f"{tmp_path}/a.csv:kind", "--output", tmp_path / "b.csv", ranks=3)
    with open(tmp_path / "b.csv", newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == [[word] for word in ["kind", *words, "", "'=1+1"]]


def test_the_options_that_messages_name_settle_the_doubt(juml, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("2019;2020;2021\n5,125;1;3\n4;2,500;1\n")
    assert "--header yes" in juml("info", path, check=False).stderr
    assert "--decimal ," in juml("info", path, "--header", "yes", check=False).stderr
    values = read(juml, tmp_path, path, "--header", "yes", "--decimal", ",", "--separator", ";")
    assert values.tolist() == [[5.125, 1, 3], [4, 2.5, 1]]


@pytest.mark.parametrize(
    ("name", "delimiter", "skipped", "options"),
    [
        ("tables/iris.csv", ",", 1, []),
        ("tables/wine_data.csv", ",", 1, []),
        ("tables/digits.csv.gz", ",", 0, []),
        ("tables/pendigits.tra", ",", 1, []),
        ("tables/pendigits.tes", ",", 1, []),
        ("landcover/sat.trn", "\t", 1, ["--header", "yes"]),
    ],
)
def test_real_tables_read_as_in_numpy(juml, real_data, tmp_path, name, delimiter, skipped, options):
    expected = np.loadtxt(real_data / name, delimiter=delimiter, skiprows=skipped)
    assert np.array_equal(read(juml, tmp_path, real_data / name, *options, ranks=3), expected)


def test_the_numeric_header_of_statlog_must_be_declared(juml, real_data):
    result = juml("info", real_data / "landcover/sat.trn", check=False)
    assert result.returncode == 1
    assert "--header yes or --header no" in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        "pop\tarea\n1 200\t2.5\n2 350\t3.5\n12 800\t4.5\n",
        "area\tpop\n2.5\t1 200\n3.5\t2 350\n4.5\t12 800\n",
        "1 200\t2.5\n2 350\t3.5\n12 800\t4.5\n",
        "pop,area\n1 200,2\n2 350,3\n12 800,4\n",
    ],
)
def test_spaces_between_thousands_do_not_separate(juml, tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    assert "'1 200' is not a plain number" in juml("info", tmp_path / "a.txt", check=False).stderr


def test_many_columns_are_found_by_name(juml, tmp_path):
    names = ["a", "A", *(f"band{i}" for i in range(2000))]
    np.savetxt(
        tmp_path / "a.csv", [np.arange(2002) + 0.5], delimiter=",", header=",".join(names), comments=""
    )
    order = np.random.default_rng(4).permutation(2002)
    wanted = ",".join(names[i].replace("band1", "BAND1") for i in order)
    assert np.array_equal(read(juml, tmp_path, f"{tmp_path}/a.csv:{wanted}"), [order + 0.5])


@pytest.mark.parametrize(
    ("text", "ranks", "warnings"),
    [
        ("1,2\n,\n3,4\n,\n", 1, ["1 empty row is"]),
        ("x\n" + "1.5\n\n" * 150000, 3, ["149999 empty rows are"]),
        ("1,2\n\n3,4\n,\n,\n", 1, []),
    ],
    ids=["separators", "one column", "harmless"],
)
def test_empty_rows_that_could_be_missing_values_are_counted(juml, tmp_path, text, ranks, warnings):
    (tmp_path / "a.csv").write_text(text)
    lines = juml("info", tmp_path / "a.csv", ranks=ranks).stderr.splitlines()
    assert [line.split(": ")[-1].split(" skipped")[0] for line in lines if "empty row" in line] == warnings


@pytest.mark.parametrize(
    ("content", "names", "says"),
    [
        (b"id,450,550,660\na,0.1,0.2,0.3\nb,0.2,0.4,0.5\n", "", "--header yes"),
        (b"y\n1\n1\n2\n3a\n", ":y", "put a letter before"),
        (gzip.compress(b"II*\0\x08\0\0\0", mtime=0), "", "is a TIFF file"),
        (gzip.compress(b"\x93NUMPY\1\0v\0", mtime=0), "", "is a NumPy .npy file"),
        (b"LASF\0\0\0\0", "", "is a LAS or LAZ file"),
        (gzip.compress(b"CDF\1\0\0\0\0", mtime=0), "", "is a classic netCDF file"),
    ],
)
def test_a_refusal_names_the_cause(juml, tmp_path, content, names, says):
    (tmp_path / "a").write_bytes(content)
    result = juml("info", f"{tmp_path}/a{names}", check=False)
    assert result.returncode == 1
    assert says in result.stderr
