"""For the operator: an event when something is noticed, when a drone appears and when it goes, with pictures."""
