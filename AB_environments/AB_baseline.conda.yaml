# The baseline's packages, as a conda environment file. With none, it runs in Sheriff's own interpreter.
