"""Fill triangles, nearest first."""

import numpy as np

from oculet.synthetic.heads.sheet import Array

FAR = 1e3


def rasterise(points: Array, triangles: Array, values: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
    """Each pixel's depth, or FAR, and the vertices' `values` interpolated there. `points` are column, row and depth."""
    height, width = shape
    x, y, z = points.astype(np.float32).T[:, triangles.T]
    left, right = np.ceil(x.min(axis=0)).clip(0, width), np.floor(x.max(axis=0)).clip(-1, width - 1)
    top, bottom = np.ceil(y.min(axis=0)).clip(0, height), np.floor(y.max(axis=0)).clip(-1, height - 1)
    area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
    across = (right - left + 1).astype(np.int32)
    counts = across * (bottom - top + 1).astype(np.int32) * (np.abs(area) > 1e-6)
    # One candidate for each pixel in each triangle's bounding box.
    owner = np.arange(len(counts)).repeat(counts)
    rows, columns = np.divmod(np.arange(len(owner)) - (counts.cumsum() - counts)[owner], across[owner])
    columns, rows = columns.astype(np.float32) + left[owner], rows.astype(np.float32) + top[owner]
    dx, dy, area = columns - x[0, owner], rows - y[0, owner], area[owner]
    second = (dx * (y[2] - y[0])[owner] - dy * (x[2] - x[0])[owner]) / area
    third = (dy * (x[1] - x[0])[owner] - dx * (y[1] - y[0])[owner]) / area
    inside = np.flatnonzero((second >= -1e-4) & (third >= -1e-4) & (second + third <= 1 + 1e-4))
    owner, second, third = owner[inside], second[inside], third[inside]
    pixels = (rows[inside] * width + columns[inside]).astype(np.intp)
    depths = z[0, owner] + second * (z[1] - z[0])[owner] + third * (z[2] - z[0])[owner]
    depth = np.full(height * width, FAR, np.float32)
    np.minimum.at(depth, pixels, depths)
    nearest = np.flatnonzero(depths == depth[pixels])
    a, b, c = (values.astype(np.float32).take(corner, axis=0) for corner in triangles[owner[nearest]].T)
    filled = np.zeros((height * width, values.shape[1]), np.float32)
    filled[pixels[nearest]] = a + second[nearest, None] * (b - a) + third[nearest, None] * (c - a)
    return depth.reshape(shape), filled.reshape(*shape, -1)
