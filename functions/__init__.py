"""The three Lambda functions."""

import gc
import os

if "AWS_LAMBDA_RUNTIME_API" in os.environ:
    # A cold start makes many objects and little garbage, so collecting early is wasted.
    gc.set_threshold(100_000)
