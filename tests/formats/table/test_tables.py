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
