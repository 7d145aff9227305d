"""land_cover.py with scikit-learn, for comparison. It runs on one machine, with the scene in memory."""

import matplotlib.pyplot as plt
import numpy as np
import rasterio
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

with rasterio.open("scene.tif") as scene, rasterio.open("truth.tif") as truth:
    pixels, labels, profile = scene.read().reshape(scene.count, -1).T, truth.read(1), truth.profile
row, column = np.indices(labels.shape) // 32
known = labels != 0
network = make_pipeline(StandardScaler(), MLPClassifier(max_iter=15, learning_rate_init=0.01, random_state=0))
search = GridSearchCV(network, {"mlpclassifier__hidden_layer_sizes": [(16,), (64, 32)]}, cv=GroupKFold(3))
search.fit(pixels[known.ravel()], labels[known], groups=(row * labels.shape[1] + column)[known])

image = search.predict(pixels).reshape(labels.shape)
with rasterio.open("cover.tif", "w", **profile) as cover:
    cover.write(image, 1)
plt.imshow(image, cmap="tab10")
plt.title(f"{search.best_score_:.0%} right on unseen blocks")
plt.savefig("cover.png")
