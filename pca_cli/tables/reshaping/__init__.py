"""Reshapes: the stages that turn one table into another, by selecting, joining, computing, grouping or transposing."""
