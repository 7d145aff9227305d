"""Describes all that programs can rely on, as a list of facts for each public name.

A later release may add names and facts, but must keep each one that interface.json records.
"""

import inspect
import os
import re
import subprocess
from pathlib import Path

from pycparser import c_ast, c_generator, c_parser

ROOT = Path(__file__).resolve().parents[2]
FOREIGN_TYPES = "bool size_t int32_t int64_t uint8_t uint32_t uint64_t MPI_Comm MPI_Datatype MPI_Op"
MAY_CHANGE = re.compile(r"JUML_(\w*VERSION|MAX_\w+|\w+_DEFAULTS|API)")  # their values, not their names


def output_of(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


# --- C ---


def with_own_includes(header, seen):
    """The system's headers are left out, so that the facts do not depend on the MPI or the C library."""
    if header in seen:
        return ""
    seen.add(header)
    text = (ROOT / "include" / header).read_text()
    return re.sub(
        r"^#include <(.*)>.*",
        lambda it: with_own_includes(it[1], seen) if it[1].startswith("juml/") else "",
        text,
        flags=re.M,
    )


def preprocessed(*flags):
    seen = set()
    text = "".join(f"typedef int {name};\n" for name in FOREIGN_TYPES.split())
    text += "".join(with_own_includes(f"juml/{h.name}", seen) for h in sorted(ROOT.glob("include/juml/*.h")))
    return output_of(os.environ.get("CC", "cc"), "-E", "-P", "-D__attribute__(x)=", *flags, "-", text=text)


def spelled(node):
    """A declaration's type, without the names in it."""

    class Nameless(c_ast.NodeVisitor):
        def visit_TypeDecl(self, inner):
            inner.declname = None

    Nameless().visit(node)
    return c_generator.CGenerator().visit(c_ast.Typename(None, [], None, node.type))


class Declarations(c_ast.NodeVisitor):
    def __init__(self):
        self.facts = {}

    def visit_Struct(self, node):
        if node.decls is None:
            return
        facts = [f"{place}: {spelled(field)} {field.name}" for place, field in enumerate(node.decls)]
        if node.decls[0].name not in ("size", "version"):  # else it says how far it has grown
            facts.append(f"{len(node.decls)} fields")
        self.facts[f"struct {node.name}"] = facts

    def visit_Enumerator(self, node):
        assert node.value, f"{node.name} has no fixed value"
        self.facts[node.name] = [c_generator.CGenerator().visit(node.value)]

    def visit_Decl(self, node):
        if not isinstance(node.type, c_ast.FuncDecl):
            return self.generic_visit(node)
        self.facts[node.name] = [spelled(node)]

    visit_Typedef = visit_Decl


def c_facts():
    declarations = Declarations()
    declarations.visit(c_parser.CParser().parse(preprocessed()))
    facts = declarations.facts
    for name, parameters, body in re.findall(
        r"^#define ((?:JUML|juml)_\w+)(\(.*?\))? (.*)", preprocessed("-dM"), re.M
    ):
        if parameters:
            facts[name] = [f"{parameters.count(',') + 1} arguments"]
        elif body:
            facts[name] = [] if MAY_CHANGE.fullmatch(name) else [body]
    return facts


def symbol_facts(binary):
    library = binary.parents[1] / "lib/libjuml.so.0"
    return dict.fromkeys(
        (f"symbol {name}" for name in output_of("nm", "-D", "--defined-only", "-j", library).split()), ()
    )


# --- The command line ---


def estimators(binary):
    return re.findall(r"^  (\w+) ", output_of(binary, "help").partition("\nEstimators")[2], re.M)


def flags_of(binary, topic):
    """Each spelling of each flag, and each word that it takes."""
    facts = []
    for names, value in re.findall(r"^  ((?:-\S+, )?--\S+) ?(\S*)", output_of(binary, "help", topic), re.M):
        facts += names.split(", ")
        facts += [f"{facts[-1]} {word}" for word in value.split("|") if word.islower()]
    return facts


def command_facts(binary):
    commands = re.findall(r"^  juml (?!help)(\w+)", output_of(binary, "help"), re.M)
    return {f"juml {topic}": flags_of(binary, topic) for topic in commands + estimators(binary)}


# --- Python. Its estimators also carry the defaults of C and of the command line. ---


def parameters_of(function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{place}: "
        yield where + str(parameter.replace(annotation=parameter.empty))


def python_facts(name, value):
    if inspect.isclass(value):
        bases = [base.__name__ for base in value.__mro__[1:] if base.__module__ in ("juml", "builtins")]
        facts = {name: [f"is {base}" for base in bases]}
        if not issubclass(value, Exception):
            facts[name] += parameters_of(value)
    elif inspect.ismodule(value):
        facts = {name: []}
    else:
        return {name: list(parameters_of(value)) if inspect.isroutine(value) else []}
    for member in getattr(value, "__all__", dir(value)):
        if not member.startswith("_") and not hasattr(Exception, member):
            facts |= python_facts(f"{name}.{member}", getattr(value, member))
    return facts


def all_facts(binary):
    import juml

    return c_facts() | symbol_facts(binary) | command_facts(binary) | python_facts("juml", juml)


def broken(recorded, present):
    gone = [name for name in recorded if name not in present]
    kept = [name for name in recorded if name in present]
    return gone + [f"{name}: {fact}" for name in kept for fact in recorded[name] if fact not in present[name]]
