"""netCDF, with the netCDF4 package and xarray as oracles."""

import struct
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr
from cli_support import as_read, assert_same, by_row, refused

KINDS = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"]


def add(file, name, values, dimensions, fill=None, storage=None, **attributes):
    for dimension, length in zip(dimensions, values.shape, strict=True):
        if dimension not in file.dimensions:
            file.createDimension(dimension, None if dimension == "time" else length)
    variable = file.createVariable(name, values.dtype, dimensions, fill_value=fill, **(storage or {}))
    variable.set_auto_maskandscale(False)
    variable[...] = values
    variable.setncatts(attributes)


def oracle(path, name):
    with netCDF4.Dataset(path) as file:
        return file[name][...]


def climate(path, kind="NETCDF4", start=0, origin="2000-01-01", storage=None):
    random = np.random.default_rng(start)
    with netCDF4.Dataset(path, "w", format=kind) as file:
        add(
            file, "time", start + np.arange(4.0), ["time"], units=f"days since {origin}", bounds="time_bounds"
        )
        add(file, "time_bounds", start + np.arange(8.0).reshape(4, 2) // 2, ["time", "ends"])
        add(file, "lat", np.linspace(40, 44, 5, dtype="f4"), ["lat"], units="degrees_north")
        add(file, "lon", np.linspace(0, 3, 7), ["lon"], units="degrees_east")
        add(file, "area", random.uniform(size=(5, 7)), ["lat", "lon"])
        for name, scale in ("u", np.float32(0.01)), ("v", 0.125):
            packed = random.integers(-50, 50, (4, 5, 7), dtype="i2")
            packed[:, 1, 2] = packed[3, 4, 4 + len(name)] = -99
            extra = {"scale_factor": scale, "add_offset": scale * 3, "coordinates": "area"}
            add(file, name, packed, ["time", "lat", "lon"], -99, storage, **extra)


@pytest.mark.parametrize("kind", KINDS[::3])
def test_packed_unsigned_values_are_masked_before_they_are_scaled(juml, kind):
    with netCDF4.Dataset("in.nc", "w", format=kind) as file:
        add(file, "x", np.array([-1, 0, 5000, -25536], "i2"), ["n"], -1, _Unsigned="true", scale_factor=0.01)
    for ranks in (1, 2, 3, 7) if kind == "NETCDF4" else (1,):
        assert as_read(juml, "in.nc", ranks=ranks).tolist() == [None, 0, 50, 400]


def test_missing_values_are_those_of_netcdf4(juml):
    ramp = np.arange(-3, 5)
    cases = {
        "several": (ramp.astype("i4"), 1, {"missing_value": np.array([2, -3], "i4")}),
        "ranged": (ramp.astype("i2"), None, {"valid_range": np.array([-1, 2], "i2")}),
        "above": (ramp.astype("f4"), None, {"valid_min": np.float32(0)}),
        "below": (ramp.astype("i1"), None, {"valid_max": np.int8(3), "scale_factor": np.float32(0.3)}),
        "unsigned": (ramp.astype("i1"), 4, {"_Unsigned": "true", "valid_range": np.array([1, -2], "i1")}),
        "unwritten": (np.where(ramp, ramp, netCDF4.default_fillvals["f8"]), None, {}),
        "nan": (np.where(ramp, ramp, np.nan), np.nan, {"add_offset": 0.1}),
        "mixed": (ramp.astype("i2"), 0, {"scale_factor": np.float32(0.1), "add_offset": 1e6}),
    }
    with netCDF4.Dataset("in.nc", "w") as file:
        for name, (values, fill, attributes) in cases.items():
            add(file, name, values, ["n"], fill, **attributes)
    for name in cases:
        assert oracle("in.nc", name).mask.any()
        assert_same(as_read(juml, f"in.nc:{name}"), oracle("in.nc", name))


@pytest.mark.parametrize("kind", KINDS)
def test_variables_and_time_steps_are_features(juml, kind):
    climate("in.nc", kind, storage={"zlib": True, "chunksizes": (3, 2, 4)} if kind == "NETCDF4" else None)
    u, v, area = (oracle("in.nc", name) for name in ("u", "v", "area"))
    assert_same(as_read(juml, "in.nc:u,v", "--memory", "1K"), by_row([u, v]))
    found = as_read(juml, "in.nc:u,area", "--feature-axis", "time", ranks=3 if kind == "NETCDF4" else 1)
    assert_same(found, by_row([*u, area]))


def test_results_open_in_xarray_as_maps(juml):
    climate("in.nc")
    fit = ["fit", "kmeans", "in.nc:u,v", "-k", 3, "--feature-axis", "time", "--force"]
    juml(*fit, "--model", "m.juml", "--output", "plain.npy")
    juml(*fit, "--output", "one.nc")
    juml("predict", "m.juml", "in.nc", "--feature-axis", "time", "--output", "three.nc", ranks=3)
    assert Path("one.nc").read_bytes() == Path("three.nc").read_bytes()
    with xr.open_dataset("in.nc") as given, xr.open_dataset("one.nc") as result:
        assert list(result.data_vars) == ["labels"]
        xr.testing.assert_identical(
            result.labels.coords.to_dataset(), given.u[0].drop_vars("time").coords.to_dataset()
        )
        assert np.array_equal(result.labels.fillna(-2), np.load("plain.npy"))
        assert np.isnan(result.labels[1, 2])


def test_files_are_joined_along_time(juml):
    climate("a.nc")
    climate("b.nc", KINDS[0], start=4, origin="2001-03-01 12:00")
    joined = juml("convert", "a.nc:u,v", "b.nc:u,v", "--output", "ab.nc", ranks=2)
    with xr.open_dataset("a.nc") as a, xr.open_dataset("b.nc") as b, xr.open_dataset("ab.nc") as both:
        for name in "time", "time_bounds", "u", "v":
            assert np.array_equal(both[name], np.concatenate([a[name], b[name]]), equal_nan=name in "uv")
        assert "area" not in both.variables
    assert "lacks the coordinate area," in joined.stderr


def field(path, dimensions=("y", "x"), shape=(4, 4), mapping=None, **coordinates):
    values = np.arange(np.prod(shape), dtype="f8").reshape(shape)
    variables = {"v": (dimensions, values, {"grid_mapping": "crs"}), "crs": ((), 0, mapping or {})}
    xr.Dataset(variables, coordinates).to_netcdf(path)
    return path


def times(units, values, calendar="standard"):
    return "y", values, {"units": units, "calendar": calendar}


@pytest.mark.parametrize("calendar", ["standard", "proleptic_gregorian", "noleap", "all_leap", "360_day"])
def test_times_are_brought_to_the_first_origin(juml, calendar):
    origins = ["days since 2020-02-01", "hours since 1-1-1 00:00:0.0", "seconds since 1900-03-01T06:30:00Z"]
    files = [field(f"{i}.nc", y=times(units, np.arange(4) + i, calendar)) for i, units in enumerate(origins)]
    juml("convert", *files, "--output", "all.nc")
    dates = [netCDF4.num2date(np.arange(4) + i, units, calendar) for i, units in enumerate(origins)]
    expected = netCDF4.date2num(np.concatenate(dates), origins[0], calendar)
    assert np.allclose(oracle("all.nc", "y"), expected, rtol=0, atol=1e-8)


def test_the_dates_of_single_maps_run_along_the_files(juml):
    days = np.array(["2020-01-01", "2020-02-01"], "M8[ns]")
    files = [field(f"{i}.nc", y=range(4), x=range(4), time=day, height=2.0) for i, day in enumerate(days)]
    juml("convert", *files, "--output", "all.nc")
    with xr.open_dataset("all.nc") as result:
        assert (result.time.dims, list(result.time.values), float(result.height)) == (
            ("file",),
            list(days),
            2,
        )


def test_grids_that_differ_in_any_way_are_refused(juml):
    grid = np.arange(16.0).reshape(4, 4)
    cases = {
        "y is 850 in one and 700": [{"y": [1000, level, 500, 10.0]} for level in (850, 700)],
        "y is b in one and c": [{"y": list(names)} for names in ("abcd", "acbd")],
        "y is 5 in one and 3": [{"y": ids} for ids in ([1, 5, 3, 9], [1, 3, 5, 9])],
        "y is 0 in one and 31": [{"y": times(f"days since 2020-{month}-1", range(4))} for month in (1, 2)],
        "lat is 0 in one and 50": [{"lat": (("y", "x"), grid + shift)} for shift in (0, 50)],
    }
    for says, (a, b) in cases.items():
        refused(juml, "info", field("a.nc", **a), field("b.nc", **b), "--stack", says=says)
    cube = {"dimensions": ("t", "y", "x"), "shape": (2, 4, 4)}
    files = [field(f"{i}.nc", **cube, **place) for i, place in enumerate(cases["lat is 0 in one and 50"])]
    assert "without coordinates" in juml("convert", *files, "--output", "all.nc").stderr
    with xr.open_dataset("all.nc") as result:
        assert not result.coords
    xr.Dataset({"u": ("time", [1, 2]), "z": ("level", [1, 2])}).to_netcdf("one.nc")
    refused(juml, "info", "one.nc:u,z", says="the dimension time where the other has level")

    noon = field("noon.nc", y=times("hours since 2019-12-31", [36, 60, 84, 108]), x=np.arange(4) / 10)
    dawn = field("dawn.nc", y=times("days since 2020-01-01", range(4)), x=np.arange(4, dtype="f4") / 10)
    assert juml("info", noon, dawn, "--stack", "--json").json["features"] == 2


def test_features_are_known_by_their_coordinates_except_in_time(juml):
    values = np.random.default_rng(0).normal(size=(9, 2, 3))
    maps = xr.DataArray(values, {"time": range(9), "band": ["red", "nir"], "lev": [0.1, 5, 7]}, name="v")
    maps.to_netcdf("in.nc")
    maps.isel(band=[1, 0]).to_netcdf("swapped.nc")
    maps.transpose("time", "lev", "band").to_netcdf("turned.nc")
    maps.assign_coords(time=range(3, 12)).to_netcdf("later.nc")
    flags = ["--feature-axis", "band,lev"]
    juml("fit", "kmeans", "in.nc", *flags, "-k", 2, "--model", "m.juml")
    refused(juml, "score", "m.juml", "turned.nc", *flags, says="'v[band=nir][lev=0.1]' is column 1")
    refused(juml, "info", "in.nc", "swapped.nc", "--feature-axis", "band", says="'v[band=nir]' is column 0")
    assert "warning" not in juml("info", "in.nc", "later.nc", "--feature-axis", "time").stderr


def test_text_labels_groups_and_probabilities(juml):
    names = np.array(["open water", "forest"] * 4)
    with netCDF4.Dataset("in.nc", "w") as file:
        add(file.createGroup("g"), "x", np.arange(8.0) % 2 + np.arange(8) / 99, ["n"])
        add(file, "padded", np.char.ljust(names, 12).astype("S12").view("S1").reshape(8, 12), ["n", "letter"])
        file.createVariable("strings", str, ["n"])[:] = names
    models = [
        juml("fit", "gnb", "in.nc", "--labels", name, "--model", name + ".juml", "--json").json
        for name in ("padded", "strings")
    ]
    assert models[0]["digest"] == models[1]["digest"]
    juml("predict", "padded.juml", "in.nc:g/x", "--output", "c.nc", "--probabilities", "p.nc")
    with xr.open_dataset("c.nc") as classes, xr.open_dataset("p.nc") as chances:
        assert (classes.labels.flag_meanings, classes.labels.values.tolist()) == (
            "forest open_water",
            [1, 0] * 4,
        )
        assert chances.probabilities.sel({"class": "forest"}).round().values.tolist() == [0, 1] * 4
    assert [column["name"] for column in juml("info", "p.nc", "--json").json["columns"]] == [
        "forest",
        "open water",
    ]


def test_a_default_fill_survives_as_data(juml):
    np.save("in.npy", np.array([0, 65535], "u2"))
    juml("convert", "in.npy", "--output", "out.nc")
    assert as_read(juml, "out.nc").tolist() == [0, 65535]


def test_info_lists_the_variables(juml):
    climate("in.nc")
    report = juml("info", "in.nc", "--json").json
    assert {"in.nc:u", "in.nc:lat"} < {item["address"] for item in report["contents"]}
    u = next(column for column in report["columns"] if column["name"] == "u")
    expected = oracle("in.nc", "u").astype("f8")
    assert (u["missing"], u["mean"], u["std"]) == pytest.approx(
        (5, expected.mean(), expected.std()), rel=1e-12
    )


def test_mistakes_are_named(juml):
    climate("in.nc")
    with netCDF4.Dataset("other.nc", "w") as file:
        add(file, "lat", np.linspace(44, 40, 5), ["lat"])
        add(file, "flipped", np.zeros((5, 7), "i4"), ["lat", "lon"])
        add(file, "turned", np.zeros((7, 5), "i4"), ["lon", "lat"])
    fit = ["fit", "gnb", "in.nc:u", "--feature-axis", "time", "--labels"]
    refused(
        juml,
        *fit,
        "other.nc:flipped",
        says="lat runs from 40 to 44 in one and from 44 to 40 in the other; flip",
    )
    refused(juml, *fit, "other.nc:turned", says="in different places")
    refused(juml, "fit", "kmeans", "in.nc", says=["several variables", "in.nc:u,v"])
    refused(juml, "info", "in.nc:latt", says="did you mean 'lat'")
    refused(juml, "info", "in.nc:u", "--feature-axis", "tim", says="did you mean 'time'", status=2)
    refused(juml, "info", "file:///in.nc", says="local files only")
    refused(juml, "info", "in.nc:u", says="needs the netCDF library", env={"JUML_NETCDF": "absent.so"})


@pytest.mark.parametrize("kind", KINDS)
def test_a_truncated_file_is_refused(juml, kind):
    climate("in.nc", kind)
    Path("in.nc").write_bytes(Path("in.nc").read_bytes()[:-4])
    refused(juml, "info", "in.nc:u", says="truncated")


def test_absurd_headers_are_refused_at_once(juml):
    climate("in.nc", KINDS[0])
    whole = Path("in.nc").read_bytes()
    for place, says in (4, "header claims"), (12, "header of in.nc is"):
        Path("in.nc").write_bytes(whole[:place] + struct.pack(">I", 2**31 - 1) + whole[place + 4 :])
        refused(juml, "info", "in.nc:u", says=says, timeout=10)
    with netCDF4.Dataset("in.nc", "w") as file:
        file.createVariable(
            "x", "f4", [file.createDimension(name, 10**8).name for name in "ab"], chunksizes=(9, 9)
        )
    refused(juml, "info", "in.nc", says="the limit is 2^44", timeout=10)


@pytest.mark.parametrize(("chunks", "flags"), [((1, 30, 40), ["--feature-axis", "time"]), ((5, 7, 9), [])])
def test_chunks_that_reach_over_many_steps_read_the_same(juml, chunks, flags):
    values = np.random.default_rng(0).integers(1000, size=(12, 30, 40), dtype="i4")
    with netCDF4.Dataset("in.nc", "w") as file:
        for name in "ab":
            add(file, name, values, ["time", "y", "x"], storage={"zlib": True, "chunksizes": chunks})
    expected = by_row([*values, *values] if flags else [values, values])
    assert_same(as_read(juml, "in.nc:a,b", *flags, "--memory", "1K", ranks=2), expected)


def test_sorted_rows_lose_their_coordinates(juml):
    climate("in.nc")
    juml("sort", "in.nc:area", "--output", "sorted.nc")
    with xr.open_dataset("sorted.nc") as result:
        assert not {"lat", "lon"} & set(result.variables)
        (values,) = result.data_vars.values()
        assert np.array_equal(values, np.sort(oracle("in.nc", "area"), axis=None))


def test_names_that_a_model_has_twice_are_taken_once_from_each_file(juml):
    climate("a.nc")
    climate("b.nc", start=4)
    flags = ["--stack", "--feature-axis", "time", "--json"]
    fit = juml("fit", "kmeans", "a.nc:u,v", "b.nc:u,v", *flags, "-k", 2, "--model", "m.juml").json
    assert juml("score", "m.juml", "a.nc", "b.nc", *flags).json["inertia"] == fit["model"]["inertia"]


def test_the_dimension_of_the_columns_avoids_those_of_the_input(juml):
    field("in.nc", ("feature", "n"), (5, 4))
    juml("convert", "in.nc", "--feature-axis", "n", "--output", "out.nc")
    with xr.open_dataset("out.nc") as result:
        assert result.data.dims == ("feature", "feature_")
    assert_same(as_read(juml, "out.nc"), oracle("in.nc", "v"))


def test_joining_different_units_gets_a_warning(juml):
    for units in "K", "degC":
        xr.Dataset({"p": ("n", [1.0], {"units": "Pa"}), "t": ("n", [1.0], {"units": units})}).to_netcdf(
            f"{units}.nc"
        )
    assert "is in K but degC.nc:p,t in degC" in juml("info", "K.nc:p,t", "degC.nc:p,t").stderr
