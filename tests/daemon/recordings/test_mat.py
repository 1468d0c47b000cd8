"""The MAT reader beside SciPy's, on the files from MATLAB itself that SciPy is tested with."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io

from toneburst.daemon.recordings.formats.mat import open_tree

CORPUS = Path(scipy.io.__file__).parent / "matlab" / "tests" / "data"
SUBJECTS = ("double", "minus", "matrix", "3dmatrix", "multi", "struct", "structnest", "cell")


def real_arrays(name, value):
    if value.dtype.names:
        for field in value.dtype.names:
            yield from real_arrays(f"{name}/{field}", value[field].item())
    elif value.dtype == object:
        for number, cell in enumerate(value.ravel("F"), 1):
            yield from real_arrays(f"{name}/{number}", cell)
    elif value.dtype.kind in "fiu":
        yield name, value


@pytest.mark.parametrize("subject", SUBJECTS)
def test_files_from_matlab_read_as_in_scipy(subject):
    """Versions 6 and 7, so both byte orders, with and without compression."""
    if not (files := list(CORPUS.glob(f"test{subject}_[67].*.mat"))):
        pytest.skip("SciPy is installed without its test files")
    for file in files:
        variables = {key: it for key, it in scipy.io.loadmat(file).items() if key[0] != "_"}
        expected = dict(pair for it in variables.items() for pair in real_arrays(*it))
        found = {key: it for key, it in open_tree(file).items() if not isinstance(it, str)}
        assert expected
        np.testing.assert_equal(found, expected, file.name)
