"""What runs inside an arm's environment, as `python THIS_FOLDER`.

It may import only pytest, distributed and what they depend on, and must work on Python 3.9 and Dask 2022.
The modules import each other by bare name, and their prefix keeps them from hiding the tests' own.
"""
