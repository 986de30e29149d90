"""Reading what a class handed in, for grading, checking and tournaments alike."""
