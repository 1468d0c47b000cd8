"""The shipped array, and the 28 damage positions of the Open Guided Waves plate."""

import numpy as np

from toneburst.daemon.station.loading import load_station, template
from toneburst.models.specimens.composite_truth import Delamination

STATION = load_station(template("array"))

# As (region, position, axis): the corners of a 15 mm square, D1 to D28 (Moll et al., 2019).
SITES_MM = np.add(
    np.array(list(STATION.array.regions.values()))[:, None],
    [(-7.5, 7.5), (7.5, 7.5), (-7.5, -7.5), (7.5, -7.5)],
)


def damage_at(at_mm, diameter_mm=10):
    return Delamination(x_mm=at_mm[0], y_mm=at_mm[1], diameter_mm=diameter_mm)


def untracked(items, _description):
    return items
