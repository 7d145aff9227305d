"""Records a release: .venv/bin/python tests/released/record.py

It adds the new names to interface.json, and stores a file of each kind that this version has none of.
It never replaces a file, and refuses to drop a fact.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import interface
import stored

HERE = Path(__file__).resolve().parent
BINARY = interface.ROOT / "build/bin/juml"
OF_THE_RUN = ("seconds", "ranks", "threads", "backend", "device", "shares")


def record_interface():
    path = HERE / "interface.json"
    facts = interface.all_facts(BINARY)
    if path.exists() and (lost := interface.broken(json.loads(path.read_text()), facts)):
        sys.exit("This would break:\n" + "\n".join(lost))
    lines = [f"{json.dumps(name)}: {json.dumps(facts[name])}" for name in sorted(facts)]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record_model(name, folder):
    model = folder / f"{name}.h5"
    if model.exists():
        return
    interface.output_of(BINARY, *stored.MODELS[name], "--model", model)
    interface.output_of(BINARY, "predict", model, stored.samples_of(name), "--output", folder / f"{name}.csv")
    info = json.loads(interface.output_of(BINARY, "info", model, "--json"))
    facts = {key: value for key, value in info.items() if key not in OF_THE_RUN}
    (folder / f"{name}.json").write_text(json.dumps(facts) + "\n")
    if name in stored.STOPPED:
        stop = ["--checkpoint", folder / f"{name}.checkpoint", "--time-limit", "0", "--threads", "1"]
        assert subprocess.run([BINARY, *stored.MODELS[name], *stop], check=False).returncode == 3


def record_profile(path):
    if not path.exists():
        tune = ["tune", "--time-limit", "2", "--largest", "64K", "--output", path]
        interface.output_of(shutil.which("mpirun"), "-n", "2", BINARY, *tune)


if __name__ == "__main__":
    os.chdir(interface.ROOT)
    sys.path.insert(0, "python")
    os.environ["JUML_LIBRARY"] = str(BINARY.parents[1] / "lib/libjuml.so.0")
    folder = HERE / interface.output_of(BINARY, "--version").split()[-1]
    folder.mkdir(exist_ok=True)
    for name in stored.MODELS:
        record_model(name, folder)
    record_profile(folder / "profile.json")
    record_interface()
