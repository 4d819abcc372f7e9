"""Measures speed, and writes each part's table into the docs.

python -m benchmarks.speed [PART...]
"""

import re
import sys
from functools import partial
from pathlib import Path

from benchmarks import sliced_increments
from benchmarks.speed import budget, finding, peers, release, scale, service, shapes, steps, workers
from onefold.clustering.kernels.marking import compile_kernels

DOCS = Path(__file__).parents[2] / "docs"
PARTS = {
    "peers": ("performance.md", peers.report),
    "steps": ("performance.md", steps.report),
    "release": ("performance.md", release.report),
    "service": ("performance.md", service.report),
    "memory": ("performance.md", service.memory_report),
    "workers": ("operations.md", workers.report),
    "finding": ("performance.md", finding.report),
    "shapes": ("performance.md", shapes.report),
    "cora": ("repair-methods.md", partial(sliced_increments.report, "cora")),
    "dblpm4": ("repair-methods.md", partial(sliced_increments.report, "dblpm4")),
    "budget": ("repair-methods.md", budget.report),
    "scale": ("performance.md", scale.report),
}

if __name__ == "__main__":
    compile_kernels()
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        page, report = PARTS[part]
        print(part, result := report(), sep="\n", flush=True)
        marked = rf"(?s)(?<=<!-- {part} -->\n).*?(?=<!-- end -->)"
        (DOCS / page).write_text(re.sub(marked, f"\n{result}\n", (DOCS / page).read_text(), count=1))
