import re

import httpx
import pytest


@pytest.mark.slow
def test_the_demo_prints_a_link_that_signs_in(service):
    link = service.start("demo").first_link
    with httpx.Client(follow_redirects=True) as browser:
        assert browser.get(service.url).url.path == "/accounts/login/"
        inbox = browser.get(link).text
    assert "generated" in inbox
    assert len(re.findall("<article", inbox)) >= 5
