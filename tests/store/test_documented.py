from shared.operations.purging import record_kinds


def test_the_storage_page_names_every_kind_of_item(pytestconfig):
    page = (pytestconfig.rootpath / "docs/storage.md").read_text()

    assert [record.kind for record in record_kinds() if f"`{record.kind}`" not in page] == []
