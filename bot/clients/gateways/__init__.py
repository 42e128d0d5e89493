"""An adapter for each payment gateway.
It is given a payout, and never touches the database."""
