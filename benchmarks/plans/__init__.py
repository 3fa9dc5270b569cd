"""Plans on environments that others wrote, against learners that have none."""
