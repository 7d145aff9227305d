"""Makes one HTML page of the public headers. Usage: reference.py OUTPUT HEADER..."""

import html
import re
import sys
from collections.abc import Iterator
from pathlib import Path

STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: auto; padding: 1rem }
h2 { margin-top: 3rem; border-bottom: 1px solid #888 }
pre { background: #8882; padding: .6rem; margin: 1.5rem 0 .4rem; overflow-x: auto; font-size: 14px }
p { margin: .4rem 0 } a { text-decoration: none } :target { background: #fd06 }
nav { columns: 20rem } nav a { display: block }
"""
NAME = r"\b(?:juml|JUML)_\w+"
COMMENT = r"/\*.*?\*/"
# What a piece of code declares: macros, functions, types and the values of enumerations.
DECLARED = re.compile(
    rf"#define ({NAME})|({NAME})\(|({NAME}) =|^(?:\}}|typedef [^(\n]*) ({NAME});|^struct ({NAME}) \{{", re.M
)
# Guards, includes, notes to the linter, and the bodies of long macros.
NOISE = re.compile(
    r"^#if(?:def __cplusplus|ndef \w+\n#define \w+ 1).*?^#endif\n"
    r"|^#(?:ifndef|endif|include|define \w+_H$)[^\n]*\n"
    r"|^/\* NOLINT[^\n]*\n| *\\\n(?:[^\n]*\\\n)*[^\n]*|JUML_API ",
    re.M | re.S,
)


def entries(header: str) -> Iterator[tuple[str, str]]:
    """Each comment, with the code that follows it up to a blank line. Either may be empty."""
    for paragraph in re.split(r"\n\n+(?=\S)|\n(?=/\*)", header.strip()):
        parts = re.fullmatch(rf"({COMMENT})?(.*)", paragraph, re.S)
        assert parts
        comment = re.sub(r"^ \*? ?", "", (parts[1] or "")[2:-2], flags=re.M).strip()
        # Without JUML_API, a declaration's other lines must move left too.
        code = re.sub(r"(?m)^JUML_API [^;]*", lambda it: it[0].replace("\n" + " " * 9, "\n"), parts[2] + "\n")
        code = NOISE.sub("", code).strip()
        if code or not parts[2].strip() or "#ifndef JUML_" in parts[2]:
            yield comment, code


def declared(code: str) -> list[str]:
    return ["".join(found) for found in DECLARED.findall(re.sub(COMMENT, "", code, flags=re.S))]


def linked(text: str, names: set[str]) -> str:
    def link(name: re.Match[str]) -> str:
        return f'<a href="#{name[0]}">{name[0]}</a>' if name[0] in names else name[0]

    return re.sub(NAME, link, html.escape(text, quote=False))


def prose(comment: str, names: set[str]) -> Iterator[str]:
    if heading := re.fullmatch(r"--- (.*)\s---", comment, re.S):
        yield f"<h3>{linked(heading[1], names)}</h3>"
        return
    for paragraph in filter(None, re.split(r"\n\n|\n(?=- )", comment)):
        text = re.sub(r"`(.*?)`", r"<code>\1</code>", linked(paragraph, names))
        yield f"<pre>{text}</pre>" if text.startswith("    ") else f"<p>{re.sub('^- ', '&bull; ', text)}</p>"


def page(headers: list[Path]) -> Iterator[str]:
    headers = sorted(headers, key=lambda path: (path.name != "juml.h", path.name))  # it has the conventions
    contents = {path.name: list(entries(path.read_text("utf-8"))) for path in headers}
    names = {name for found in contents.values() for _, code in found for name in declared(code)}
    unplaced = set(names)
    yield '<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>juml in C</title>'
    yield f"<style>{STYLE}</style><h1>juml in C</h1><p>"
    yield from (f'<a href="#{header}">{header}</a>' for header in [*contents, "Index"])
    for header, found in contents.items():
        yield f'<h2 id="{header}">&lt;juml/{header}&gt;</h2>'
        for comment, code in found:
            yield from (f'<a id="{name}"></a>' for name in sorted(unplaced.intersection(declared(code))))
            unplaced.difference_update(declared(code))
            if code:
                yield f"<pre>{linked(code, names)}</pre>"
            yield from prose(comment, names)
    index = " ".join(sorted(names, key=lambda name: (name.lower(), name)))
    yield f'<h2 id="Index">Index</h2><nav>{linked(index, names)}</nav></html>'


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("\n".join(page([Path(name) for name in sys.argv[2:]])) + "\n", "utf-8")
