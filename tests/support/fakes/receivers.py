"""Where notices go: a webhook, Slack's incoming webhooks, and a mail server."""

import asyncio
import email
import email.policy
import threading

from aiosmtpd.smtp import SMTP

from tests.support.fakes.server import Fake

SLACK_PATH = "/services/T0000/B0000/SLACKSECRETSECRET"


class Webhook(Fake):
    def __init__(self):
        super().__init__()
        self.received = []

    def answer(self, request):
        self.received.append(request.body)
        return 200, {}

    @property
    def titles(self):
        return [body["title"] for body in self.received]


class FakeSlack(Webhook):
    def answer(self, request):
        if request.path != SLACK_PATH:
            return 404, "no_service"
        if not request.body.get("text") and not request.body.get("attachments"):
            return 400, "no_text"
        self.received.append(request.body)
        return 200, "ok"


class MailServer:
    def __init__(self):
        self.mails, self.refusal = [], None
        self.loop = asyncio.new_event_loop()
        listen = self.loop.create_server(lambda: SMTP(self, hostname="localhost", loop=self.loop), "127.0.0.1", 0)
        self.server = self.loop.run_until_complete(listen)
        self.url = f"mailto://127.0.0.1:{self.server.sockets[0].getsockname()[1]}?from=sheriff@example.com"
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()

    async def handle_DATA(self, server, session, envelope):
        if not self.refusal:
            self.mails.append(
                (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
            )
        return self.refusal or "250 OK"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.loop.call_soon_threadsafe(self.server.close)
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()
