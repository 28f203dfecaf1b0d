"""From each block's chance to a choice that reads as a whole."""


from workers.extract.content.features import Features
from workers.extract.content.outline import Flags, Floats

THRESHOLD = 0.36


def decide(features: Features, chance: Floats) -> Flags:
    """Which blocks stay."""
    keep = chance > THRESHOLD
    return keep
