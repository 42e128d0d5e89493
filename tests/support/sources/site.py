"""A stand-in website, with an index of sitemaps: a packed one for each folder."""

import gzip
from datetime import UTC, datetime
from html import escape
from urllib.parse import quote

from fastapi import Request, Response

from tests.support.sources.shelf import Refusal, Shelf


def sitemap(rows, root="urlset"):
    """Each row is an address, or an address and further XML."""
    tag = "url" if root == "urlset" else "sitemap"
    pairs = ((row, "") if isinstance(row, str) else row for row in rows)
    inner = "".join(f"<{tag}><loc>\n{escape(url)}\n</loc>{more}</{tag}>" for url, more in pairs)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
        f' xmlns:image="http://www.google.com/schemas/sitemap-image/1.1">{inner}</{root}>'
    ).encode()


class Site(Shelf):
    kind = "sitemap"

    def __init__(self):
        super().__init__()
        self.fixed = {}  # answers by path, in place of the usual ones
        self.has_lastmod = True

    def toml(self):
        return f'url = "{self.url}/sitemap.xml"\nprefix = "/help/"'

    def settings(self):
        return {}

    def link(self, id):
        return f"{self.url}/help/{quote(id)}"

    def add_routes(self, app):
        @app.get("/{path:path}")
        async def get(request: Request, path: str):
            self.limit("site", 20, 1)
            if path in self.fixed:
                return self.fixed[path]
            if path == "sitemap.xml":
                maps = [f"{self.url}/maps/{each}.xml.gz" for each in ("top", *self.folders())]
                return Response(sitemap(maps, "sitemapindex"), media_type="application/xml")
            name = path.partition("/")[2].removesuffix(".xml.gz")
            if name in self.forbidden:
                raise Refusal(403)
            if path.startswith("maps/"):
                rows = map(self._row, self.inside(name.removeprefix("top")))
                return Response(gzip.compress(sitemap(rows)), media_type="application/gzip")
            if name not in self.articles:
                raise Refusal(404)
            article = self.articles[name]
            headers = {"etag": f'"{article.edited}"'}
            if request.headers.get("if-none-match") == headers["etag"]:
                return Response(status_code=304, headers=headers)
            await self.reading(name)
            page = f"<nav>Home</nav><main><h1>{article.title}</h1><p>{article.text}</p></main>"
            headers["content-encoding"] = "gzip"
            return Response(gzip.compress(page.encode()), headers=headers, media_type="text/html")

    def _row(self, article):
        moment = article.extra.get("lastmod") or datetime.fromtimestamp(article.edited, UTC)
        lastmod = f"<lastmod>{moment.isoformat()}</lastmod>" if self.has_lastmod else ""
        picture = f"<image:image><image:loc>{self.url}/help/a.png</image:loc></image:image>"
        return self.link(article.id), lastmod + picture
