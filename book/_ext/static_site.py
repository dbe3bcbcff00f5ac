"""Make pages that work with no kernel and no network."""

import os

from docutils import nodes
from sphinx.util import logging

from narxlib.widgets import FRAMES_SWITCH

WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"


def warn_on_live_widgets(app, doctree):
    """Without a kernel, an ipywidgets slider moves but its image does not update."""
    for node in doctree.findall(nodes.container):
        if node.get("mime_type") == WIDGET_MIME_TYPE:
            logging.getLogger(__name__).warning(
                "a live widget cannot work on the site: use narxlib.widgets.explore", location=node
            )


def remove_thebe_scripts(app, pagename, templatename, context, doctree):
    """Jupyter Book adds Thebe's scripts even when it is off, and they log an error."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body')}".lower()
    ]


def setup(app):
    os.environ[FRAMES_SWITCH] = "1"  # the chapters' kernels inherit it
    os.environ["TQDM_DISABLE"] = "1"  # progress output depends on the machine's speed
    app.set_html_assets_policy("always")  # Sphinx does not detect the maths in a displayed table
    app.connect("doctree-read", warn_on_live_widgets)
    app.connect("html-page-context", remove_thebe_scripts, priority=900)
    return {"parallel_read_safe": True}
