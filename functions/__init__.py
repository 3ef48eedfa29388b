"""The three Lambda functions."""

import os

from shared.garbage import collect_seldom

# Ahead of the imports, which make many objects and little garbage.
if "AWS_LAMBDA_RUNTIME_API" in os.environ:
    collect_seldom()
