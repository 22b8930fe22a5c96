"""Set homes' priorities, and preview their effect before they are saved.

A priority is a score from 0 to 100. A home has one base priority, which has no dates and which the screens
and the API call "standing". A dated priority overrules it while its dates apply.
"""
