"""Runs one peer once, in whichever Python has it: python -m bench.peers JOB MODULE DATA.h5 ANSWER.h5

The time leaves out imports, reading, conversion to the peer's own types, and a warm-up on a few rows.
"""

import importlib
import json
import math
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import h5py
import numpy as np

from bench.quality import SCORED_ROWS, Array

ITERATIONS = 20
HIDDEN, EPOCHS, RATE, MOMENTUM = 1000, 2, 0.01, 0.9
DEPTH, TREES = 10, 20
COMPONENTS = 10
WARM_UP_ROWS = 1000

Data = dict[str, Array]
Prepared = tuple[Callable[[], Any], Callable[[Any], Array]]  # the timed call, and the answer in its result


def lloyd_like_sklearn(module: str, data: Data) -> Prepared:
    cluster = importlib.import_module(f"{module}.cluster")
    model = cluster.KMeans(len(data["init"]), init=data["init"], n_init=1, max_iter=ITERATIONS, tol=0)
    return lambda: model.fit(data["samples"]), lambda fitted: fitted.cluster_centers_


def lloyd_faiss(data: Data) -> Prepared:
    import faiss

    samples, init = (data[name].astype("float32", copy=False) for name in ("samples", "init"))
    model = faiss.Kmeans(samples.shape[1], len(init), niter=ITERATIONS, max_points_per_centroid=len(samples))
    return lambda: model.train(samples, init_centroids=init), lambda _: model.centroids


def seed_sklearn(data: Data) -> Prepared:
    from sklearn.cluster import kmeans_plusplus

    return lambda: kmeans_plusplus(data["samples"], len(data["init"]), random_state=0), lambda result: result[
        0
    ]


def seed_onedal(data: Data) -> Prepared:
    import daal4py

    clusters = len(data["init"])
    trials = 2 + int(math.log(clusters))  # scikit-learn's number, and juml's
    seeding = daal4py.kmeans_init(clusters, fptype="float", method="plusPlusDense", nTrials=trials)
    return lambda: seeding.compute(data["samples"]), lambda result: result.centroids


def gnb_fit_sklearn(data: Data) -> Prepared:
    from sklearn.naive_bayes import GaussianNB

    samples = data["samples"]
    return lambda: GaussianNB().fit(samples, data["labels"]), lambda model: model.predict(
        samples[:SCORED_ROWS]
    )


def gnb_fit_mlpack(data: Data) -> Prepared:
    import mlpack

    samples, labels = data["samples"].astype("float64"), data["labels"].astype("int64")
    return (
        lambda: mlpack.nbc(training=samples, labels=labels)["output_model"],
        lambda model: mlpack.nbc(input_model=model, test=samples[:SCORED_ROWS])["predictions"],
    )


def gnb_predict_sklearn(data: Data) -> Prepared:
    from sklearn.naive_bayes import GaussianNB

    model = GaussianNB().fit(data["samples"], data["labels"])
    return lambda: model.predict(data["samples"]), lambda predicted: predicted


def dbscan_pargeo(data: Data) -> Prepared:
    from dbscan import DBSCAN

    samples, eps, min_samples = (
        data["samples"].astype("float64"),
        data["eps"].item(),
        data["min_samples"].item(),
    )
    return lambda: DBSCAN(samples, eps=eps, min_samples=min_samples), lambda result: result[0]


def dbscan_sklearn(data: Data) -> Prepared:
    from sklearn.cluster import DBSCAN

    model = DBSCAN(data["eps"].item(), min_samples=data["min_samples"].item(), n_jobs=-1)
    return lambda: model.fit_predict(data["samples"]), lambda labels: labels


def mlp_sklearn(batch: int, data: Data) -> Prepared:
    from sklearn.neural_network import MLPClassifier

    model = MLPClassifier((HIDDEN,), solver="sgd", alpha=0, batch_size=batch, max_iter=EPOCHS, random_state=0)
    model.set_params(learning_rate_init=RATE, momentum=MOMENTUM, nesterovs_momentum=False)
    return lambda: model.fit(data["samples"], data["labels"]), lambda fitted: fitted.predict(
        data["new_samples"]
    )


