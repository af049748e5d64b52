"""The preprocessing steps that are applied to the rows before they are centred."""
