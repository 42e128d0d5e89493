"""A stand-in WeCom: one smart robot's long connection, with its rules and limits,
and the people in its chats."""
