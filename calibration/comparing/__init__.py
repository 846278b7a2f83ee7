"""Today's judges beside each version's gold, item by item, without what must not count."""

from calibration.comparing.comparison import Comparison, ratings_of, scale_of
from calibration.comparing.lining_up import Adjustments, Compared, compare

__all__ = ["Adjustments", "Compared", "Comparison", "compare", "ratings_of", "scale_of"]
