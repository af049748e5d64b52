"""The settings that a user can choose. Each field has the same name as its option and its Python keyword."""
