"""The wheel's build hook: compiles the kernels. SKINTRACK_ARCH=aarch64 builds for a Pi on another machine."""

import os
import platform
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class KernelHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = [sys.executable, "-m", "edge.kernels.build"]
        if version == "editable":
            subprocess.run(build, cwd=self.root, check=True)
            return
        arch = os.environ.get("SKINTRACK_ARCH", platform.machine())
        out = Path(self.root, "build", arch)
        subprocess.run([*build, "--arch", arch, "--out", str(out)], cwd=self.root, check=True)
        build_data["force_include"].update({str(lib): f"edge/kernels/lib/{lib.name}" for lib in out.glob("*.so")})
        build_data.update(pure_python=False, tag=f"py3-none-linux_{arch}")
