"""From video and sound files to utterances with features. Most of it needs the `media` extra."""
