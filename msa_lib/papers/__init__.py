"""Per paper: its variants, recipes, published figures and claims."""
