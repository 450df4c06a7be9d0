"""One model for sentences, aspects, turns and utterances."""
