"""The model file. docs/model.md describes its format."""
