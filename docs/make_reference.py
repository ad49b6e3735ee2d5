"""Write reference.md from the docstrings: python docs/make_reference.py

Signatures come from the source text, so that the page does not change with the version of Python.
"""

import ast
import copy
import inspect
import re
import textwrap
from dataclasses import fields, is_dataclass
from functools import cache, cached_property
from pathlib import Path

import betabern
from betabern.common.table import Result, Table
from betabern.rates.distributions.distribution import Distribution
from betabern.readers.options import Options

PAGE = Path(__file__).with_name("reference.md")
MODULES = {
    "betabern": betabern,
    "betabern.latent": betabern.latent,
    "betabern.plots": betabern.plots,
}
INTRODUCTION = """# Reference

Every public name. `python docs/make_reference.py` writes this page from the docstrings, and
`help()` also shows their examples. For a command's options, run `betabern COMMAND --help`.

`Floats` and `Ints` are NumPy arrays, and `Values` is an array or one number. `rng` is a seed or a
NumPy `Generator`. A distribution's methods return `Values`. Whatever prints as a table is a
[Result](#class-result)."""
WIDTH = 100
INTERNAL = {"study", "days_covered", "coverage_by_draw"}
"""Members that one part of the package offers to another, and not to users."""

# What is public


def exports(module):
    """The functions and classes of a module, by name."""
    found = {name: getattr(module, name) for name in sorted(module.__all__, key=str.swapcase)}
    return {name: thing for name, thing in found.items() if not inspect.ismodule(thing)}


def _own_bases(cls):
    return [base for base in cls.__mro__ if base.__module__.startswith("betabern.")]


def _function(member):
    """The plain function behind a method or a property, or None."""
    for attribute in ("fget", "func", "__func__"):
        member = getattr(member, attribute, member)
    return inspect.unwrap(member) if inspect.isfunction(member) else None


def members(cls):
    """Public methods and properties by name, each from the nearest class that describes it."""
    found = {}
    for base in _own_bases(cls):
        for name, member in vars(base).items():
            public = (not name.startswith("_") or name == "__call__") and name not in INTERNAL
            if public and _function(member) and not (name in found and docstring(found[name])):
                found[name] = member
    return found


def docstring(thing):
    """What the source says, without the text that dataclasses make up or that a base lends."""
    return ast.get_docstring(_definition(_function(thing) or thing)) or ""


def _subclasses(cls):
    return [each for child in cls.__subclasses__() for each in (child, *_subclasses(child))]


def result_types():
    """The results that are not exported, but that a public function or method returns."""
    reached = [thing for module in MODULES.values() for thing in exports(module).values()]
    exported = len(reached)
    results = {cls.__name__: cls for cls in _subclasses(Result) if cls in _own_bases(cls)}
    for thing in reached:  # which grows
        for function in members(thing).values() if inspect.isclass(thing) else [thing]:
            names = re.findall(r"\w+", _returns(_function(function)))
            reached += {results[name] for name in names if name in results} - set(reached)
    returned = sorted(reached[exported:], key=lambda cls: cls.__name__)
    return {cls.__name__: cls for cls in [Result, *returned, Table]}


# Signatures


@cache
def _definition(thing):
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def _returns(function):
    annotation = _definition(function).returns
    return ast.unparse(annotation) if annotation else ""


def _parameters(function):
    """Each parameter's name and default, as the source spells them."""
    arguments = copy.deepcopy(_definition(function).args)
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    return re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(arguments))


def _signature(name, member):
    function = _function(member)
    returns = _returns(function)
    if isinstance(member, property | cached_property):
        text, joint = name, ": "
    else:
        text, joint = f"{name}({_parameters(function)})", " -> "
    is_plain = returns in ("", "Any", "None", "Values")
    return (text if is_plain else text + joint + returns).replace("'", '"')


def _constructor(cls):
    """How a class is called, or nothing for one that users get from a function."""
    written = cls.__init__ if inspect.isfunction(cls.__init__) else None
    if written and not written.__code__.co_filename.startswith("<"):
        return _signature(cls.__name__, written)
    if is_dataclass(cls) and not issubclass(cls, Result):
        parameters = inspect.signature(cls).parameters.values()
        bare = (parameter.replace(annotation=parameter.empty) for parameter in parameters)
        return f"{cls.__name__}({', '.join(map(str, bare))})"
    return ""


