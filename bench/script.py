"""A whole job, from file to labels, as a scikit-learn user would write it.

python bench/script.py kmeans|gnb DATA.h5 ANSWER.h5
"""

import sys

import h5py

estimator, source, target = sys.argv[1:]
with h5py.File(source) as data, h5py.File(target, "w") as output:
    samples = data["samples"][:]
    if estimator == "kmeans":
        from sklearn.cluster import KMeans

        init = data["init"][:]
        model = KMeans(len(init), init=init, n_init=1, max_iter=20, tol=0).fit(samples)
        output["labels"] = model.labels_
        output["answer"] = model.cluster_centers_
    else:
        from sklearn.naive_bayes import GaussianNB

        output["answer"] = GaussianNB().fit(samples, data["labels"][:]).predict(samples)
