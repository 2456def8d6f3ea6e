"""The engine behind `searchos`, which is the name to import."""

import logging

logging.getLogger("searchos").addHandler(logging.NullHandler())  # background work prints nothing into cells
