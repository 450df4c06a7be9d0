"""Kim and Park (2023): text, vision and speech through one BERT."""
