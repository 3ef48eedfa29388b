"""The three Lambda functions."""
