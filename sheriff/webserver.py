"""Gunicorn, on a socket that is already listening."""

import logging
import socket
from typing import Any

from django.conf import settings
from gunicorn.app.base import BaseApplication

from sheriff import memory
from sheriff.logs import WithoutSecrets


class WebServer(BaseApplication):
    def __init__(self, listener: socket.socket, seconds_to_stop: int) -> None:
        self.listener, self.seconds_to_stop = listener, seconds_to_stop
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.listener.detach()}",
            "workers": settings.WEB_PROCESSES,
            "threads": 4,
            "timeout": 120,
            "keepalive": 75,  # Longer than clients and load balancers keep one, or a request could meet its closing.
            "graceful_timeout": self.seconds_to_stop,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from sheriff.wsgi import application

        for handler in logging.getLogger("gunicorn.error").handlers:  # It logs the path of a request that fails.
            handler.setFormatter(WithoutSecrets())
        memory.shrink_whenever_idle()
        return application