# Docstrings as Markdown


def _escaped(text):
    """Text in which only backticks are markup."""
    return re.sub(r"(`[^`]*`)|[*$]|<(?=\w)", lambda found: found[1] or f"\\{found[0]}", text)


def _fenced(code, language="python"):
    return f"```{language}\n{code}\n```"


def _listing(block):
    """An Args or Attributes section."""
    heading, body = block.split("\n", 1)
    entries = re.split(r"\n(?=\S)", textwrap.dedent(body))
    pairs = (" ".join(entry.split()).split(": ", 1) for entry in entries)
    lines = [f"- `{names.replace(', ', '`, `')}`: {_escaped(text)}" for names, text in pairs]
    return "\n".join([heading.replace("Args", "Parameters"), *lines])


def _markdown(text):
    def convert(block):
        if block.startswith(("Args:\n", "Attributes:\n")):
            return _listing(block)
        return block if block.startswith("    ") else _escaped(block)

    return "\n\n".join(convert(block) for block in text.split("\n\n") if block[:3] != ">>>")


# The page


def _names(names):
    return ", ".join(f"`{name}`" for name in names)


def _heading(name, thing):
    """A heading whose anchor tells `Forecast` from `forecast`, and `plots.plan` from `plan`."""
    prefix = "plots." if ".plots." in thing.__module__ else ""
    return f"class {name}" if inspect.isclass(thing) else prefix + name


def _link(heading):
    anchor = heading.lower().replace(".", "").replace(" ", "-")
    return f"[{heading.removeprefix('class ')}](#{anchor})"


def _unlisted_fields(cls):
    listed = docstring(cls).partition("Attributes:")[2]
    names = (field.name for field in fields(cls)) if is_dataclass(cls) else ()
    public = (name for name in names if name[0] != "_" and name not in INTERNAL)
    return [name for name in public if not re.search(rf"\b{name}[,:]", listed)]


def _class_parts(cls, described):
    """The members of a class. `described` holds the class under which each was first given."""
    if unlisted := _unlisted_fields(cls):
        yield f"Holds {_names(unlisted)}."
    items, elsewhere = [], {}
    for name, member in members(cls).items():
        text = f"**`{_signature(name, member)}`**: {_markdown(docstring(member))}"
        shared = text if issubclass(cls, Distribution) else _function(member)  # one interface
        home = described.setdefault(shared, cls.__name__)
        if home == cls.__name__:
            items.append("- " + textwrap.indent(text, "  ").lstrip())
        elif home != "Result":
            elsewhere.setdefault(home, []).append(name)
    if items:
        yield "\n".join(["Members:", *items])
    for home, names in elsewhere.items():
        yield f"As in {_link(f'class {home}')}: {_names(names)}."


def _entry(thing, described):
    is_class = inspect.isclass(thing)
    call = _constructor(thing) if is_class else _signature(thing.__name__, thing)
    if call and thing is not Table:
        yield _fenced(textwrap.fill(call, WIDTH, subsequent_indent="    ", break_on_hyphens=False))
    yield _markdown(docstring(thing))
    if is_class:
        yield from _class_parts(thing, described)


def _reading_options():
    """The keywords that the readers share."""
    return "\n".join(
        f"- `{name}={'|'.join(each.choices) or each.metavar or 'True'}`: {_escaped(each.text)}"
        for name, each in Options.declared().items()
    )


def page():
    """The text of reference.md."""
    described = {_function(member): "Result" for member in members(Result).values()}
    groups = {title: exports(module) for title, module in MODULES.items()}
    groups["Results"] = result_types()
    sections = {
        title: {
            _heading(name, thing): list(_entry(thing, described)) for name, thing in things.items()
        }
        for title, things in groups.items()
    }
    sections["Options"] = {"Reading options": [_reading_options()]}
    parts = [INTRODUCTION]
    parts += [f"**{title}**: {', '.join(map(_link, names))}" for title, names in sections.items()]
    for title, entries in sections.items():
        parts.append(f"## {title}")
        for name, entry in entries.items():
            parts += [f"### {name}", *entry]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
