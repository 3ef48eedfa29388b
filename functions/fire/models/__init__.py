"""Carrying out a model run. Nothing else imports these modules, or their libraries."""
