"""What ran, what will run, and why nothing did."""
