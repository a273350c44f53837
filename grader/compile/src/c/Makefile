# Builds and runs your own tests. The grader does not read this file; `parlab check` builds your code itself.

FLAGS = @FLAGS@
NVCC = parlab nvcc
RANKS = 2
ifeq ($(shell uname),Darwin)
OPENMP = -Xpreprocessor -fopenmp -lomp -I$(shell brew --prefix libomp)/include -L$(shell brew --prefix libomp)/lib
else
OPENMP = -fopenmp
endif

.PHONY: test test-gpu clean
