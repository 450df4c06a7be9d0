"""What a chapter needs around its experiment: parameters, running it, and its report."""
