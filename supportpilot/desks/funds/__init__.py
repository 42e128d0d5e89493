"""The fund desk: quotes, and whether a fund suits a customer. It never places an order.
`declaration.py` is the place to start, and docs/funds.md is its guide."""

from supportpilot.desks.funds.declaration import skill

__all__ = ["skill"]
