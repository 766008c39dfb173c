"""Set, collect and grade assignments with nbgrader."""


class CourseError(Exception):
    """A step cannot go on. The message says why and what to do."""
