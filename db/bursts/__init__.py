"""A bad day: what was kept out of the support group, the cards that stand for it, and reply to all.
It queues cards and replies, and decides nothing about likeness."""
