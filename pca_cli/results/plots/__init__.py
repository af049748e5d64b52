"""The plots, drawn with matplotlib as figures that are ready for publication."""
