"""A portal process that sends each line of passwords at once, and prints the statuses.

python -m tests.webapp.accounts.guessers
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

from webapp.server.startup import start_django

if __name__ == "__main__":
    start_django()
    from django.conf import settings
    from django.contrib.auth.hashers import MD5PasswordHasher, make_password

    from tests.webapp.accounts.visits import PASSWORD, sign_in
    from webapp.accounts.models import User

    def verify_slowly(*arguments, verify=MD5PasswordHasher.verify):
        """As long as a real hash takes, without its work."""
        print("checking", flush=True)
        time.sleep(0.4 if arguments[1] != PASSWORD else 0)
        return verify(*arguments)

    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    MD5PasswordHasher.verify = verify_slowly
    User.objects.get_or_create(username="alice", defaults={"password": make_password(PASSWORD)})
    print("ready", flush=True)

    def attempt(password):
        return sign_in(password=password, HTTP_HOST="localhost").status_code

    with ThreadPoolExecutor(8) as pool:
        for line in sys.stdin:
            print(*pool.map(attempt, line.rstrip().split(",")), flush=True)
