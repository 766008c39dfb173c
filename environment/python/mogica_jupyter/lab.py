"""Start JupyterLab in the working directory, on loopback and with a token."""

import os

from jupyterlab.labapp import LabApp
from traitlets.config import Config

from .pages import MATHJAX


def settings() -> Config:
    """Return the server's settings."""
    c = Config()
    c.ServerApp.ip = "127.0.0.1"
    # A Windows browser cannot open the redirect file that Jupyter writes inside WSL.
    c.ServerApp.use_redirect_file = "WSL_DISTRO_NAME" not in os.environ
    c.MappingKernelManager.default_kernel_name = "mogica"
    c.LabApp.news_url = None
    c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
    c.LabApp.extension_manager = "readonly"
    c.ServerApp.extra_static_paths = [str(MATHJAX)]  # for formgrader
    return c


if __name__ == "__main__":
    LabApp.launch_instance(config=settings())
