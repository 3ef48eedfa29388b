"""The three Lambda functions."""

import gc
import os

from shared.garbage import collect_seldom

if "AWS_LAMBDA_RUNTIME_API" in os.environ:
    collect_seldom()
    # Until `prepare_if_in_lambda`. The imports make many objects and little garbage.
    gc.disable()
