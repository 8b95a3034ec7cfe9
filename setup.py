"""Puts the start-up files at the top of site-packages, which setup.cfg cannot express."""

from setuptools import setup
from setuptools.command.build_py import build_py

# Python 3.15 starts to replace the import lines of .pth files with .start files (PEP 829).
STARTUP_FILES = ["textattack_hydra.pth", "textattack_hydra.start"]


class BuildWithStartupFiles(build_py):
    def run(self) -> None:
        super().run()
        # An editable wheel ignores build_lib and is packed from install_lib.
        folder = self.get_finalized_command("install").install_lib if self.editable_mode else self.build_lib
        for name in STARTUP_FILES:
            self.copy_file(name, f"{folder}/{name}")


setup(cmdclass={"build_py": BuildWithStartupFiles})
