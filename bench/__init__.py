"""Train value-based agents and store what they did."""
