"""Models of numbers, grades and times to an event. Each gives a row one score, and a link its answer."""
