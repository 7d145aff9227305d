"""Finds the houses and trees in a laser scan. `examples/make_town.py town` writes the input."""

import matplotlib.pyplot as plt
import numpy as np

import juml

town = juml.Dataset("town")
above_ground = town.where(juml.Dataset("town", "classification"), "!=2")
objects = juml.DBSCAN(eps=1, min_samples=10).fit_predict(above_ground)
objects.save("segmented", "cluster", cloud=town)

points, labels = town.to_numpy(whole=True), np.ma.filled(objects.to_numpy(whole=True))
if juml.rank() == 0:
    plt.scatter(*points[labels >= 0, :2].T, c=labels[labels >= 0] % 20, s=1, cmap="tab20")
    plt.title(f"{labels.max() + 1} objects")
    plt.savefig("objects.png")
