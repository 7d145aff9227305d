"""Point clouds made and compared with laspy, which compresses with lazrs and not with LASzip."""

from pathlib import Path

import laspy
import numpy as np
from laspy.vlrs.vlrlist import VLRList

# The version in which each point format is written.
VERSIONS = ["1.1", "1.1", "1.2", "1.2", "1.3", "1.3", "1.4", "1.4", "1.4", "1.4", "1.4"]


def projection(code):
    wkt = f'PROJCS["grid",GEOGCS["g",AUTHORITY["EPSG","4289"]],AUTHORITY["EPSG","{code}"]]'
    return laspy.vlrs.known.WktCoordinateSystemVlr(wkt)


def write_tile(path, count=500, point_format=6, seed=0, extra=(), code=28992):
    """A tile in which every bit of every point is random, with scales and offsets that round."""
    random = np.random.default_rng([seed, point_format])
    header = laspy.LasHeader(point_format=point_format, version=VERSIONS[point_format])
    header.scales = [0.001, 0.0025, 0.01 / 3]
    header.offsets = random.uniform(0, 1, 3) + np.array([85_000, 6_600_000, -7])
    header.add_extra_dims(list(extra))
    header.vlrs.extend([projection(code), laspy.VLR("someone", 7, "a note", b"kept as it is")])
    tile = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(count, header=header))
    array = tile.points.array
    array.view(np.uint8)[:] = random.integers(256, size=array.nbytes, dtype=np.uint8)
    for name in array.dtype.names:
        if array[name].dtype.kind == "f":
            array[name] = random.normal(size=array[name].shape)
    for name in "XYZ":
        array[name] //= 4096
    if point_format >= 9:  # lazrs cannot read back its own wave packets where the channel changes
        tile.scanner_channel[:] = 2
    if point_format >= 6:
        tile.evlrs = VLRList([laspy.VLR("someone", 8, "at the end", random.bytes(70_000))])
    Path(path).parent.mkdir(exist_ok=True)
    tile.write(path)
    return laspy.read(path)


def columns(tiles, *names):
    return np.concatenate([np.column_stack([np.asarray(tile[name]) for name in names]) for tile in tiles])


def records(found):
    rewritten = [("LASF_Spec", 4), ("laszip encoded", 22204), ("copc", 1), ("copc", 1000)]
    return [
        (record.user_id, record.record_id, record.description, record.record_data_bytes())
        for record in found or []
        if (record.user_id, record.record_id) not in rewritten
    ]


def assert_nothing_lost(original, copy, added="cluster"):
    """The copy is the original to the byte in every point, but for the added dimension at its end."""
    size = original.header.point_format.size
    points = copy.points.array.view(np.uint8).reshape(len(copy), copy.header.point_format.size)
    assert points[:, :size].tobytes() == original.points.array.tobytes()
    before, after = (list(each.point_format.dimension_names) for each in (original, copy))
    if added:
        assert after.pop() == added
    assert after == before or before[-1] == "ExtraBytes"
    for field in "version", "scales", "offsets", "mins", "maxs", "uuid", "creation_date", "file_source_id":
        assert np.all(getattr(copy.header, field) == getattr(original.header, field)), field
    assert copy.header.global_encoding.value == original.header.global_encoding.value
    assert np.array_equal(copy.header.number_of_points_by_return, original.header.number_of_points_by_return)
    assert records(copy.vlrs) == records(original.vlrs)
    assert records(copy.evlrs) == records(original.evlrs)
