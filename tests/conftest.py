import pytest


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """No test reads or fills the user's own cache of verdicts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SYMEST_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True, scope="session")
def faults_of_the_check_are_raised():
    """For a user, a check that breaks gives `check: none` and a note. In a test that would hide the defect."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("symest.checks.answers.FAULTS", ())
        yield
