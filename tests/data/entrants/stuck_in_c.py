"""Must be stopped by every command. Neither it nor its child may outlive the command."""

import subprocess
import sys

subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])


def agent(position):
    return sum(range(10**13))
