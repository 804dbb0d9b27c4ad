"""Files of abundances: one module for each program that writes them, behind the list in `formats`."""
