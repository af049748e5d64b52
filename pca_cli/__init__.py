"""Principal component analysis of CSV files, by gradient ascent."""

import logging

__version__ = "0.2.0"

log = logging.getLogger(__name__)  # for the account and the warnings
