"""Prints llvm-mca's estimate for the main NEON loop of each per-pixel kernel: arm_loops.py LLVM_MCA ASSEMBLY_FOLDER"""

import re
import subprocess
import sys
from pathlib import Path

from arm_probe import VECTORISED, assembly_of

mca, folder = sys.argv[1:]
print("\nEstimates for one turn of the loop, with every load a cache hit")
print(f"{'':22}cells  instructions  A53 cycles  A72 cycles")
for kernel, pattern in VECTORISED.items():
    loops = re.findall(
        r"^(\.LBB\w+):\n((?:\t.*\n)*?\t(?:b\.\w+\t|cbnz\t\w+, )\1\n)", assembly_of(Path(folder), kernel), re.M
    )
    loop = max((body for _, body in loops if re.search(pattern, body)), key=len, default="")
    if not loop:
        print(f"{kernel:22}unrolled")
        continue
    cells = max(int(n) for n in re.findall(r"(?:subs|add)\tx\d+, x\d+, #(\d+)", loop) if int(n) <= 16)
    cycles = []
    for core in ("cortex-a53", "cortex-a72"):
        result = subprocess.check_output(
            [mca, "-mtriple=aarch64", f"-mcpu={core}", "-iterations=100"], input=loop, text=True
        )
        cycles.append(int(re.search(r"Total Cycles: +(\d+)", result)[1]) / 100)
    print(f"{kernel:22}{cells:5}{len(loop.splitlines()):14}{cycles[0]:12.0f}{cycles[1]:12.0f}")
