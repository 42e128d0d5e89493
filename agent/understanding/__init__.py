"""What does the sender mean? A model reads the message if there is one, else the local reader.
Nothing after this folder looks at words to decide anything, and nothing in it touches money."""
