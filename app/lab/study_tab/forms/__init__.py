"""Forms, made from the declarations of settings, questions and pages."""
