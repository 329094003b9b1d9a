from django.db import models


class PasswordAttempt(models.Model):
    """A password that was wrong, or is being checked. The name and the client's address are hashed."""

    name = models.CharField(max_length=64)
    address = models.CharField(max_length=64)
    time = models.DateTimeField(auto_now_add=True, db_index=True)
