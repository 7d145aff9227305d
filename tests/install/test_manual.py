"""The installed man page and completion, which must keep up with the help."""

import os
import pty
import re
import select

import pytest

pytestmark = pytest.mark.long


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z0-9-]*", text))


def test_the_man_page_renders_cleanly_and_has_all_of_the_help(juml, prefix):
    result = juml.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man/man1/juml.1"])
    assert result.stderr == ""
    overview = juml("help").stdout
    topics = re.findall(
        r"^  (?:juml )?([a-z][\w-]*) ", overview.replace("  juml help", "").replace("  juml --", ""), re.M
    )
    assert {"fit", "info", "kmeans", "forest"} <= set(topics)
    assert re.findall(r"^   ([a-z][\w-]*)$", result.stdout, re.M) == topics
    assert flags_in(juml("help", "search", "mlp").stdout) <= flags_in(result.stdout)
    assert "Use only the rows that meet it, such as 'class!=2'" in result.stdout


@pytest.fixture
def complete(juml, prefix, tmp_path):
    """Types a line into a real bash, has it insert all completions, and gives those."""
    (tmp_path / "scene.h5").touch()
    (tmp_path / "rc").write_text(
        f"set -u; source {prefix}/share/bash-completion/completions/juml\n"
        'juml() { printf "<%s>" "$@"; echo "END$?"; }\n'
        "bind '\"\\C-t\": insert-completions'\n"
    )
    keyboard, terminal = pty.openpty()
    shell = ["bash", "--noprofile", "--rcfile", "rc", "-i"]
    settings = {"TERM": "dumb", "INPUTRC": os.devnull, "HISTFILE": os.devnull}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)

    def press(line):
        os.write(keyboard, f"juml {line}\x14\n".encode())
        screen = ""
        while "END0" not in screen:
            assert select.select([keyboard], [], [], 30)[0], screen
            screen += os.read(keyboard, 65536).decode()
        assert "bash: " not in screen.partition("juml ")[2]
        return set(re.findall("<(.*?)>", screen)[line.count(" ") :])

    with juml.running(shell, env=settings, cwd=tmp_path, **streams) as bash:
        yield press
        bash.kill()
    os.close(keyboard)
    os.close(terminal)


def test_bash_completes_each_kind_of_word(complete):
    assert complete("s") == {"score", "search", "sort"}
    assert complete("help km") == {"kmeans"}
    assert complete("fit --quiet d") == {"dbscan"}
    assert complete("fit kmeans sc") == {"scene.h5"}
    assert complete("predict sc") == {"scene.h5"}
    assert complete("fit kmeans scene.h5 --n-cl") == {"--n-clusters"}
    assert complete("fit kmeans --init ") == {"k-means++", "random"}
    assert complete("fit kmeans --init sc") == {"scene.h5"}
    assert complete("fit kmeans --output sc") == {"scene.h5"}
    assert complete("info --backend c") == {"cpu", "cuda"}
    assert complete("info --missing=s") == {"--missing=skip"}
    assert complete("info --threads sc") == {"sc"}
    assert complete("mistyped sc") == {"scene.h5"}


@pytest.mark.parametrize("topic", ["sort", "search mlp"])
def test_bash_offers_the_flags_of_the_help(juml, complete, topic):
    terms = re.findall(r"^  (-\S+(?: -\S+)?)", juml("help", *topic.split()).stdout, re.M)
    assert complete(f"{topic} -") == flags_in(" ".join(terms)) | {"--help"}
