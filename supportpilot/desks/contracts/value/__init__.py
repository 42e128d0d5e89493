"""What a contract is worth. Only code reads it, because it decides who has to sign.
When there is any doubt, the value is not established."""
