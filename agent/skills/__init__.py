"""The core's side of a skill: finding it, narrowing it, and the desk at which it works.
A skill can propose one of its actions from here, and never run one."""
