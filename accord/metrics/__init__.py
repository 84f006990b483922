"""Each metric's score under row weights, and the influence of each row on that score."""
