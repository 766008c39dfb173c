// Package jupyter provides the Python that runs Jupyter: a pinned conda-forge
// environment or, without a conda tool, the one behind a jupyter on PATH.
package jupyter
