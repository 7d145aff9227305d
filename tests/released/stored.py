"""The commands that make the stored files. They run in a folder that has the bundled data as data/."""

FEATURES = "data/iris.csv:sepal_length,sepal_width,petal_length"
CLASSES = ["--labels", "species"]
NUMBERS = ["--labels", "petal_width"]
NETWORK = ["--hidden-layer-sizes", "6,4", "--max-iter", "20", "--shards", "1"]

MODELS = {
    "kmeans": ["fit", "kmeans", FEATURES, "-k", "5"],
    "dbscan": ["fit", "dbscan", FEATURES, "--eps", "0.4"],
    "gnb": ["fit", "gnb", FEATURES, *CLASSES],
    "mlp": ["fit", "mlp", FEATURES, *CLASSES, *NETWORK, "--learning-rate-init", "0.05"],
    "tree": ["fit", "tree", FEATURES, *CLASSES],
    "forest": ["fit", "forest", FEATURES, *CLASSES, "--n-estimators", "5"],
    "mlp_regressor": ["fit", "mlp_regressor", FEATURES, *NUMBERS, *NETWORK],
    "tree_regressor": ["fit", "tree_regressor", FEATURES, *NUMBERS, "--max-depth", "4"],
    "forest_regressor": ["fit", "forest_regressor", FEATURES, *NUMBERS, "--n-estimators", "3"],
    "standard_scaler": ["fit", "standard_scaler", FEATURES],
    "minmax_scaler": ["fit", "minmax_scaler", FEATURES],
    "pca": ["fit", "pca", FEATURES, "--n-components", "2", "--whiten"],
    "staged": ["fit", "gnb", "data/iris.csv", *CLASSES, "--scale", "standard", "--pca", "2"],
    "search": ["search", "tree", FEATURES, *CLASSES, "--grid", "max_depth=1,2,3"],
}
STOPPED = ["kmeans", "mlp", "forest", "search"]  # each also has a checkpoint


def samples_of(name):
    return MODELS[name][2]
