"""What can be said: laws, samples, statistics, quantities and facts, and the records that answer them."""
