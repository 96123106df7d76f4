# The scan, the extraction and a sweep's trials on the Ray cluster at engine.address.
name: ray
address: null # a running cluster, or auto; null starts one on this machine
