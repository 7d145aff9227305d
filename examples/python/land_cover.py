"""Maps a scene's land cover from the fields that were surveyed. examples/make_scene.py writes the input."""

import matplotlib.pyplot as plt

import juml

scene, truth = juml.Dataset("scene.tif"), juml.Dataset("truth.tif")
network = juml.MLPClassifier(scale="standard", max_iter=15, learning_rate_init=0.01, shards=4)
search = juml.GridSearchCV(network, {"hidden_layer_sizes": [(16,), (64, 32)]}, cv=3, block_size=32)
search.fit(scene.where(truth, "!=0"), truth)

cover = search.predict(scene)
cover.save("cover.tif")
image = cover.to_numpy(whole=True).reshape(cover.grid)
if juml.rank() == 0:
    plt.imshow(image, cmap="tab10")
    plt.title(f"{search.best_score_:.0%} right on unseen blocks")
    plt.savefig("cover.png")
