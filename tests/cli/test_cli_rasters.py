"""Rasters, with rasterio as the oracle."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
import xarray as xr
from cli_support import as_read, assert_same, by_row, refused
from PIL import Image
from sklearn.naive_bayes import GaussianNB

PLACE = rasterio.Affine(10, 0, 500000, 0, -10, 5100000)


def write_raster(path, bands, mask=None, **options):
    count, height, width = bands.shape
    profile = {"crs": "EPSG:32633", "transform": PLACE, "dtype": bands.dtype, **options}
    with rasterio.open(path, "w", count=count, height=height, width=width, **profile) as raster:
        raster.write(bands)
        if mask is not None:
            raster.write_mask(mask)


def oracle(path, *indexes):
    with rasterio.open(path) as raster:
        return raster.read(*indexes, masked=True)


@pytest.fixture
def scene():
    """Three bands that show classes 1 to 3, of which clouds hide the last; 0 is unlabelled."""
    random = np.random.default_rng(0)
    classes = random.integers(1, 4, (37, 41), dtype="u1")
    bands = (100 * classes.astype("u2") + random.integers(90, size=(3, 37, 41))).astype("u2")
    bands[1, classes == 3] = bands[2, 0, :9] = 0
    classes[20:] = 0
    write_raster("scene.tif", bands, nodata=0, tiled=True, blockxsize=16, blockysize=16, compress="deflate")
    write_raster("truth.tif", classes[None])
    return bands, classes


@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [
        ("in.tif", "i1", {"nodata": -1, "interleave": "band"}),
        ("in.tif", "f4", {"nodata": float(np.finfo("f4").min)}),
        ("in.tif", "i8", {"mask": np.arange(30).reshape(5, 6) % 4 > 0}),
        ("in.bil", "i2", {"nodata": 3, "driver": "ENVI"}),
    ],
)
def test_bands_and_masks_are_those_of_rasterio(juml, name, dtype, options):
    bands = (np.arange(60).reshape(2, 5, 6) - 9).astype(dtype)
    bands[1, 2, 3] = options.get("nodata", 0)
    write_raster(name, bands, **options)
    assert oracle(name).mask.any()
    assert_same(as_read(juml, name), by_row(list(oracle(name))))


def test_alpha_is_a_mask_and_text_grids_are_rasters(juml):
    write_raster("in.png", np.arange(120, dtype="u1").reshape(4, 5, 6) % 7, driver="PNG")
    assert_same(as_read(juml, "in.png"), by_row(list(oracle("in.png", [1, 2, 3]))))
    assert "band 4 of in.png" in juml("info", "in.png").stderr
    write_raster("in.asc", np.arange(30, dtype="i4").reshape(1, 5, 6), driver="AAIGrid", nodata=7)
    assert_same(as_read(juml, "in.asc"), oracle("in.asc", 1))


def test_a_class_map_is_georeferenced_and_coloured(juml, scene):
    bands, classes = scene
    fit = juml(
        "fit", "gnb", "scene.tif", "--labels", "truth.tif", "--ignore-label", 0, "--model", "m.juml", "--json"
    )
    clear = (bands > 0).all(0)
    lost = [
        {"class": str(k), "rows": (classes == k).sum(), "lost": (~clear)[classes == k].sum()}
        for k in (1, 2, 3)
    ]
    assert fit.json["rows_lost"] == lost
    assert "every row of class 3 is masked" in fit.stderr
    assert "3: {lost} of {rows}".format(**lost[2]) in fit.stderr

    outputs = ["--output", "map.tif", "--probabilities", "chances.tif", "--picture", "map.png", "--force"]
    Path("map.tif.ovr").write_text("the overviews of an earlier map")
    juml("predict", "m.juml", "scene.tif", *outputs)
    assert sorted(map(str, Path().glob("map.tif*"))) == ["map.tif"]
    alone = [Path(name).read_bytes() for name in outputs[1::2]]
    juml("predict", "m.juml", "scene.tif", *outputs, "--memory", "2K", ranks=3)
    assert alone == [Path(name).read_bytes() for name in outputs[1::2]]

    samples, known = np.moveaxis(bands, 0, -1), clear & (classes > 0)
    expected = GaussianNB().fit(samples[known], classes[known])
    with rasterio.open("map.tif") as result, rasterio.open("chances.tif") as chances:
        assert (result.crs, result.transform, result.nodata) == (rasterio.CRS.from_epsg(32633), PLACE, 255)
        assert np.array_equal(result.read_masks(1) > 0, clear)
        assert np.array_equal(result.read(1)[clear], expected.predict(samples[clear]))
        assert (chances.descriptions, chances.transform) == (("1", "2"), PLACE)
        assert np.allclose(chances.read()[:, clear].T, expected.predict_proba(samples[clear]), atol=1e-6)
        assert np.array_equal(chances.read_masks(2) > 0, clear)
        colours = np.array([colour[:3] for colour in result.colormap(1).values()])[result.read(1)]
    picture = np.array(Image.open("map.png").resize((41, 37), Image.Resampling.NEAREST))
    assert np.array_equal(picture, np.where(clear[..., None], colours, 255))
    assert len(np.unique(colours[clear], axis=0)) == 2


def test_a_file_per_band_stacks_only_on_one_grid(juml, scene):
    bands, _ = scene
    for i in range(3):
        write_raster(f"b{i}.tif", bands[i : i + 1], nodata=0)
    assert_same(as_read(juml, "b2.tif", "b0.tif", "--stack"), as_read(juml, "scene.tif:3,band1"))
    write_raster("shifted.tif", bands[:1], transform=rasterio.Affine(10, 0, 500005, 0, -10, 5100000))
    write_raster("zone.tif", bands[:1], crs="EPSG:32634")
    write_raster("coarse.tif", bands[:1, ::2, ::2])
    refused(juml, "info", "b0.tif", "shifted.tif", "--stack", says="x runs from 500005 to")
    refused(juml, "info", "b0.tif", "zone.tif", "--stack", says="coordinate systems differ")
    refused(
        juml, "fit", "gnb", "b0.tif", "--labels", "coarse.tif", says="41 cells in one and 21 in the other"
    )
    refused(
        juml,
        "fit",
        "gnb",
        "b0.tif",
        "b1.tif",
        "--labels",
        "truth.tif",
        "--labels",
        "zone.tif",
        says="zone.tif",
    )
    refused(juml, "fit", "gnb", "b0.tif", "b1.tif", "--labels", "truth.tif", says="add --stack")
    refused(juml, "fit", "kmeans", "b0.tif", "b1.tif", "--output", "map.tif", says="use --stack")


def test_places_survive_a_trip_through_netcdf(juml, scene):
    juml("convert", "scene.tif", "--output", "scene.nc")
    with xr.open_dataset("scene.nc") as result:
        assert (result.band2.dims, float(result.x[1]), float(result.y[1])) == (("y", "x"), 500015, 5099985)
    assert "warning" not in juml("convert", "scene.nc:band1,band2,band3", "--output", "back.tif").stderr
    with rasterio.open("back.tif") as back:
        assert (back.crs, back.transform) == (rasterio.CRS.from_epsg(32633), PLACE)
    assert_same(oracle("back.tif"), oracle("scene.tif"))


def test_failures_are_named_and_lose_nothing(juml, scene, full_at):
    Path("cut.tif").write_bytes(Path("scene.tif").read_bytes()[:3000])
    write_raster("waves.tif", np.zeros((1, 2, 2), "c8"))
    huge = (
        '<VRTDataset rasterXSize="2000000000" rasterYSize="2000000000"><VRTRasterBand band="1"/></VRTDataset>'
    )
    Path("huge.vrt").write_text(huge)
    refused(juml, "info", "cut.tif", says="cannot read cut.tif", ranks=2)
    refused(juml, "info", "waves.tif", says="complex numbers")
    refused(juml, "info", "huge.vrt", says="the limit is 2^44", timeout=10)
    refused(juml, "info", "scene.tif:4", says="bands count from 1")
    refused(juml, "info", "scene.tif", says="needs GDAL", env={"JUML_GDAL": "absent.so"})
    refused(juml, "fit", "kmeans", "data/iris.csv", "--output", "map.tif", says="no grid")
    for name in "cut.tif", "out.nc":
        refused(
            juml,
            "convert",
            "scene.tif",
            "--output",
            name,
            "--force",
            says="cannot write",
            preexec_fn=full_at(3000),
        )


def test_descriptions_that_repeat_or_are_numbers_pick_the_right_bands(juml):
    bands = np.arange(90, dtype="u1").reshape(3, 5, 6)
    for name, descriptions, order in (
        ("same", "aAa", [0, 1, 2]),
        ("digits", "231", [0, 1, 2]),
        ("turned", "123", [2, 0, 1]),
    ):
        write_raster(f"{name}.tif", bands[order])
        with rasterio.open(f"{name}.tif", "r+") as raster:
            raster.descriptions = tuple(descriptions)
    assert_same(as_read(juml, "digits.tif:1,2"), by_row(list(bands[:2])))
    for fitted, scored in ("same.tif", "same.tif"), ("digits.tif", "turned.tif"):
        fit = juml("fit", "kmeans", fitted, "-k", 2, "--model", "m.juml", "--force", "--json").json
        assert juml("score", "m.juml", scored, "--json").json["inertia"] == fit["model"]["inertia"]


def test_a_scene_with_more_nameless_bands_than_the_model_gets_a_warning(juml):
    bands = np.arange(90, dtype="u1").reshape(3, 5, 6)
    write_raster("two.tif", bands[:2])
    write_raster("three.tif", bands)
    juml("fit", "kmeans", "two.tif", "-k", 2, "--model", "m.juml")
    assert "3 bands without names, of which 2" in juml("score", "m.juml", "three.tif").stderr
    assert juml("score", "m.juml", "two.tif").stderr == juml("score", "m.juml", "three.tif:1,2").stderr == ""


def test_coordinate_systems_of_netcdf_are_compared(juml, map_to_raster):
    def write_netcdf(path, **mapping):
        places = {"x": 500005 + 10 * np.arange(4.0), "y": 5099995 - 10 * np.arange(3.0)}
        coordinates = {
            k: (k, v, {"standard_name": f"projection_{k}_coordinate", "units": "m"})
            for k, v in places.items()
        }
        variables = {"v": (("y", "x"), np.ones((3, 4)), {"grid_mapping": "crs"}), "crs": ((), 0, mapping)}
        xr.Dataset(variables, coordinates).to_netcdf(path)

    write_raster("33.tif", np.ones((1, 3, 4), "u1"))
    for zone in 32, 33:
        write_netcdf(f"wkt{zone}.nc", crs_wkt=rasterio.CRS.from_epsg(32600 + zone).to_wkt())
        write_netcdf(
            f"cf{zone}.nc",
            grid_mapping_name="transverse_mercator",
            longitude_of_central_meridian=6.0 * zone - 183,
            scale_factor_at_central_meridian=0.9996,
            false_easting=5e5,
        )
    map_to_raster("cf33.nc", "cf33.tif")
    assert juml("info", "cf33.nc", "wkt33.nc", "33.tif", "--stack", "--json").json["features"] == 3
    for pair in ("wkt32.nc", "wkt33.nc"), ("cf32.nc", "cf33.nc"), ("cf32.nc", "33.tif"):
        refused(juml, "info", *pair, "--stack", says="coordinate systems differ")


def test_a_system_that_geotiff_cannot_hold_gets_a_warning(juml):
    pole = "+proj=ob_tran +o_proj=longlat +o_lat_p=39.25 +lon_0=18 +R=6371229"
    write_raster("in.tif", np.ones((1, 3, 4), "u1"), crs=pole, transform=rasterio.Affine(1, 0, 5, 0, -1, 9))
    assert "has no coordinate system" in juml("convert", "in.tif", "--output", "out.tif").stderr


def test_the_sources_of_a_vrt_are_inputs(juml):
    write_raster("in.tif", np.ones((1, 3, 4), "u1"))
    for name, source in ("inner.vrt", "in.tif"), ("outer.vrt", "inner.vrt"):
        Path(name).write_text(
            '<VRTDataset rasterXSize="4" rasterYSize="3"><VRTRasterBand band="1"><SimpleSource>'
            f'<SourceFilename relativeToVRT="1">{source}</SourceFilename></SimpleSource>'
            "</VRTRasterBand></VRTDataset>"
        )
    refused(
        juml, "convert", "outer.vrt", "--output", "in.tif", "--force", says="would change an input", status=2
    )


def test_maps_of_text_classes_serve_as_labels(juml):
    bands = np.arange(12, dtype="u1").reshape(1, 3, 4)
    write_raster("in.tif", bands, nodata=0)
    Path("truth.csv").write_text("class\n" + "open water\n" * 6 + "forest\n" * 6)
    for name, ranks in ("map.tif", 1), ("map.nc", 2):
        juml(
            "fit", "gnb", "in.tif", "--labels", "truth.csv", "--model", "m.juml", "--output", name, "--force"
        )
        score = juml("score", "m.juml", "in.tif", "--labels", name, "--json", ranks=ranks).json
        assert (score["classes"], score["accuracy"], score["rows"]) == (["forest", "open water"], 1, 11)
