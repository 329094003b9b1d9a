# The same packages as the baseline. To try another version of Dask instead:
#
# dependencies:
#   - pip:
#       - dask[array,distributed]==2025.5.1
