"""The tables of the `components` command, as data that `rendering.py` can write in any format."""
