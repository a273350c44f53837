# Tells clangd how the files here are compiled.
If:
  PathMatch: .*\.cu
CompileFlags:
  Add: [-xcuda, -std=c++17, -nocudainc, -nocudalib, -isystem, ../.parlab/include, -include, cuda_runtime.h]
  Remove: [-fopenmp]
