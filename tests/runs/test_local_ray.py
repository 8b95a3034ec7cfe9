import subprocess
import sys

import pytest

# Ray reads the setting once, on import, so this needs a process of its own.
READ_SETTING = """
import sys
from textattack_hydra.runs.scheduling import local_ray
local_ray._start = lambda ray, address: None
with local_ray.ray_session(sys.argv[1] or None) as ray:
    print(ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV)
"""


@pytest.mark.parametrize("address", ["", "auto"])
def test_workers_stay_in_the_programs_folder_under_uv_run(address):
    pytest.importorskip("ray")
    assert subprocess.check_output([sys.executable, "-c", READ_SETTING, address], text=True) == "False\n"
