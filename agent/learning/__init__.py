"""What the help centre lacks, and the articles that are made of staff's answers.
It offers them to people, and stores one only for a person who has accepted it."""
