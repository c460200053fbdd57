"""OctoMap's occupancy trees, from their own files and from ROS messages."""

import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from pathopt.core import inputs
from pathopt.core.errors import PathoptError
from pathopt.core.extras import require
from pathopt.cspaces.arms import Voxels

_READER = Path(__file__).with_name("octomap_reader.py")
_FIRST_LINES = {True: "# Octomap OcTree binary file", False: "# Octomap OcTree file"}
_NODE_BYTES = {"OcTree": 5, "ColorOcTree": 8}  # in a full tree
_DAMAGED = "is an octomap that is cut short or damaged"


def read(data: bytes) -> Voxels:
    """The occupied cells of a `.bt` or `.ot` file. Unknown space is free, as it is in MoveIt."""
    require("octomap", extra="octomap")
    if not data.startswith(tuple(line.encode() for line in _FIRST_LINES.values())):
        raise PathoptError("is not an octomap, which begins with '# Octomap OcTree'")
    if re.search(rb"(?m)^size 0\s*$", data[:1000]):
        return Voxels(np.empty((0, 3)), 0.0)
    if _has_wrong_length(data):
        raise PathoptError(_DAMAGED)
    # The library trusts its input, and a damaged tree can crash it. So it has its own process.
    done = subprocess.run([sys.executable, "-P", _READER], input=data, capture_output=True)
    if done.returncode:
        raise PathoptError(_DAMAGED)
    cells = np.load(io.BytesIO(done.stdout))
    return Voxels(cells[:, :3], cells[:, 3])


def _has_wrong_length(data: bytes) -> bool:
    """A full tree's nodes are of one size. The library can take a minute to fail otherwise."""
    header, _, body = data.partition(b"\ndata\n")
    fields = dict(re.findall(r"(?m)^(id|size) (\w+)", header.decode("latin-1")))
    node_bytes, nodes = _NODE_BYTES.get(fields.get("id", "")), fields.get("size", "")
    if not (header.startswith(_FIRST_LINES[False].encode()) and body and node_bytes):
        return False
    return bool(str(len(body) // node_bytes) != nodes)


def from_message(data: bytes, *, binary: bool, kind: str, resolution: float) -> Voxels:
    """An `octomap_msgs/Octomap` holds a file without its header, which must count the nodes."""
    node_bytes = inputs.choice("octomap id", kind or "OcTree", _NODE_BYTES)
    if binary:  # two bits for each child, of which both are 0 if there is none
        nodes = 1 + np.unpackbits(np.frombuffer(data, np.uint8)).reshape(-1, 2).any(axis=1).sum()
    else:
        nodes = len(data) // node_bytes
    side = inputs.positive("resolution", resolution)
    header = f"{_FIRST_LINES[binary]}\nid {kind or 'OcTree'}\nsize {nodes}\nres {side!r}\ndata\n"
    return read(header.encode() + data)
