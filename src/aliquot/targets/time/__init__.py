"""The time to an event as a target: labels are (time, event), and scores the risks by each horizon."""
