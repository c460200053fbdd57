"""A program that turns an octomap on standard input into rows of x, y, z and side, as NPY.

It fails if the tree has another number of nodes than its header says.
"""

import io
import re
import sys

import numpy as np


def main() -> None:
    import octomap

    data = sys.stdin.buffer.read()
    header = dict(re.findall(rb"(?m)^(id|size) (\w+)", data.partition(b"\ndata")[0]))
    is_binary = b"binary" in data.partition(b"\n")[0]
    if is_binary:
        is_read = (tree := octomap.OcTree(1.0)).readBinary(data)
    else:
        kind = octomap.ColorOcTree if header[b"id"] == b"ColorOcTree" else octomap.OcTree
        tree, is_read = kind.read(data), True
    if not is_read or tree.size() != int(header[b"size"]):
        sys.exit("the tree is damaged")
    leaves = tree.begin_leafs()
    cells = [
        (*leaf.getCoordinate(), leaf.getSize()) for leaf in leaves if tree.isNodeOccupied(leaf)
    ]
    np.save(table := io.BytesIO(), np.reshape(cells, (-1, 4)))
    sys.stdout.buffer.write(table.getvalue())


if __name__ == "__main__":
    main()
