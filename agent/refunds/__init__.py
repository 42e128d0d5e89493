"""Refunds: the policy, the choice of invoice, and who has to sign."""
