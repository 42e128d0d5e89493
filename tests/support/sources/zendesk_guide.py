"""A stand-in Zendesk Guide. A folder is a locale, and like an agent we see every article."""

import zlib

from fastapi import Request

from tests.support.sources.shelf import Refusal, Shelf, paged


class ZendeskGuide(Shelf):
    kind = "zendesk"

    def toml(self):
        return ""

    def settings(self):
        return {
            "ZENDESK_BASE_URL": self.url,
            "ZENDESK_CLIENT_ID": "c",
            "ZENDESK_CLIENT_SECRET": "s",
        }

    def link(self, id):
        return f"{self.url}/hc/articles/{id}"

    def add_routes(self, app):
        def admit(request):
            if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
                raise Refusal(401, {"error": "invalid_token"})
            self.limit("guide", 200, 60)

        @app.post("/oauth/tokens")
        async def issue_token(body: dict):
            if body["client_secret"] != "s" or "read" not in body["scope"].split():
                raise Refusal(401, {"error": "invalid_client"})
            return {"access_token": self.new_token(), "token_type": "bearer"}

        @app.get("/api/v2/help_center/locales")
        async def locales(request: Request):
            admit(request)
            return {"locales": ["en-us", *self.folders()], "default_locale": "en-us"}

        @app.get("/api/v2/help_center/{locale}/articles")
        async def articles(request: Request, locale: str):
            admit(request)
            query = request.query_params
            if int(query["page[size]"]) > 100:
                raise Refusal(400, {"error": "InvalidPaginationParameter"})
            if locale not in ("en-us", *self.folders()) or locale in self.forbidden:
                raise Refusal(404, {"error": "RecordNotFound"})
            found, token = paged(
                self.inside(locale.removeprefix("en-us")), query.get("page[after]")
            )
            meta = {"has_more": bool(token), "after_cursor": token}
            return {"articles": [self._article(each, locale) for each in found], "meta": meta}

    def _article(self, article, locale):
        return {
            "id": zlib.crc32(article.id.encode()),
            "html_url": self.link(article.id),
            "locale": locale,
            "draft": False,
            "user_segment_id": None,
            "title": article.title,
            "body": article.text and f"<p>{article.text}</p>",
        } | article.extra
