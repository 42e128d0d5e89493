"""The only Python package that is public: `skills` to write a skill, and `testing` to try it.
`desks` are the two skills that we ship."""
