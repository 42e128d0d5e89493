"""Reading text as people write it: dates, amounts, words and quoted mail.
It is pure, and knows nothing of tickets or the books."""
