"""Print the seconds that the analysis alone takes, with everything already loaded."""

import sys
import time
from pathlib import Path

from webapp.commands.shared import open_model
from webapp.environment import read_environment
from webapp.examination import examine

if __name__ == "__main__":
    paths, model = [Path(sys.argv[1])], open_model(read_environment().bundle)
    if reason := examine(paths, model).analysis.findings.skip_reason:
        sys.exit(f"The recording would be skipped: {reason}")
    start = time.perf_counter()
    examine(paths, model)
    print(time.perf_counter() - start)
