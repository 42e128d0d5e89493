"""Cards and text as WeCom takes them. Its template card is small, so what does not fit
goes in markdown messages beside it, under the same code."""
