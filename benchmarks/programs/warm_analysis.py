"""Print the seconds that the analysis alone takes, with everything already loaded."""

import sys
import time
from pathlib import Path

from clearlumen import load_model
from clearlumen.examination import analyse_file

if __name__ == "__main__":
    path, model = Path(sys.argv[1]), load_model()
    if reason := analyse_file(path, model, None, evidence=True).findings.skip_reason:
        sys.exit(f"The recording would be skipped: {reason}")
    start = time.perf_counter()
    analyse_file(path, model, None, evidence=True)
    print(time.perf_counter() - start)
