"""The commands that the README and the manual show do run, and their links lead somewhere."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

# What these patterns match is replaced, to keep the test short.
SHORTENED = {
    r"(--model statlog\.h5.*alpha=0\.001),\S*": r"\1 --max-iter 1 --folds 2",
    r"fit forest scene\.tif": r"\g<0> --n-estimators 5",
    r"^cmake -S src/backend/gpu .*": r"\g<0> -G Ninja -DJUML_CUDA=OFF -DCMAKE_BUILD_TYPE=Debug",
    r"juml-gpu-selftest opencl$": r"\g<0> --quick",
    r"4194304 32 64$": "256 4 4",
}

# Commands that start like these are left to the file beside them, which must still have those words.
ELSEWHERE = {
    r"make demo": (".ci/run", "test-long demo"),
    r"make test(?!-)": (".ci/run", "run test"),
    r"make bench": ("tests/bench/test_bench.py", '"-m", "bench"'),
    r"sudo apt-get install": ("tools/setup.sh", "apt-get"),
    r"pip install \.": ("tests/packaging/test_packaging.py", 'install("from_folder", "."'),
    r"export PKG_CONFIG_PATH=|cc .*pkg-config": ("tests/install/test_interface.py", "pkg_config_alone"),
    r"cmake .*build-examples": ("tests/install/application/CMakeLists.txt", "../examples"),
    r"mpirun .* build-examples/heat": ("tests/install/test_install.py", "examples/heat"),
    r"cmake -S examples/plugin|juml fit fuzzy_cmeans": ("tests/install/test_plugin.py", "examples/plugin"),
    r"ctest --test-dir plugin": ("tests/install/test_plugin.py", "passes_the_conformance_suite"),
    r"mpicc .* src/comm/": ("tests/comm/test_counts.py", "src/comm/*/*.c"),
    r"sbatch examples/requeue": ("tests/cli/test_cli_checkpoints.py", "examples/requeue.sbatch"),
    r"mpirun .*(pml_monitoring_enable|--rankfile ranks) .*\./program|juml map .*--traffic run ": (
        "tests/cli/test_cli_map.py",
        "open_mpi_gives_the_traffic_and_obeys_the_rankfile",
    ),
    r"mpirun -n 64 .*rules\.conf": ("tests/cli/test_cli_tune.py", "open_mpi_obeys_the_exported_rules"),
}

NEVER = {
    r"\.venv/bin/python -m bench\.(collectives|mapping|scaling)": "simulates for minutes",
    r"compute-sanitizer ": "needs an NVIDIA GPU",
    r"SLURM_HOSTFILE=hosts srun ": "needs Slurm",
    r"(conda|micromamba) create .*scikit-learn-intelex": "installs the benchmark's other peers",
}

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)
INDENTED = re.compile(r"(?<=\n\n)(?: {4}.*\n)+")
LANGUAGES = {"c", "cmake", "json", "python"}
# Outside sh blocks, this tells a command from output.
COMMAND = re.compile(
    r"(\$ |\w+=\S* )*((juml|mpi\w+|srun|sbatch|c?make|ctest|cc|pip|python3?|pytest|sudo|conda|micromamba|git"
    r"|export|cd|cmp|sh)( |$)|(\.|\.venv|build\S*|tools|examples|bench|tests)/)"
)


def blocks_of(page):
    """Each block of code, as its language and its lines."""
    text = page.read_text()
    blocks = FENCED.findall(text) + [("", block) for block in INDENTED.findall(FENCED.sub("", text))]
    for language, block in blocks:
        lines = map(str.strip, block.replace("\\\n", " ").splitlines())
        yield language, [line for line in lines if line]


def is_excepted(line):
    return any(re.match(pattern, line) for pattern in ELSEWHERE | NEVER)


def commands_of(page):
    lines = [line for language, lines in blocks_of(page) if language == "sh" for line in lines]
    return [line for line in lines if not is_excepted(line)]


def script_of(line, launcher):
    for pattern, shorter in SHORTENED.items():
        line = re.sub(pattern, shorter, line)
    line = re.sub("^mpirun", shlex.join(launcher), line)
    return line.replace(".venv/bin/python", shlex.quote(sys.executable))


@pytest.mark.long
@pytest.mark.parametrize("page", [*filter(commands_of, PAGES)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_order(juml, page, request):
    commands = commands_of(page)
    if ".laz" in "".join(commands):
        request.getfixturevalue("laszip")
    if "opencl" in "".join(commands) and "opencl" not in os.environ.get("JUML_TEST_BACKENDS", ""):
        pytest.skip("JUML_TEST_BACKENDS does not name opencl")
    for folder in ("examples", "src", "tests", "cmake", "include"):  # the last four build the device code
        Path(folder).symlink_to(ROOT / folder)
    Path("build/bin").mkdir(parents=True)
    Path("build/bin/juml").symlink_to(juml.binary)
    path = f"{Path('build/bin').resolve()}{os.pathsep}{os.environ['PATH']}"
    for line in commands:
        result = juml.run(["sh", "-c", script_of(line, juml.launcher)], env={"PATH": path}, check=False)
        expected = re.search(r"# exits with (\d+)$", line)
        assert result.returncode == (int(expected[1]) if expected else 0), f"{line}\n{result.stderr}"


def test_no_command_stands_where_nothing_runs_it(juml):
    synopsis = {line.strip() for line in juml("--help").stdout.splitlines()}
    untested = [
        f"{page.name}: {line}"
        for page in PAGES
        for language, lines in blocks_of(page)
        if language not in LANGUAGES | {"sh"}
        for line in lines
        if COMMAND.match(line) or language not in ("", "text")
        if line not in synopsis and not is_excepted(line)
    ]
    assert untested == []


def test_what_is_left_to_another_test_is_still_there():
    assert [file for file, words in ELSEWHERE.values() if words not in (ROOT / file).read_text()] == []


def prose_of(page):
    return FENCED.sub("", page.read_text())


def anchors_of(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """Each relative link, as its file and its anchor."""
    for link in re.findall(r'(?:\]\(|src=")([^)"]+)', re.sub("`.*?`", "", prose_of(page))):
        if not re.match(r"\w+://", link):
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_resolves():
    dead = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert dead == []


def test_another_page_leads_to_every_page():
    reached = {file for page in PAGES for file, _ in links_of(page) if file != page}
    assert set(PAGES[1:]) - reached == set()
