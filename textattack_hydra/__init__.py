"""HydraText for TextAttack.

The exports, which __init__.pyi lists, load on first use, because importing TextAttack takes seconds.
"""

import lazy_loader

import textattack_hydra_hook

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# For interpreters that did not run textattack_hydra.pth, such as a notebook started before the install.
textattack_hydra_hook.install()
