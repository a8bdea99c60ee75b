"""One module for each kind of container that `weyl._labels.split` takes apart."""
