"""Our copy of the company's books: customers, subscriptions, invoices, and imports of them.
A charge is their one face to whatever comes after the policy."""
