"""Save slider figures as images. Also a Jupyter Server extension that does so in JupyterLab.

A widget's state is in its kernel, so a saved view of it reopens as "model not found".
"""

WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"


def remove_widget_views(notebook):
    """Remove the widget view from each output of `notebook` that also has a PNG."""
    for cell in notebook["cells"]:
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                output["data"].pop(WIDGET_MIME_TYPE, None)


def _prepare_save(model, **_context):
    if model["type"] == "notebook":
        remove_widget_views(model["content"])


def _load_jupyter_server_extension(server):
    server.contents_manager.register_pre_save_hook(_prepare_save)


def _jupyter_server_extension_points():
    return [{"module": __name__}]
