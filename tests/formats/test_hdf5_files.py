"""HDF5 files through the command, with h5py as the oracle."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.h5"


@pytest.fixture
def read(juml, tmp_path):
    """What juml makes of DATA: the values and the attributes of its copy."""

    def convert(data, *flags, ranks=1):
        copy = tmp_path / "copy.h5"
        copy.unlink(missing_ok=True)
        juml("convert", data, *flags, "--output", copy, ranks=ranks)
        with h5py.File(copy) as file:
            return file["data"][...], dict(file["data"].attrs)

    return convert


@pytest.fixture
def refusal(juml, tmp_path):
    """The one line with which juml refuses DATA."""

    def convert(data, *flags, ranks=1):
        result = juml("convert", data, *flags, "--output", tmp_path / "never.h5", ranks=ranks, check=False)
        assert result.returncode in (1, 2)
        assert not list(tmp_path.glob("never*"))
        assert len(result.stderr.splitlines()) == 1, result.stderr
        return result.stderr

    return convert


def write(path, values, attributes=(), **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, **options).attrs.update(attributes)


@pytest.mark.parametrize(
    ("stored", "kept"),
    [
        *[
            (code, code[1:])
            for code in ("|i1", "|u1", ">i2", "<u2", "<i4", ">u4", ">i8", "<u8", ">f4", "<f8")
        ],
        (">f2", "f4"),
        ("g", "f8"),
    ],
)
def test_types_keep_their_extremes(read, path, stored, kept):
    limits = np.finfo("f2" if stored == ">f2" else kept) if kept[0] == "f" else np.iinfo(kept)
    values = np.array([limits.min, 0, 1, limits.max], stored)
    write(path, values)
    found, _ = read(path)
    assert_array_equal(found, values.astype(kept), strict=True)


def test_enumerations_are_their_integers(read, path):
    write(path, [-3, 9], dtype=h5py.enum_dtype({"low": -3, "high": 9}, basetype=">i2"))
    assert_array_equal(read(path)[0], np.array([-3, 9], "i2"), strict=True)


@pytest.mark.parametrize("axis", [None, 0, -2, "none"])
def test_compressed_cube_on_ranks(read, path, axis):
    cube = np.random.default_rng(0).normal(size=(5, 7, 11)).astype("f4")
    write(path, cube, chunks=(2, 3, 4), compression="gzip", shuffle=True, fletcher32=True)
    found, _ = read(path, *([] if axis is None else ["--feature-axis", axis]), ranks=3 if axis == 0 else 1)
    if axis is None:
        assert_array_equal(found, cube.reshape(5, 77))
    else:
        assert_array_equal(found, cube if axis == "none" else np.moveaxis(cube, axis, -1))


def test_values_in_other_files(read, refusal, path, tmp_path):
    values = np.arange(12.0).reshape(4, 3)
    write(tmp_path / "part.h5", values)
    layout = h5py.VirtualLayout(values.shape, values.dtype)
    layout[:] = h5py.VirtualSource("part.h5", "x", values.shape)
    with h5py.File(path, "w", userblock_size=512) as file:
        file["linked"] = h5py.ExternalLink("part.h5", "x")
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("raw", data=values, external=[(tmp_path / "raw", 0, values.nbytes)])
        file.create_dataset("unwritten", (4, 3), "f8")
    for name in ("linked", "virtual", "raw"):
        assert_array_equal(read(f"{path}:{name}")[0], values)
    assert_array_equal(read(f"{path}:unwritten")[0], 0 * values)
    (tmp_path / "part.h5").unlink()
    assert "part.h5:x cannot be opened" in refusal(f"{path}:virtual")
    assert "link to something that is missing" in refusal(f"{path}:linked")


def test_names_stand_side_by_side(read, path):
    with h5py.File(path, "w") as file:
        file["plots/height"] = np.array([1, 2], "u1")
        file["plots/width"] = np.array([0.5, 1.5], "f4")
    found, attributes = read(f"{path}:plots/width,/plots/height")
    assert_array_equal(found, np.array([[0.5, 1], [1.5, 2]], "f4"), strict=True)
    assert list(attributes["column_names"]) == [b"width", b"height"]


@pytest.mark.parametrize(
    ("values", "attributes", "fill", "missing"),
    [
        (
            np.array([1, -1, -2, -3, -4], "i2"),
            {"_FillValue": -1, "missing_value": [-2, -3]},
            -4,
            [1, 2, 3, 4],
        ),
        (np.array([255, 0, 1], "u1"), {"missing_value": [-1, 0.5, 300, np.nan]}, 0, []),
        (np.array([2**63 + 1, 2**63], "u8"), {"_FillValue": np.uint64(2**63 + 1)}, None, [0]),
        (np.array([1e20, np.nan, 2], "f4"), {"_FillValue": 1e20, "missing_value": np.nan}, None, [0, 1]),
        (np.array([1, -9999], "f2"), {"missing_value": "-9999"}, None, [1]),
    ],
)
def test_declared_missing_values_become_one_fill(read, path, values, attributes, fill, missing):
    write(path, values, attributes, fillvalue=fill)
    found, declared = read(path)
    is_fill = found == declared.get("_FillValue")
    assert list(np.flatnonzero(is_fill)) == missing
    assert_array_equal(found[~is_fill], values[~is_fill])


@pytest.mark.parametrize("dtype", [h5py.string_dtype(), h5py.string_dtype(length=6), "S9"])
def test_text(read, path, dtype):
    words = [word.encode() for word in ("forêt", "", "crop", "n/a", "crop")]
    write(path, np.array(words, dtype), {"_FillValue": "n/a"}, chunks=(2,))
    found, _ = read(path, ranks=2 if np.dtype(dtype).kind == "O" else 1)
    assert list(found) == [*words[:3], b"", b"crop"]
    assert h5py.check_string_dtype(found.dtype) == ("utf-8", 6)


@pytest.fixture(scope="module")
def oddities(tmp_path_factory):
    path = tmp_path_factory.mktemp("hdf5") / "odd.h5"
    with h5py.File(path, "w") as file:
        file["a/samples"] = np.ones((4, 3))
        file["scalar"] = 1.5
        file["records"] = np.zeros(3, "c16")
        file["words"] = np.array([[b"a", b"b"]])
        file.create_dataset("vast", (2**40, 2**40), "f8", chunks=(1, 1))
        file.create_dataset("long", (2**50,), "u1", chunks=(1,))
        file.create_dataset("wide", (2, 2**30), "u1", chunks=(1, 1))
        file.create_dataset("hollow", (5, 0), "f8")
        file.create_dataset("lzf", data=np.zeros(1000), compression="lzf")
        for name, value in {"scale_factor": 0.01, "add_offset": 3, "_Unsigned": "true"}.items():
            file.create_dataset(name, (3,), "i2").attrs[name] = value
        file.create_dataset("variable", (3,), "i2").attrs["_Netcdf4Dimid"] = 0
        file.create_dataset("matrix", (3,), "f8").attrs["MATLAB_class"] = "cell"
    return path


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "a/samples (4 x 3 float64)"),
        (":a/sample", "did you mean 'a/samples'?"),
        (":a", "is a group"),
        (":scalar", "is a scalar"),
        (":records", "complex"),
        (":words", "text can only be read as one column"),
        (":vast", "too large"),
        (":long", "the limit is 2^44"),
        (":wide", "1073741824 columns"),
        (":hollow", "0 columns"),
        (":lzf", "filter 'lzf'"),
        (":scale_factor", "packed (it has the attribute scale_factor)"),
        (":add_offset", "packed (it has the attribute add_offset)"),
        (":_Unsigned", "packed (it has the attribute _Unsigned)"),
        (":variable", "netCDF-4"),
        (":matrix", "holds no plain numbers"),
    ],
)
def test_refusals_name_the_cause(refusal, oddities, name, cause):
    assert cause in refusal(f"{oddities}{name}")


def test_bad_feature_axes(refusal, oddities):
    assert "has no axis 2" in refusal(f"{oddities}:a/samples", "--feature-axis", 2)
    assert "not 'band'" in refusal(f"{oddities}:a/samples", "--feature-axis", "band")


def test_damage(refusal, path):
    write(path, np.random.default_rng(0).normal(size=(900, 3)), chunks=(100, 3), compression="gzip")
    whole = path.read_bytes()
    path.write_bytes(whole[:-500] + bytes(100) + whole[-400:])
    assert "cannot read" in refusal(path, ranks=3)
    path.write_bytes(whole[:-1])
    assert "truncated" in refusal(path)
    path.write_bytes(whole[1:])
    assert "not an HDF5 file" in refusal(path)


def test_hdf5_does_not_complain_at_exit_of_a_damaged_header(refusal, path):
    with h5py.File(path, "w", libver="v108") as file:
        file["x"] = [1.0, 2.0]
    whole = bytearray(path.read_bytes())
    whole[whole.rindex(b"OHDR") + 20] ^= 1
    path.write_bytes(whole)
    assert "damaged" in refusal(f"{path}:x")


@pytest.mark.parametrize("options", [{"userblock_size": 1024}, {"libver": "v110"}])
def test_saving_into_the_input_keeps_the_rest(juml, path, options):
    values = np.arange(30).reshape(10, 3)
    with h5py.File(path, "w", **options) as file:
        file.attrs["site"] = "Jülich"
        file["in/x"] = values
        file["in/y"] = [1.0]
    juml("convert", f"{path}:in/x", "--output", f"{path}:in/y", "--force")
    juml("convert", f"{path}:in/y", "--output", f"{path}:new/group/z", ranks=2)
    with h5py.File(path) as file:
        assert file.attrs["site"] == "Jülich"
        for name in ("in/x", "in/y", "new/group/z"):
            assert_array_equal(file[name], values, strict=True)
        for name in ("new", "new/group", "new/group/z"):
            assert h5py.h5g.get_objinfo(file[name].id).mtime == 0


def test_saving_never_follows_a_link_into_another_file(juml, path, tmp_path):
    other = tmp_path / "other.h5"
    write(other, [1, 2])
    before = other.read_bytes()
    with h5py.File(path, "w") as file:
        file["away"] = h5py.ExternalLink(str(other), "/")
    result = juml("convert", other, "--output", f"{path}:away/y", check=False)
    assert result.returncode == 1
    assert "leads out of the file" in result.stderr
    assert other.read_bytes() == before


def test_real_files_read_as_in_h5py_or_are_refused(read, refusal, real_data):
    paths = sorted((real_data / "hdf5").iterdir())
    assert paths
    for path in paths:
        with h5py.File(path) as file:
            names = []
            file.visit(names.append)
            for name in (name for name in names if isinstance(file[name], h5py.Dataset)):
                if path.name.startswith("blosc"):
                    assert "filter 'blosc'" in refusal(f"{path}:{name}")
                elif not file[name].dtype.names:
                    found, _ = read(f"{path}:{name}", "--missing", "skip")
                    assert_array_equal(
                        found,
                        file[name][...].T if path.suffix == ".mat" else file[name],
                        err_msg=f"{path}:{name}",
                    )


def test_more_files_than_may_be_open_at_once(juml, tmp_path):
    paths = [tmp_path / f"{i}.h5" for i in range(200)]
    for i, path in enumerate(paths):
        with h5py.File(path, "w") as file:
            file["x"] = [[i, -i]]
    limited = ["sh", "-c", 'ulimit -n 128 && exec "$@"', "sh", juml.binary]
    juml.run([*limited, "convert", *paths, "--output", tmp_path / "all.h5"])
    with h5py.File(tmp_path / "all.h5") as file:
        assert file["data"][()].tolist() == [[i, -i] for i in range(200)]
