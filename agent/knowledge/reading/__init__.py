"""The steps behind `markup.py`: a site's own syntax, a page's furniture, and HTML as plain blocks.
Text in, text out. It opens no file and no connection."""
