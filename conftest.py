import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With several workers, a file's tests stay on one. So do all the store's, which share a Neo4j server."""
    for item in items:
        group = "store" if item.path.parent.name == "store" else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
