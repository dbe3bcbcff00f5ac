"""Run a chapter with other parameters: python -m narxbook NOTEBOOK [NAME=VALUE]..."""

import ast
import os
import re
from pathlib import Path
from urllib.parse import quote

import click
import nbformat
import papermill
from nbconvert import HTMLExporter

from narxbook.saving import remove_widget_views

# The path of a Markdown link that is neither a fragment nor a URL with a scheme.
RELATIVE_LINK = re.compile(r"(?<=\]\()[\w./-]+\.\w+(?=[#)])")


def parse_parameters(assignments, notebook_path):
    """Return ``NAME=VALUE`` strings as a dict. A value is a Python literal, or else a string."""
    declared = papermill.inspect_notebook(notebook_path)
    parameters = {}
    for assignment in assignments:
        name, separator, text = assignment.partition("=")
        if not separator or name not in declared:
            raise click.UsageError(
                f"a parameter must be NAME=VALUE, with NAME one of {', '.join(declared)}; "
                f"got {assignment!r}"
            )
        try:
            value = ast.literal_eval(text)
        except ValueError, SyntaxError:
            value = text
        # A column named 2020 stays a string.
        is_text = declared[name]["inferred_type_name"] == "str" and isinstance(value, int | float)
        parameters[name] = text if is_text else value
    return parameters


def rebase_links(notebook, source_directory, output_directory):
    """Make the relative links of `notebook` resolve from `output_directory`."""
    prefix = quote(Path(os.path.relpath(source_directory, output_directory)).as_posix())
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = RELATIVE_LINK.sub(lambda link: f"{prefix}/{link[0]}", cell.source)


def export_html(notebook, title):
    """Return `notebook` as an HTML page, with each image's alt text."""
    for cell in notebook.cells:
        alt = cell.metadata.get("mystnb", {}).get("image", {}).get("alt", "A figure")
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                output.metadata.setdefault("image/png", {})["alt"] = alt
    html, _ = HTMLExporter().from_notebook_node(notebook, {"metadata": {"name": title}})
    return html


@click.command()
@click.argument("notebook_path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("assignments", nargs=-1, metavar="[NAME=VALUE]...")
@click.option(
    "--output-directory",
    type=click.Path(file_okay=False, path_type=Path),
    default="_build/chapters",
    show_default=True,
)
def run_chapter(notebook_path, assignments, output_directory):
    """Run a chapter through papermill, and write the executed notebook and its HTML."""
    parameters = parse_parameters(assignments, notebook_path)
    output_path = output_directory / notebook_path.name
    if output_path.resolve() == notebook_path.resolve():
        raise click.UsageError(
            f"--output-directory must not contain the chapter; got {str(output_directory)!r}"
        )
    output_directory.mkdir(parents=True, exist_ok=True)
    html_path = output_path.with_suffix(".html")
    html_path.unlink(missing_ok=True)  # a failed run must not leave an earlier run's page
    try:
        notebook = papermill.execute_notebook(notebook_path, output_path, parameters)
    except papermill.PapermillExecutionError as error:
        raise click.ClickException(
            f"{error.ename}: {error.evalue}\nThe traceback is in {output_path}"
        ) from error
    remove_widget_views(notebook)
    rebase_links(notebook, notebook_path.parent, output_directory)
    nbformat.write(notebook, output_path)
    html_path.write_text(export_html(notebook, notebook_path.stem), encoding="utf-8")
    click.echo(f"{output_path}\n{html_path}")


if __name__ == "__main__":
    run_chapter(prog_name="python -m narxbook")
