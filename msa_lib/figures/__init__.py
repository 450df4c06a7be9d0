"""Tables and plots in one look."""
