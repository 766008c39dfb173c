"""The settings of the launcher's JupyterLab. It listens on loopback only, and asks for a token."""

import os
import sys

c = get_config()  # type: ignore[name-defined]  # noqa: F821

c.ServerApp.ip = "127.0.0.1"
c.ServerApp.allow_root = True  # containers often have no other user
c.ServerApp.log_level = "ERROR"  # Jupyter warns about its own defaults; the address is still printed
c.ServerApp.extra_static_paths = [os.path.join(sys.prefix, "lib", "mathjax")]  # for formgrader
# A Windows browser cannot open the redirect file that Jupyter writes inside WSL.
c.ServerApp.use_redirect_file = "WSL_DISTRO_NAME" not in os.environ
c.MappingKernelManager.default_kernel_name = "mogica"
c.MappingKernelManager.untracked_message_types = []  # or a new Go kernel shows as "Unknown", not "Idle"
c.LabApp.extension_manager = "readonly"
c.LabApp.log_level = "ERROR"
