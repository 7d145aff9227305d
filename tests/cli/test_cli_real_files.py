"""Files that other programs wrote read as their own libraries read them."""

import h5py
import netCDF4
import numpy as np
import pytest
import rasterio
from cli_support import as_read, assert_same, by_row, refused


@pytest.mark.parametrize(
    ("name", "variables"),
    [
        ("reduced.nc", "sst ice"),
        ("sub.nc", "u"),
        ("bcsd_obs_1999.nc", "tas"),
        ("lcc_km.nc", "prcp"),
        ("atlantic_profiles.nc", "theta"),
        ("ubyte.nc", "ub sb sb2"),
    ],
)
def test_netcdf(juml, real_data, name, variables):
    with netCDF4.Dataset(real_data / "netcdf" / name) as file:
        for variable in variables.split():
            assert_same(as_read(juml, f"{file.filepath()}:{variable}"), file[variable][...])


def test_a_cf_grid_mapping_becomes_a_rasters_system(map_to_raster, real_data):
    map_to_raster(real_data / "netcdf/lcc_km.nc", "out.tif")
    with rasterio.open("out.tif") as found, rasterio.open(real_data / "netcdf/lcc_km.nc") as expected:
        assert np.allclose(found.lnglat(), expected.lnglat(), atol=1e-6)
        assert found.lnglat() == pytest.approx((-105.6, 38.7), abs=0.5)


@pytest.mark.parametrize("name", ["L7_ETMs.tif", "RGB.byte.tif"])
def test_rasters(juml, real_data, name):
    with rasterio.open(real_data / "landcover" / name) as raster:
        assert_same(as_read(juml, raster.name, ranks=3), by_row(list(raster.read(masked=True))))


def test_numpy(juml, real_data):
    for name in "slovenia_s2_scenes.npy", "slovenia_lulc.npy":
        expected = np.load(real_data / "landcover" / name)
        assert_same(as_read(juml, real_data / "landcover" / name, "--feature-axis", -1), expected.squeeze())


@pytest.mark.parametrize(
    ("name", "item", "flags", "expected"),
    [
        ("partial.mat", "var2", [], lambda file: file["var2"][()].T),
        ("nsrdb_means.h5", "ghi", ["--feature-axis", 0], lambda file: file["ghi"][()].T),
        ("nsrdb_means.h5", "meta/population", [], lambda file: file["meta"]["population"]),
        (
            "smpl_compound_chunked.h5",
            "CompoundChunked/f_name",
            [],
            lambda file: file["CompoundChunked"]["f_name"],
        ),
        ("vaex_titanic.hdf5", "table/columns/age", [], lambda file: file["table/columns/age/data"][()]),
    ],
)
def test_hdf5(juml, real_data, name, item, flags, expected):
    with h5py.File(real_data / "hdf5" / name) as file:
        assert_same(as_read(juml, f"{file.filename}:{item}", *flags), expected(file))


def test_a_missing_filter_is_named(juml, real_data):
    refused(juml, "info", real_data / "hdf5/blosc_bigendian.h5", says="'blosc' (number 32001)")


def test_the_slovenian_cube_becomes_a_map_that_blocks_do_not_flatter(juml, real_data):
    cube, truth = (real_data / "landcover" / f"slovenia_{name}.npy" for name in ("s2_scenes", "lulc"))
    search = "search", "forest", cube, "--feature-axis", "0,3", "--labels", truth, "--ignore-label", 0
    search += "--n-estimators", 10, "--scoring", "kappa", "--json"
    in_blocks = juml(*search, "--block-size", 25, "--output", "map.npy").json["best_score"]
    assert 0.6 < in_blocks < juml(*search).json["best_score"] - 0.05
    assert np.load("map.npy").shape == (101, 100)
    assert np.mean(np.load("map.npy") == np.load(truth)[..., 0]) > 0.97
