"""What does the sender want?"""
