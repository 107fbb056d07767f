"""The two places where a lab runs: this machine's namespaces, and a QEMU guest."""

import itertools
import os
import select
import shlex
import subprocess
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
BIN = os.environ.get("FABRICSCOPE_BIN", str(BUILD / "bin"))
SSHD = BUILD / "unpacked/openssh-server/usr/sbin/sshd"
PROMETHEUS = BUILD / "unpacked/prometheus/usr/bin/prometheus"
PATIENCE_S = 300


def wait_for(condition, what):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.1)
    return value


class Machine:
    """Runs shell scripts in `folder`, with the built programs on PATH."""

    def __init__(self, folder):
        assert os.environ.get("FABRICSCOPE_LAB"), "start the labs through tests/lab/run"
        self.folder = folder
        self.scripts = (folder / f"{type(self).__name__}{n}.sh" for n in itertools.count())

    def execute(self, script):
        with open(f"{script}.out", "w") as output:
            return subprocess.run(["bash", "-e", script], stdin=subprocess.DEVNULL, stdout=output,
                                  stderr=output, timeout=PATIENCE_S, check=False).returncode

    def sh(self, text, code=0):
        """Returns stdout and stderr together."""
        script = next(self.scripts)
        script.write_text(f"cd {self.folder}\nPATH={shlex.quote(BIN)}:$PATH\n{text}\n")
        start = time.monotonic()
        status = self.execute(script)
        output = Path(f"{script}.out").read_text()
        print(f"{time.monotonic() - start:5.1f} s: {text.splitlines()[0][:80]}\n{output[:3000]}",
              end="")
        assert status == code, f"{text[-500:]}\nexited with {status}:\n{output}"
        return output

    def start(self, name, command):
        """Runs a command in the background, with its output in NAME.out and NAME.log."""
        for suffix in ("out", "log", "code"):
            (self.folder / f"{name}.{suffix}").unlink(missing_ok=True)
        self.sh(f"""( {command} >{name}.out 2>{name}.log & echo $! >{name}.pid
                      wait $! && echo 0 >{name}.code || echo $? >{name}.code ) &>/dev/null &""")
        return Job(self, name)


class Job:
    def __init__(self, machine, name):
        self.machine = machine
        self.name = name

    def read(self, suffix):
        path = self.machine.folder / f"{self.name}.{suffix}"
        return path.read_text() if path.exists() else ""

    def wait_until(self, condition, what):
        def check():
            has_ended = self.read("code")
            value = condition()
            assert value or not has_ended, f"{self.name} ended before {what}:\n{self.read('log')}"
            return value
        return wait_for(check, what)

    def signal(self, name):
        self.machine.sh(f"kill -{name} {wait_for(lambda: self.read('pid'), 'a process id')}")

    def wait(self):
        return int(wait_for(lambda: self.read("code"), f"the end of {self.name}"))

    def stop(self):
        if not self.read("code"):
            self.signal("TERM")
        return self.wait()


class Guest(Machine):
    """An emulated machine with no network device, which sees this one's files."""

    def __init__(self, folder):
        super().__init__(folder)
        self.console = b""
        self.qemu = subprocess.Popen(
            ["qemu-system-x86_64", "-accel", "tcg", "-cpu", "Nehalem", "-m", "1024", "-nodefaults",
             "-no-reboot", "-nic", "none", "-display", "none", "-serial", "stdio",
             "-kernel", BUILD / "lab/vmlinuz", "-initrd", BUILD / "lab/initrd",
             "-append", f"console=ttyS0 loglevel=1 panic=-1 mitigations=off share={folder}",
             "-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,"
                        "multidevs=remap",
             "-virtfs", f"local,path={folder},mount_tag=share,security_model=none"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.next_status()

    def next_status(self):
        while b"\n" not in self.console.partition(b"@done ")[2]:
            is_ready = select.select([self.qemu.stdout], [], [], PATIENCE_S)[0]
            more = is_ready and self.qemu.stdout.read(4096)
            assert more, f"the guest is silent after: {self.console.decode()}"
            self.console += more
        status, _, self.console = self.console.partition(b"@done ")[2].partition(b"\n")
        return int(status)

    def execute(self, script):
        self.qemu.stdin.write(f"{script}\n".encode())
        return self.next_status()

    def close(self):
        self.qemu.kill()
        self.qemu.wait()
