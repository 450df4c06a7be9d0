"""The catalogue and its downloads, one reader per format, and the bundled samples."""
