"""What a study remembers of its imports: whom they named and brought, and what was undone."""
