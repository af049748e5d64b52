"""The mathematics: arrays in, arrays out. No paths, no printing and no clock."""
