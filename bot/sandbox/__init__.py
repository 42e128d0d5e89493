"""Stand-ins on loopback that speak the real protocols, for the demo and the tests.

They share no protocol code with the product, so a mistake on one side is not hidden by the other.
"""
