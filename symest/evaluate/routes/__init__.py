"""What is done to a result for its reader: the textbook's route to it, and the use of what is assumed."""
