"""The stack on AWS: deploying it, and standing in for it."""
