import pytest

from shared.rules.masking import without_secrets


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://hooks.zapier.com/hooks/catch/123/abcdef/", "https://hooks.zapier.com/*"),
        ("https://n8n.example.com/webhook/5f1c-77", "https://n8n.example.com/*"),
        ("https://eo1abcdefghij2k.m.pipedream.net", "https://*.m.pipedream.net"),
        ("https://agent.example.com/wake?abc", "https://agent.example.com/wake?*"),
        ("http://localhost:11434/v1", "http://localhost:11434/v1"),
    ],
)
def test_only_the_harmless_parts_of_an_address_are_kept(url, kept):
    assert without_secrets({"url": url}) == {"url": kept.replace("*", "********")}


def test_a_key_in_a_body_is_masked_and_a_placeholder_is_not():
    body = {"api_key": "abc", "token": "{{callback.token}}", "model": "small"}

    assert without_secrets({"body": body}) == {"body": body | {"api_key": "********"}}
