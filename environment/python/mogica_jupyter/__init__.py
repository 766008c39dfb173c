"""The parts of the launcher that plug into Jupyter, nbconvert and nbgrader."""
