"""Actions and skills on a ticket: asking back, proposing, withdrawing and reporting.
It can neither approve an action nor run one."""
