"""Ways of answering what is not a request for a refund."""
