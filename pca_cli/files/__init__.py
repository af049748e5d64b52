"""Reading and writing the model file. docs/model.md describes its format."""
