import re
import resource

import pytest
from cloud_support import write_tile


@pytest.fixture(scope="session")
def has_laszip(juml, tmp_path_factory):
    """Where set-up could fetch LASzip, it must work."""
    if (juml.binary.parents[1] / "lib/juml/liblaszip.so").exists():
        return True
    path = tmp_path_factory.mktemp("laszip") / "probe.laz"
    write_tile(path)
    return "needs LASzip" not in juml("info", path, check=False).stderr


@pytest.fixture
def full_at(juml):
    """Gives a preexec_fn after which no file can grow beyond `size` bytes."""

    def limit(size):
        def fill_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        if "MPI_Init" in juml("--version", check=False, preexec_fn=fill_disk).stderr:
            pytest.skip("this MPI needs a larger file to start")
        return fill_disk

    return limit


@pytest.fixture
def map_to_raster(juml):
    """Converts netCDF with a grid mapping, which needs a driver that some GDALs have only as a plug-in."""

    def convert(source, output):
        result = juml("convert", source, "--output", output, check=False)
        if "plugin gdal_netCDF.so is not available" in result.stderr:
            pytest.skip("GDAL's netCDF driver is not installed")
        assert result.returncode == 0, result.stderr

    return convert


@pytest.fixture
def open_mpi(juml):
    if not re.search(r"\((OpenRTE|Open MPI)\)", juml.run([*juml.launcher, "--version"]).stdout):
        pytest.skip("needs Open MPI")


@pytest.fixture
def laszip(has_laszip):
    if not has_laszip:
        pytest.skip("LASzip is not installed")
