"""Writes the arrays that hold the reader to NumPy's own output."""

import numpy as np

np.save("points.npy", np.array([[0.5, 1], [2, 3], [4, 5.5]], dtype=np.float32))
np.save("species.npy", np.array(["cat", "émeu", "cat"]))
np.save("objects.npy", np.array(["cat", None, 1], dtype=object))

images = np.arange(24).reshape(2, 3, 4)
for version, dtype, order in (1, "<i8", "C"), (2, ">f2", "F"), (3, ">u4", "F"):
    with open(f"images-v{version}.npy", "wb") as file:
        array = images.astype(dtype, order=order)
        np.lib.format.write_array(file, array, version=(version, 0))
