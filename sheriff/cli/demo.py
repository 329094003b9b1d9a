import os
import shutil

import click

from sheriff.cli.server import bind_option, open_database


@click.command()
@bind_option
def command(bind: str) -> None:
    """Serve a sample project from a data folder of its own, and print a link that signs you in."""
    from sheriff.datadir import data_dir
    from sheriff.supervisor import listen, supervise

    listener = listen(bind)
    folder = data_dir() / "demo"
    loading = folder / "loading"
    if loading.exists():  # The last start was cut short.
        shutil.rmtree(folder)
    if not folder.exists():
        folder.mkdir(mode=0o700)
        loading.touch()
    # The demo has an administrator without a password, so it stays away from a real installation.
    for name in ("DATABASE_URL", "CELERY_BROKER_URL", "SHERIFF_SECRET_KEY", "SHERIFF_PUBLIC_URL"):
        os.environ.pop(name, None)
    os.environ.update(SHERIFF_DATA_DIR=str(folder), SHERIFF_DEMO="true")
    open_database()
    from django.conf import settings
    from django.contrib.auth.models import User

    from sheriff.accounts.links import demo_link
    from sheriff.demo.loading import load_sample

    def welcome() -> None:
        user = User.objects.filter(username="demo").first() or User.objects.create_superuser("demo")
        if loading.exists():
            click.echo("Uploading the sample project. Its histories are generated.", err=True)
            load_sample(settings.SITE_URL, folder / "sample-repository")
            loading.unlink()
        click.echo(f"Sheriff is running. This link signs you in:\n\n    {demo_link(user)}\n")
        click.echo(f"Ctrl-C stops it. To start afresh, delete {folder}")

    supervise(listener, welcome)
