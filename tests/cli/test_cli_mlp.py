from itertools import pairwise

import h5py
import numpy as np
import pytest
from cli_support import blobs, read, refused, write
from scipy.special import expit, softmax
from sklearn.neural_network import MLPClassifier, MLPRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

DATA = "in.h5:x", "--labels", "in.h5:y"
ACTIVATIONS = {"relu": lambda z: np.maximum(z, 0), "sigmoid": expit, "tanh": np.tanh, "linear": lambda z: z}


def flags(**parameters):
    return [word for name, value in parameters.items() for word in (f"--{name.replace('_', '-')}", value)]


def weights(path):
    return np.concatenate([read(path, "coefs"), read(path, "intercepts")])


def layers(flat, widths):
    shapes = list(pairwise(widths))
    parts = np.split(flat, np.cumsum([a * b for a, b in shapes] + widths[1:-1]))
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=False)], parts[len(shapes) :]


def outputs(flat, widths, activation, x):
    coefs, intercepts = layers(flat, widths)
    for coef, intercept in zip(coefs[:-1], intercepts, strict=False):
        x = ACTIVATIONS[activation](x @ coef + intercept)
    return x @ coefs[-1] + intercepts[-1]


@pytest.mark.parametrize(
    ("activation", "loss"),
    [("relu", "log_loss"), ("sigmoid", "squared_error"), ("tanh", "values"), ("linear", "log_loss")],
)
def test_one_step_follows_the_finite_differences_of_the_loss(juml, activation, loss):
    x, y = blobs(0, rows=40, groups=3)
    values = np.column_stack([x[:, 0] ** 2, 1e6 + y])
    heavy = np.arange(40) % 3 + 0.5
    write("in.h5", x=x / 4, y=values if loss == "values" else y, w=heavy)
    widths = [5, 7, 4, 2 if loss == "values" else 3]

    def loss_at(flat):
        z = outputs(flat, widths, activation, x / 4)
        each = {
            "log_loss": lambda: -np.log(softmax(z, axis=1)[np.arange(40), y]),
            "squared_error": lambda: ((expit(z) - np.eye(3)[y]) ** 2).sum(1) / 2,
            "values": lambda: ((z - (values - values.mean(0)) / values.std(0)) ** 2).sum(1) / 2,
        }[loss]()
        return np.average(each, weights=heavy) + 0.3 / 2 * (flat[: -sum(widths[1:])] ** 2).sum() / 40

    fit = [
        "fit",
        *(["mlp_regressor"] if loss == "values" else ["mlp", "--loss", loss]),
        *DATA,
        "--weights",
        "w",
    ]
    fit += flags(
        hidden_layer_sizes="7,4",
        activation=activation,
        solver="sgd",
        momentum=0,
        alpha=0.3,
        learning_rate_init=1,
    )
    juml(*fit, "--max-iter", 0, "--model", "before.h5")
    juml(*fit, "--max-iter", 1, "--model", "after.h5", "--shards", 3)
    start = weights("before.h5")
    differences = [
        (loss_at(start + step) - loss_at(start - step)) / 2e-6 for step in 1e-6 * np.eye(len(start))
    ]
    assert np.abs(differences).max() > 0.01
    np.testing.assert_allclose(start - weights("after.h5"), differences, atol=1e-8)


@pytest.mark.parametrize(
    "settings",
    [
        {"solver": "adam", "activation": "relu"},
        {"solver": "sgd", "activation": "logistic", "learning_rate": "invscaling", "power_t": 0.1},
        {"solver": "sgd", "activation": "tanh", "nesterovs_momentum": False, "regresses": True},
    ],
    ids=lambda settings: settings["activation"],
)
def test_from_the_same_start_it_trains_as_scikit_learn_does(juml, settings):
    settings = {**settings, "batch_size": 32, "alpha": 0.05, "learning_rate_init": 0.02, "shuffle": False}
    regresses = settings.pop("regresses", False)
    x, y = blobs(1, rows=150)
    y = (y - y.mean()) / y.std() if regresses else y
    write("in.h5", x=x, y=y)
    fit = [
        "fit",
        "mlp_regressor" if regresses else "mlp",
        *DATA,
        *flags(hidden_layer_sizes="70,9", **settings),
    ]
    juml(*fit, "--max-iter", 0, "--model", "start.h5")
    juml(*fit, "--max-iter", 4, "--model", "end.h5", ranks=2)
    juml("predict", "end.h5", "in.h5:x", "--output" if regresses else "--probabilities", "out.h5:p")

    class FromOurStart(MLPRegressor if regresses else MLPClassifier):
        def _initialize(self, y, widths, dtype):
            super()._initialize(y, widths, dtype)
            self.coefs_, self.intercepts_ = layers(weights("start.h5"), widths)

    oracle = FromOurStart(hidden_layer_sizes=(70, 9), max_iter=4, **settings).fit(x, y)
    expected = oracle.predict(x) if regresses else oracle.predict_proba(x)
    np.testing.assert_allclose(read("out.h5", "p"), expected, atol=1e-6)
    np.testing.assert_allclose(read("end.h5", "loss_curve"), oracle.loss_curve_, rtol=0.02)


@pytest.mark.parametrize("sync", ["step", "epoch"])
def test_a_file_sorted_by_class_trains_as_well_and_shards_fix_the_bytes(juml, sync):
    x, y = blobs(2, rows=3000)
    write("in.h5", x=x[np.argsort(y)].astype("f4"), y=np.sort(y))
    write("mixed.h5", x=x.astype("f4"), y=y)
    fit = ["fit", "mlp", *flags(hidden_layer_sizes=150, max_iter=4, scale="standard", sync=sync), "--json"]
    on_three = juml(*fit, *DATA, "--model", "three.h5", ranks=3).json
    assert read("three.h5", "parameters/shards") == b"3"
    assert juml(*fit, *DATA, "--shards", 3, threads=2).json["digest"] == on_three["digest"]
    mixed = juml(*fit, "mixed.h5:x", "--labels", "y", "--shards", 3).json
    assert on_three["model"]["loss"] == pytest.approx(mixed["model"]["loss"], rel=0.03)


