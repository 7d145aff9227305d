import base64
import io
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
from cli_support import blobs, refused, write
from PIL import Image


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]

    def picture(self):
        (image,) = self.all("img")
        return Image.open(io.BytesIO(base64.b64decode(image["src"].split(",")[1], validate=True)))


def test_names_stay_text(juml):
    names = ["<script>alert(1)</script>", "a&amp;b", "<img src=x onerror=y> 'é'"]
    rows = (f"{i % 3 + i / 100},{i % 7},{names[i % 3]}" for i in range(60))
    Path("<b>.csv").write_text("\n".join(["<svg>x,</table>,class", *rows]))
    juml("search", "tree", "<b>.csv", "--labels", "class", "--grid", "max_depth=1,2", "--report", "r.html")
    page = Page("r.html")
    assert {*names, "<svg>x", "</table>", "2 *", "Validation"} <= set(page.texts)
    assert not page.all("script") + page.all("svg") + page.all("link")
    assert page.picture().format == "PNG"


def test_a_page_has_the_curve_the_matrix_and_the_map(juml):
    x, y = blobs(0)
    write("in.h5", x=x.reshape(20, 30, 5), y=y.reshape(20, 30))
    data = "in.h5:x", "--labels", "y", "--feature-axis", 2
    juml(
        "fit", "mlp", *data, "--max-iter", 7, "--model", "m.h5", "--picture", "m.png", "--report", "fit.html"
    )
    confusion = juml("score", "m.h5", *data, "--report", "score.html", "--json", ranks=3).json["confusion"]
    for page in Page("fit.html"), Page("score.html"):
        assert page.picture().tobytes() == Image.open("m.png").tobytes()
        assert len(page.all("path")[-1]["d"].split()) == 2 * 7 + 1
        assert " ".join(map(str, confusion[1])) in " ".join(page.texts)
        assert "hidden_layer_sizes" in page.texts
    refused(juml, "score", "m.h5", *data, "--report", "score.html", says="--force")
    refused(juml, "score", "m.h5", *data, "--report", "score.txt", says=".html", status=2)


def test_a_regressor_s_map_runs_from_dark_to_bright(juml):
    slope = np.tile(np.arange(10.0), (10, 1))
    write("in.h5", x=slope[..., None], y=slope)
    juml("fit", "tree_regressor", "in.h5:x", "--labels", "y", "--feature-axis", 2, "--report", "r.html")
    brightness = np.asarray(Page("r.html").picture().convert("L"), dtype=int)[0, ::80]
    assert (np.diff(brightness) > 0).all()
