"""Our copy of the company's books: customers, what they paid for, and imports of both.
A charge is their one face to whatever comes after the policy."""
