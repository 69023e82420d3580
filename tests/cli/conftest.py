import subprocess
import sys

import pytest


@pytest.fixture
def symest(tmp_path):
    """Run the command in a folder of its own."""

    def run(*arguments, stdin=b"", folder=tmp_path):
        command = [sys.executable, "-m", "symest", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, cwd=folder, timeout=120)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr
        return done

    return run
