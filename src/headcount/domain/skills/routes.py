from headcount.base.http.routing import Router

route = Router("Skills")
