"""Advising an agent while it trains: from a page in the browser, or from a file that it follows.

Import `live.studio` for the first and `live.following` for the second.
"""
