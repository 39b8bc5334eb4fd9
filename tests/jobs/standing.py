"""Standing daemons for a test."""

from bench.peers import BUGLE

BUGLE_DVM = BUGLE.with_name("bugle-dvm")


class Dvm:
    """While it stands, the site's jobs run on it, and may leave nothing beside it."""

    def __init__(self, site, *options):
        self.site, self.file = site, site.work / "dvm"
        with site.keeping():
            site.command(BUGLE_DVM, "start", self.file, site.options, options).succeeds()
        site.options = ["--dvm", self.file]

    def status(self):
        return self.site.command(BUGLE_DVM, "status", self.file).succeeds().out

    def stop(self):
        self.site.kept = set()
        self.site.command(BUGLE_DVM, "stop", self.file).succeeds()
