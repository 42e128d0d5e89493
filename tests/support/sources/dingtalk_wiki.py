"""A stand-in DingTalk knowledge base. An article's text may be a list of blocks."""

from fastapi import Request

from tests.support.sources.shelf import Refusal, Shelf, paged

OPERATOR = "union-lin"
_BASES = [
    {"workspaceId": f"ws{number}", "rootNodeId": f"root{number}", "name": name, "type": "TEAM"}
    for number, name in enumerate(["人事", "财务", "帮助中心"])
]


def _refusal(code, status):
    return Refusal(status, {"code": code, "message": "refused", "requestid": "r"})


class DingTalkWiki(Shelf):
    kind = "dingtalk_wiki"

    def __init__(self):
        super().__init__()
        self.scopes = {"Wiki.Workspace.Read", "Wiki.Node.Read", "Storage.File.Read"}
        self.is_member = True
        self.quota = 5000

    def toml(self):
        return f'space = "帮助中心"\noperator = "{OPERATOR}"'

    def settings(self):
        return {
            "DINGTALK_BASE_URL": self.url,
            "DINGTALK_CLIENT_ID": "key",
            "DINGTALK_CLIENT_SECRET": "s",
            "DINGTALK_CORP_ID": "corp",
        }

    def link(self, id):
        return f"{self.url}/i/nodes/{id}"

    def throttled(self):
        return _refusal("Forbidden.AccessDenied.QpsLimitForAppkeyAndApi", 403)

    def add_routes(self, app):
        def admit(request, scope, largest_page=0):
            query = request.query_params
            if request.headers.get("x-acs-dingtalk-access-token") not in self.tokens:
                raise _refusal("InvalidAuthentication", 400)
            if scope not in self.scopes:
                raise _refusal("Forbidden.AccessDenied.AccessTokenPermissionDenied", 403)
            if not self.quota:
                raise _refusal("Forbidden.AccessDenied.ApiCountLimitForOrg", 403)
            self.quota -= 1
            self.limit(scope, 20, 1)
            if (
                query.get("operatorId") != OPERATOR
                or int(query.get("maxResults", 0)) > largest_page
            ):
                raise _refusal("paramError", 400)
            if not self.is_member:
                raise _refusal("permissionDenied", 403)
            return query

        @app.post("/v1.0/oauth2/accessToken")
        async def issue_token(body: dict):
            if body != {"appKey": "key", "appSecret": "s"}:
                raise _refusal("invalidClientIdOrSecret", 400)
            return {"accessToken": self.new_token(), "expireIn": 7200}

        @app.get("/v2.0/wiki/workspaces")
        async def bases(request: Request):
            found, token = paged(_BASES, admit(request, "Wiki.Workspace.Read", 30).get("nextToken"))
            return {"workspaces": found, "nextToken": token}

        @app.get("/v2.0/wiki/nodes")
        async def nodes(request: Request):
            query = admit(request, "Wiki.Node.Read", 50)
            parent = query["parentNodeId"]
            if parent not in ("root2", *self.folders()):
                raise _refusal("parentNodeNotExist", 404)
            if parent in self.forbidden:
                raise _refusal("permissionDenied", 403)
            found = list(map(self._node, self.inside(parent.removeprefix("root2"))))
            for name in self.folders() if parent == "root2" else ():
                found.append({"nodeId": name, "name": name, "type": "FOLDER", "hasChildren": True})
            found, token = paged(found, query.get("nextToken"))
            return {"nodes": found, "nextToken": token or ""}

        @app.get("/v1.0/doc/suites/documents/{id}/blocks")
        async def blocks(request: Request, id: str):
            query = admit(request, "Storage.File.Read")
            if id not in self.articles or "extension" in self.articles[id].extra:
                raise _refusal("docNotExist", 404)
            if id in self.forbidden:
                raise _refusal("forbidden.accessDenied", 403)
            await self.reading(id)
            text = self.articles[id].text
            whole = [block("paragraph", text=text)] if isinstance(text, str) else text
            some = whole[int(query["startIndex"]) : int(query["endIndex"]) + 1]
            return {"success": True, "result": {"data": some}}

    def _node(self, article):
        return {
            "nodeId": article.id,
            "name": f"{article.title}.adoc",
            "type": "FILE",
            "extension": "adoc",
            "url": self.link(article.id),
            "hasChildren": False,
            "modifiedTime": "2023-05-15T11:29Z",
            "modifiedTimestamp": article.edited * 1000,
        } | article.extra


def block(kind, children=None, **detail):
    return {"blockType": kind, kind: detail} | ({"children": children} if children else {})
