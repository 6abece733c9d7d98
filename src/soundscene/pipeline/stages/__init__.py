"""One module for each stage of dvc.yaml. Each reads, calls the library and writes."""
