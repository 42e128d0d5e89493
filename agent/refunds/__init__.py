"""Refunds: the policy, which charge, how much, on whose word, and who has to sign.
It turns requests into answers, and writes nothing but the report of an outcome."""
