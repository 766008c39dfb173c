"""Mark the checkout's notebooks as trusted, so that their saved audio players work before they are run."""

import contextlib

from nbformat.sign import NotebookNotary

from . import notebooks

if __name__ == "__main__":
    notary = NotebookNotary()
    for path in notebooks.find([notebooks.SHIPPED]):
        with contextlib.suppress(notebooks.UnreadableError):
            notary.sign(notebooks.read(path))
    notary.store.close()