@pytest.mark.parametrize("batch", [50, 500], ids=["units", "rows"])
def test_ranks_that_each_move_a_part_of_the_weights_save_all_the_moments(juml, batch):
    x, y = blobs(2, rows=1000)
    write("in.h5", x=x, y=y)
    fit = [
        "fit",
        "mlp",
        *DATA,
        *flags(hidden_layer_sizes=1500, batch_size=batch, max_iter=2, shards=3),
        "--json",
    ]
    fit += ["--early-stopping"]
    stopped = juml(*fit, "--checkpoint", "state.h5", "--time-limit", 0.000001, ranks=2, check=False)
    assert stopped.returncode == 3
    resumed = juml(*fit, "--checkpoint", "state.h5").json
    assert resumed["resumed_after"] == 1
    assert resumed["digest"] == juml(*fit).json["digest"]


def test_early_stopping_keeps_the_best_epoch(juml):
    x, y = blobs(3, rows=200)
    write("in.h5", x=x, y=y)
    fit = [
        "fit",
        "mlp",
        "--early-stopping",
        *DATA,
        *flags(n_iter_no_change=3, validation_fraction=0.3),
        "--json",
    ]
    scores = juml(*fit, "--model", "stopped.h5").json["validation_scores"]
    assert len(scores) == np.argmax(scores) + 5
    juml(*fit, "--max-iter", np.argmax(scores) + 1, "--model", "best.h5")
    assert np.array_equal(weights("stopped.h5"), weights("best.h5"))


def test_schedules_lower_the_rate(juml):
    x, y = blobs(3, rows=50)
    write("in.h5", x=x, y=y)
    fit = [
        "fit",
        "mlp",
        *DATA,
        *flags(solver="sgd", momentum=0, alpha=0, hidden_layer_sizes="none"),
        "--json",
    ]
    gains = -np.diff(
        juml(*fit, "--learning-rate-init", 1e-6, "--learning-rate", "cosine", "--max-iter", 6).json[
            "loss_curve"
        ]
    )
    np.testing.assert_allclose(gains / gains[0], (1 + np.cos(np.pi * np.arange(5) / 6)) / 2, rtol=1e-3)
    adaptive = flags(learning_rate_init=1e-5, learning_rate="adaptive", tol=1, n_iter_no_change=1)
    gains = -np.diff(juml(*fit, *adaptive).json["loss_curve"])
    np.testing.assert_allclose(gains / gains[0], [1, 1, 1, 0.2, 0.2, 0.04], rtol=0.01)


def test_a_warm_start_goes_on_with_the_classes_and_the_scaler(juml):
    x, y = blobs(4)
    write("in.h5", x=x, y=y)
    fit = ["fit", "mlp", *DATA, *flags(solver="sgd", momentum=0, shuffle="no", scale="standard")]
    juml(*fit, "--max-iter", 2, "--model", "two.h5")
    juml(*fit, "--max-iter", 5, "--model", "five.h5")
    warm = "fit", "mlp", *DATA, "--warm-start", "two.h5"
    juml(*warm, "--max-iter", 3, "--model", "more.h5")
    assert np.array_equal(weights("more.h5"), weights("five.h5"))
    assert juml(*warm, "--where", "y!=1", "--model", "part.h5", "--json").json["classes"] == list("0123")
    assert np.array_equal(read("part.h5", "scaler/mean"), read("two.h5", "scaler/mean"))
    refused(juml, *warm, "--hidden-layer-sizes", 7, says="cannot change hidden_layer_sizes", status=2)
    refused(juml, *warm, "--scale", "none", says="scale must stay standard", status=2)


def test_mistakes_are_named(juml):
    x, y = blobs(5)
    write("in.h5", x=1000 * x, y=y, real=x[:, 0])
    sgd = flags(solver="sgd", learning_rate_init=1)
    refused(
        juml, "fit", "mlp", *DATA, *sgd, says=["diverged", "lower --learning-rate-init", "--scale"], ranks=3
    )
    refused(juml, "fit", "mlp", "in.h5:x", "--labels", "real", says="use a regressor")
    refused(juml, "fit", "mlp", *DATA, "--hidden-layer-sizes", "1e6,1e6", says="the limit is", status=2)
    assert "no better than a guess" in juml("fit", "mlp", *DATA, "--max-iter", 1).stderr


@pytest.mark.parametrize("widths", [[5, 6, 3], [5, 1]])
def test_networks_of_the_original_juml_predict(juml, widths):
    x, _ = blobs(6, rows=50)
    write("in.h5", x=x)
    random = np.random.default_rng(0)
    with h5py.File("original.h5", "w") as file:
        for i, (inputs, units) in enumerate(pairwise(widths)):
            file[f"{i}_layer/weights"] = coef = random.normal(size=(units, inputs)).astype("f4")
            file[f"{i}_layer/bias"] = bias = random.normal(size=(1, units)).astype("f4")
            x = expit(x @ coef.T + bias)
    juml("predict", "original.h5", "in.h5", "--probabilities", "out.h5")
    expected = np.hstack([1 - x, x]) if widths[-1] == 1 else x / x.sum(1, keepdims=True)
    np.testing.assert_allclose(read("out.h5", "probabilities"), expected, atol=1e-12)
