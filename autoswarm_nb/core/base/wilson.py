"""Wilson's 95% interval for a share."""

import math

Z = 1.959963984540054  # 95% of a normal distribution lies within this many standard deviations


def wilson_interval(found: float, rows: float, out_of: int | None = None) -> tuple[float, float]:
    """If the rows were drawn `out_of` so many, it narrows to nothing as they come to be all of them."""
    weight = Z**2 * (1 if out_of is None else (out_of - rows) / max(out_of - 1, 1))
    centre = found + weight / 2
    reach = math.sqrt(weight * found * (rows - found) / rows + weight**2 / 4)
    low, high = (centre - reach) / (rows + weight), (centre + reach) / (rows + weight)
    return low if found else 0.0, high if found < rows else 1.0
