"""Starts a real Ray head, and runs a command with its address as the last argument.

Run it under `unshare --net`, where it has a loopback and no other network. Left to itself, Ray
listens on every interface. It would also look for a route out, and for a cloud's metadata unless
it finds a cluster's configuration in the home folder.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from contactsim.numerics.cache import cache_folder

SET_FLAGS, UP = 0x8914, 1  # SIOCSIFFLAGS, IFF_UP


def on_local_ray(arguments):
    """For a test: run Python with these, and the address."""
    apart = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode:
        pytest.skip("Ray cannot be given a network of its own")
    python = sys.executable
    subprocess.run([*apart, python, "-P", __file__, python, *arguments], check=True, timeout=180)


def main(command):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this is not a network of its own")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        os.environ |= {"XDG_CACHE_HOME": str(cache_folder().parent), "HOME": home}
        os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        import ray

        options = {"num_cpus": 1, "include_dashboard": False, "object_store_memory": 80 << 20}
        with ray.init("local", _node_ip_address="127.0.0.1", _temp_dir=home, **options) as head:
            return subprocess.run([*command, head.address_info["gcs_address"]]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
