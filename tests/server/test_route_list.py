from tests.support.route_list import PAGE, route_list


def test_the_docs_list_the_routes_that_are_served():
    assert PAGE.read_text() == route_list(), "Run scripts/route-list"
