"""point_cloud.py with scikit-learn, for comparison. It runs on one machine, with the scan in memory."""

from pathlib import Path

import laspy
import matplotlib.pyplot as plt
import numpy as np
from sklearn.cluster import DBSCAN

tiles = {path.name: laspy.read(path) for path in sorted(Path("town").glob("*.laz"))}
points = np.concatenate([tile.xyz for tile in tiles.values()])
above_ground = np.concatenate([tile.classification for tile in tiles.values()]) != 2
labels = np.full(len(points), -2)
labels[above_ground] = DBSCAN(eps=1, min_samples=10).fit_predict(points[above_ground])

Path("segmented").mkdir(exist_ok=True)
parts = np.split(labels, np.cumsum([len(tile) for tile in tiles.values()])[:-1])
for (name, tile), part in zip(tiles.items(), parts, strict=True):
    tile.add_extra_dim(laspy.ExtraBytesParams("cluster", "int32"))
    tile.cluster = part
    tile.write(f"segmented/{name}")
plt.scatter(*points[labels >= 0, :2].T, c=labels[labels >= 0] % 20, s=1, cmap="tab20")
plt.title(f"{labels.max() + 1} objects")
plt.savefig("objects.png")
