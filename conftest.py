import os

# Progress depends on the machine, so neither a test nor a chapter's kernel may show it.
os.environ["TQDM_DISABLE"] = "1"
