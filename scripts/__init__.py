"""Tools for developers. They are not shipped."""
