"""A refund's life: proposed, decided and paid. Each change of state has its audit row.
It knows a charge, and not what kind of charge that is."""
