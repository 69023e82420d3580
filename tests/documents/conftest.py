import pytest

from symest.documents import check_file


@pytest.fixture
def verdicts():
    """A function that gives the verdict on each displayed step of a text, and fails on an internal error."""

    def of_text(text):
        report = check_file("notes.tex", text=text)
        assert not [caution.message for caution in report.warnings if caution.code == "internal-error"]
        return [step.verdict for step in report.steps if step.displayed]

    return of_text
