"""What staff write in their own words. A job has it read, and then looks or offers a button.
Only a worker imports this, and whatever it changes it changes through a command."""
