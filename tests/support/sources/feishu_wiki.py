"""A stand-in Feishu wiki. A folder is a spreadsheet with pages below it."""

from fastapi import Request

from tests.support.sources.shelf import Article, Refusal, Shelf, paged

SPACE = "7034502641455497244"


def _refusal(code, status=400, msg="refused"):
    return Refusal(status, {"code": code, "msg": msg})


class FeishuWiki(Shelf):
    kind = "feishu_wiki"

    def __init__(self):
        super().__init__()
        self.scopes = {"wiki:wiki:readonly", "docx:document:readonly", "docs:document.content:read"}
        self.is_member = True

    def toml(self):
        return f'space = "{SPACE}"\nsite = "{self.url}"'

    def settings(self):
        return {"FEISHU_BASE_URL": self.url, "FEISHU_APP_ID": "cli_a", "FEISHU_APP_SECRET": "s"}

    def link(self, id):
        return f"{self.url}/wiki/node-{id}"

    def throttled(self):
        return Refusal(400, {"code": 99991400, "msg": "slow"}, {"x-ogw-ratelimit-reset": "1"})

    def add_routes(self, app):
        def admit(request, scope, most, seconds):
            if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
                raise _refusal(99991663)
            if scope not in self.scopes:
                said = f"Access denied. One of the following scopes is required: [{scope}]"
                raise _refusal(99991672, msg=said)
            self.limit(scope, most, seconds)

        async def document(token, no_access, not_found):
            article = self.articles.get(token)
            if article is None or article.extra.get("obj_type", "docx") != "docx":
                raise _refusal(not_found, 404)
            if token in self.forbidden:
                raise _refusal(no_access, 403)
            await self.reading(token)
            return article

        @app.post("/open-apis/auth/v3/tenant_access_token/internal")
        async def issue_token(body: dict):
            if body != {"app_id": "cli_a", "app_secret": "s"}:
                return {"code": 10014, "msg": "app secret invalid"}
            return {"code": 0, "tenant_access_token": self.new_token(), "expire": 7200}

        @app.get("/open-apis/wiki/v2/spaces/{space}/nodes")
        async def nodes(
            request: Request, space: str, page_size: int, parent_node_token="", page_token=""
        ):
            admit(request, "wiki:wiki:readonly", 100, 60)
            folder = parent_node_token.removeprefix("node-")
            if page_size > 50:
                raise _refusal(131002)
            if space != SPACE or (folder and folder not in self.folders()):
                raise _refusal(131005)
            if not self.is_member or folder in self.forbidden:
                raise _refusal(131006)
            if folder and not page_token:  # a page can be empty though more follow
                return {"code": 0, "data": {"has_more": True, "page_token": "at+0"}}
            sheet = {"obj_type": "sheet", "has_child": True}
            folders = [Article(each, each, "", edited=1, extra=sheet) for each in self.folders()]
            items, token = paged(self.inside(folder) + ([] if folder else folders), page_token)
            data = {"items": list(map(_node, items)), "has_more": bool(token)}
            return {"code": 0, "data": data | ({"page_token": token} if token else {})}

        @app.get("/open-apis/docs/v1/content")
        async def markdown(request: Request, doc_token: str, doc_type: str, content_type: str):
            admit(request, "docs:document.content:read", 5, 1)
            assert (doc_type, content_type) == ("docx", "markdown")
            article = await document(doc_token, 2889902, 2889914)
            return {"code": 0, "data": {"content": f"# {article.title}\n\n{article.text}\n"}}

        @app.get("/open-apis/docx/v1/documents/{token}/raw_content")
        async def plain_text(request: Request, token: str):
            admit(request, "docx:document:readonly", 5, 1)
            article = await document(token, 1770032, 1770002)
            return {"code": 0, "data": {"content": f"{article.title}\n{article.text}\n"}}


def _node(article):
    return {
        "space_id": SPACE,
        "node_token": f"node-{article.id}",
        "obj_token": article.id,
        "obj_type": "docx",
        "node_type": "origin",
        "origin_space_id": SPACE,
        "has_child": False,
        "title": article.title,
        "obj_edit_time": str(article.edited),
    } | article.extra
