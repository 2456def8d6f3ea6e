"""The code of the library's access skills, one module for each folder in skills/access.

A module has `run(api, ...)`, whose other parameters are the tool's, and may have `read(api, url)`.
"""
