"""A person at a running service, without a browser."""

import httpx

PASSWORD = "a long enough password"


class Visitor(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, follow_redirects=True, timeout=60, **options)

    def submit(self, page, action=None, **fields):
        """Opens a page, and posts its form."""
        opened = self.get(page)
        return self.post(action or opened.url, data={"csrfmiddlewaretoken": self.cookies.get("csrftoken"), **fields})

    def register(self, link, name):
        return self.submit(link, username=name, password1=PASSWORD, password2=PASSWORD)

    def sign_in(self, name, password=PASSWORD):
        return self.submit("/accounts/login/", username=name, password=password)

    @property
    def is_signed_in(self):
        return self.get("/accounts/").url.path == "/accounts/"
