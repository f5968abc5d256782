"""A real treeserve and a throw-away PostgreSQL, on loopback, for tests and benchmarks."""

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parent.parent
TREESERVE = [sys.executable, "-c", "from service.cli import main; main(prog_name='treeserve')"]


def wait_until(condition, seconds=30, pause=0.02):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still not true after {seconds} s: {condition}")
        time.sleep(pause)
    return value


def environment(**settings):
    """This process's environment, with these settings and no others."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("TREESERVE_")}
    return inherited | {f"TREESERVE_{k.upper()}": str(v) for k, v in settings.items()}


class Server:
    """`treeserve serve` in a process group of its own. It keeps its port across restarts."""

    def __init__(self, store, workers=2, **settings):
        self.settings = {"store": store, "workers": workers, "port": free_port(), **settings}
        self.process = None
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        self._log.close()

    @property
    def pid(self):
        return self.process.pid

    @property
    def url(self):
        return f"http://127.0.0.1:{self.settings['port']}"

    def output(self):
        return Path(self._log.name).read_text()

    def log(self):
        return [json.loads(line) for line in self.output().splitlines()]

    def start(self, probe="/health/ready"):
        self.launch()
        return self.wait(probe)

    def launch(self):
        self.process = subprocess.Popen(
            [*TREESERVE, "serve"],
            cwd=ROOT,
            env=environment(**self.settings),
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )

    def wait(self, probe="/health/ready"):
        try:
            wait_until(lambda: self._answers(probe), 240)
        except BaseException:
            self.kill()
            raise
        return self

    def _answers(self, probe):
        if self.process.poll() is not None:
            raise RuntimeError(f"The server did not start:\n{self.output()}")
        with suppress(OSError), urllib.request.urlopen(self.url + probe, timeout=10):
            return True
        return False

    def stop(self):
        """SIGTERM, and the exit status."""
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        """SIGKILL for the server, its workers and their children."""
        if self.process is not None and self.process.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
            self.process.wait()
            # A killed server cannot tidy up.
            for folder in ("/dev/shm", tempfile.gettempdir()):
                for scratch in Path(folder).glob(f"treeserve-{self.pid}-*"):
                    shutil.rmtree(scratch, ignore_errors=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def postgres_programs():
    """The folder that holds initdb, or None."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


class Postgres:
    def __init__(self):
        self.port = free_port()
        self._numbers = itertools.count(1)
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None

    def __enter__(self):
        self._folder = tempfile.mkdtemp(prefix="treeserve-postgres-")
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "-N")
        return self.start()

    def __exit__(self, *_):
        with suppress(subprocess.CalledProcessError):
            self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)
        return self

    def stop(self):
        """As a crash would: connections are cut, and the next start has to recover."""
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def new_database(self):
        name = f"store{next(self._numbers)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres", name)
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *arguments):
        subprocess.run(
            [postgres_programs() / program, *arguments],
            cwd=self._folder,
            user=self._user,
            check=True,
            capture_output=True,
        )
