"""The classic learners and small experiments, each short enough to read beside its equation."""
