"""Give the chapters' plain Markdown its cross-references, captions, boxes and folded solutions.

A chapter contains no MyST, so that JupyterLab renders it as it is.
"""

import json
import re

from docutils import nodes
from sphinx import addnodes

# Any cell id other than those that nbformat and JupyterLab generate is a label.
GENERATED_ID = re.compile(r"[0-9a-f-]{8,}")
LABEL_FRAGMENT = "cell-id="
CAPTION = re.compile(r"\*\*Figure (\d+)\.\*\* ")
BOX_TITLE = re.compile(r"\*\*((Algorithm|Theorem|Example|Note|Important)\b[^\n]*)\*\*\n\n")
SOLUTION_HEADING = re.compile(r"#+ Solution\s*")
CITATION = re.compile(r"\[\([^]]+\)\]\((?:\.\./book/)?bibliography\.md#(\w+)\)")
# The labels of the sources' numbered items, such as thesis-figure-4-9.
SOURCE_ITEM = re.compile(r"(?:thesis|addendum)-([a-z]+)-([\w-]+)")
# JupyterLab's anchor for a heading keeps its capitals, and MyST's does not.
HEADING_LINK = re.compile(r"\]\(#[\w-]+\)")
# The experiments are not pages of the site.
EXPERIMENT_LINK = re.compile(r"\[([^]]+)\]\((experiments/\w+\.ipynb)\)")


def get_label(cell):
    """Return the label of `cell`, or None."""
    return None if GENERATED_ID.fullmatch(cell["id"]) else cell["id"]


def convert_markdown(text, label):
    """Return the MyST for one Markdown cell."""
    text = CITATION.sub(r"{cite:p}`\1`", text)
    text = EXPERIMENT_LINK.sub(r"{download}`\1 <\2>`", text)
    if box := BOX_TITLE.match(text):
        title, kind = box.groups()
        text = f"````{{admonition}} {title}\n:class: {kind.lower()}\n\n{text[box.end() :]}\n````"
    return f"({label})=\n{text}" if label else text


def convert_notebook(notebook_json):
    """Return the JSON of a chapter with MyST in its Markdown cells."""
    notebook = json.loads(notebook_json)
    cells = []
    for cell in notebook["cells"]:
        text = "".join(cell["source"])
        label = get_label(cell)
        if cell["cell_type"] == "code":
            if label:
                target = {"id": f"{label}-target", "source": f"({label})=", "metadata": {}}
                cells.append({"cell_type": "markdown", **target})
        elif CAPTION.match(text):
            options = cells[-1]["metadata"].setdefault("mystnb", {})
            options["figure"] = {"caption": convert_markdown(text, label=None)}
            continue
        else:
            cell["source"] = convert_markdown(text, label)
        cells.append(cell)
    return json.dumps(notebook | {"cells": cells})


def convert_source(app, docname, source):
    """Rewrite a page's source before it is parsed."""
    if docname.startswith("notebooks/"):
        source[0] = convert_notebook(source[0])
    elif docname == "book/bibliography":
        # The list is for JupyterLab. The site's entries are the targets of its citations.
        introduction, _, _ = source[0].partition("\n- ")
        source[0] = f"{introduction}\n```{{bibliography}}\n:all:\n```\n"
    else:
        text = CITATION.sub(r"{cite:p}`\1`", source[0])
        source[0] = HEADING_LINK.sub(lambda link: link[0].lower(), text)


def link_labels(app, doctree):
    """Turn links to ``#cell-id=label``, also those in outputs, into references to the label."""
    for node in doctree.findall(addnodes.pending_xref):
        fragment = node.get("reftargetid") or node["reftarget"]
        if fragment.startswith(LABEL_FRAGMENT):
            node["refdomain"] = None
            node["reftarget"] = fragment.removeprefix(LABEL_FRAGMENT)


def index_source_items(app, doctree):
    """Make "figure 4.9" an index entry, because the full-text search ignores numbers."""
    for label in doctree.nameids:
        if item := SOURCE_ITEM.fullmatch(label):
            kind, number = item.groups()
            title = f"{kind.title()} {number.replace('-', '.').upper()}"
            doctree += addnodes.index(entries=[("single", title, label, "main", None)])


def unwrap_tagged_equations(app, doctree):
    r"""Keep Sphinx from wrapping an equation in ``split``, where ``\tag`` is an error."""
    for node in doctree.findall(nodes.math_block):
        if r"\tag{" in node.astext():
            node["nowrap"] = True
            node[:] = [nodes.Text(rf"\[{node.astext()}\]")]


def fold_solutions(app, doctree):
    """Replace each section titled "Solution" by a closed ``details`` element."""
    for section in list(doctree.findall(nodes.section)):
        if section[0].astext() == "Solution":
            opening = '<details class="solution"><summary>Solution</summary>'
            solution = nodes.container()
            solution += nodes.raw(text=opening, format="html")
            solution += section[1:]
            solution += nodes.raw(text="</details>", format="html")
            section.replace_self(solution)


def setup(app):
    app.connect("source-read", convert_source)
    app.connect("doctree-read", link_labels)
    app.connect("doctree-read", index_source_items)
    app.connect("doctree-read", unwrap_tagged_equations)
    app.connect("doctree-read", fold_solutions, priority=400)  # before the contents are collected
    return {"parallel_read_safe": True}
