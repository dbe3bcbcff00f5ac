"""Build the archive from which a reader runs the chapters, and link to it and to the repository."""

import os
import tempfile
import zipfile
from pathlib import Path

from docutils import nodes
from hatchling.builders.wheel import WheelBuilder

ARCHIVE_NAME = "narxlib-book"
ARCHIVE_PATTERNS = (
    "LICENSE",
    "book/*.md",
    "book/_static/*.png",
    "notebooks/**/*.*",
    "requirements.lock",
)
INSTRUCTIONS_PAGE = "book/running"


def write_archive(root: Path, output_directory: Path) -> Path:
    """Write the chapters under `root` and the library's wheel to a zip file; return its path."""
    archive_path = output_directory / f"{ARCHIVE_NAME}.zip"
    with (
        tempfile.TemporaryDirectory() as wheel_directory,
        zipfile.ZipFile(archive_path, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        (wheel,) = WheelBuilder(str(root)).build(directory=wheel_directory, versions=["standard"])
        wheel_name = Path(wheel).name
        archive.write(wheel, f"{ARCHIVE_NAME}/{wheel_name}")
        archive.writestr(
            f"{ARCHIVE_NAME}/requirements.txt",
            f"-c requirements.lock\n./{wheel_name}[notebooks]\n-e ./notebooks\n",
        )
        for pattern in ARCHIVE_PATTERNS:
            for path in sorted(root.glob(pattern)):
                name = path.relative_to(root)
                if not any(part.startswith((".", "__pycache__")) for part in name.parts):
                    archive.write(path, f"{ARCHIVE_NAME}/{name.as_posix()}")
    return archive_path


def add_archive(app, exception):
    if exception is None:
        write_archive(Path(app.srcdir), Path(app.outdir))


def add_archive_link(app, doctree):
    """Insert a link to the archive under the title of each chapter and of the instructions."""
    links = f'<a href="../{ARCHIVE_NAME}.zip" download>Download the notebooks</a>'
    if app.env.docname.startswith("notebooks/"):
        links += f' · <a href="../{INSTRUCTIONS_PAGE}.html">How to run this chapter</a>'
    elif app.env.docname != INSTRUCTIONS_PAGE:
        return
    paragraph = nodes.raw(text=f'<p class="archive">{links}</p>', format="html")
    doctree.next_node(nodes.section).insert(1, paragraph)


def add_repository_buttons(app, config):
    """Enable the repository and Binder buttons if REPOSITORY_URL is set."""
    if url := os.environ.get("REPOSITORY_URL"):
        config.html_theme_options |= {
            "repository_url": url,
            "repository_branch": "main",
            "use_repository_button": True,
            "launch_buttons": {
                "binderhub_url": "https://mybinder.org",
                "notebook_interface": "jupyterlab",
            },
        }


def setup(app):
    app.connect("config-inited", add_repository_buttons)
    app.connect("doctree-read", add_archive_link)
    app.connect("build-finished", add_archive)
    return {"parallel_read_safe": True}
