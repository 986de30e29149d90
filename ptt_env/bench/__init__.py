"""What `ptt bench` hands to a learner, and the tracks on which learners are compared."""
