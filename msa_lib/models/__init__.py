"""Plain torch modules, one file or folder per paper."""