def mlp_torch(batch: int, data: Data) -> Prepared:
    import torch
    from torch import nn

    samples, labels = torch.from_numpy(data["samples"]), torch.from_numpy(data["labels"]).long()

    def fit() -> Any:
        torch.manual_seed(0)
        layers = nn.Linear(samples.shape[1], HIDDEN), nn.ReLU(True), nn.Linear(HIDDEN, int(labels.max()) + 1)
        network = nn.Sequential(*layers)
        optimiser = torch.optim.SGD(network.parameters(), RATE, momentum=MOMENTUM, fused=True)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(samples)).split(batch):
                optimiser.zero_grad()
                nn.functional.cross_entropy(network(samples[rows]), labels[rows]).backward()
                optimiser.step()
        return network

    return fit, lambda network: network(torch.from_numpy(data["new_samples"])).argmax(1).numpy()


def trees_lightgbm(trees: int, data: Data) -> Prepared:
    """Squared error on labels of 0 and 1 is the Gini criterion. Binning is part of the time."""
    import lightgbm

    settings = {
        "objective": "l2",
        "learning_rate": 1,
        "max_depth": DEPTH,
        "num_leaves": 2**DEPTH,
        "max_bin": 255,
        "min_data_in_leaf": 1,
        "force_col_wise": True,
        "verbose": -1,
    }
    if trees > 1:
        columns = data["samples"].shape[1]
        settings |= {
            "boosting": "rf",
            "bagging_freq": 1,
            "bagging_fraction": 0.632,
            "feature_fraction_bynode": columns**-0.5,
        }
    return (
        lambda: lightgbm.train(
            settings, lightgbm.Dataset(data["samples"], data["labels"], params=settings), trees
        ),
        lambda model: model.predict(data["new_samples"]) > 0.5,
    )


def pca_like_sklearn(module: str, data: Data) -> Prepared:
    model = importlib.import_module(f"{module}.decomposition").PCA(COMPONENTS, svd_solver="covariance_eigh")
    return lambda: model.fit(data["samples"]), lambda fitted: fitted.components_


def sort_numpy(data: Data) -> Prepared:
    return lambda: np.sort(data["samples"]), lambda keys: keys


# job -> the module that a Python must have -> how to prepare the call
PEERS: dict[str, dict[str, Callable[[Data], Prepared]]] = {
    "lloyd": {
        "sklearn": lambda data: lloyd_like_sklearn("sklearn", data),
        "sklearnex": lambda data: lloyd_like_sklearn("sklearnex", data),
        "faiss": lloyd_faiss,
    },
    "seed": {"sklearn": seed_sklearn, "daal4py": seed_onedal},
    "gnb-fit": {"sklearn": gnb_fit_sklearn, "mlpack": gnb_fit_mlpack},
    "gnb-predict": {"sklearn": gnb_predict_sklearn},
    "dbscan": {"dbscan": dbscan_pargeo},
    "dbscan-wide": {"sklearn": dbscan_sklearn},  # the other takes at most 20 columns
    **{
        f"mlp-{batch}": {"sklearn": partial(mlp_sklearn, batch), "torch": partial(mlp_torch, batch)}
        for batch in (100, 1024)
    },
    "tree": {"lightgbm": partial(trees_lightgbm, 1)},
    "forest": {"lightgbm": partial(trees_lightgbm, TREES)},
    "pca": {module: partial(pca_like_sklearn, module) for module in ("sklearn", "sklearnex")},
    "sort": {"numpy": sort_numpy},
}


def main(job: str, module: str, data_path: str, answer_path: str) -> None:
    warnings.simplefilter("ignore")
    prepare = PEERS[job][module]
    with h5py.File(data_path) as file:
        data = {name: values[:] for name, values in file.items()}
    warm_up, _ = prepare({name: values[:WARM_UP_ROWS] for name, values in data.items()})
    warm_up()

    call, answer_in = prepare(data)
    start = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    with h5py.File(answer_path, "w") as file:
        file["answer"] = answer_in(result)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
