"""The records of a problem and of its answers: values, worked steps, verdicts, findings, marks and pictures."""
