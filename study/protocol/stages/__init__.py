"""The parts that a visit is made of: pages, questions and trials."""
