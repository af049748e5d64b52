"""The readers for each input format. Every reader opens a file, or an object in memory, as a `FileTable`."""
