"""Regular expressions that several packages need."""

import re

YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")  # 1500 to 2099, and no part of a longer number
ASIDE = re.compile(r"\s*[(（]([^()（）]*)[)）]")  # words in brackets, such as a unit, with the space before them
CHINESE_RUN = re.compile("[\u4e00-\u9fff]+")
