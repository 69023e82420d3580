"""Material for a course: question sheets in variants, their keys, quizzes, and marking."""
