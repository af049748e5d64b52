"""What a user can choose. Each field is the option, and the Python keyword, of its name."""
